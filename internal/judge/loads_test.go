package judge

import (
	"fmt"
	"slices"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/dev/madeup"
	"github.com/telemd/telemd/internal/model"
)

func into(zone string, seconds float64) analysis.Load {
	return analysis.Load{Zone: zone, Seconds: seconds}
}

// loads adds nights of three runs through hub and crypt. Their loads vary by 3%.
func (n *nightly) loads(nights int, loads ...analysis.Load) *nightly {
	for range nights {
		runs := madeup.Frames(n.random, 14, 3)
		for r, run := range runs {
			own := slices.Clone(loads)
			for i := range own {
				own[i].Seconds *= 1 + 0.03*n.random.NormFloat64()
			}
			for _, name := range []string{"hub", "crypt"} {
				zone := run.Zones[0]
				zone.Zone = name
				run.Zones = append(run.Zones, zone)
			}
			runs[r] = madeup.WithLoads(run, own...)
		}
		n.add(runs)
	}
	return n
}

func wantShifts(t *testing.T, shifts []model.Shift, want ...string) {
	t.Helper()
	var got []string
	for _, s := range shifts {
		got = append(got, fmt.Sprintf("%s in %s by %.0f0", s.Metric, s.Zone, (s.After-s.Before)/10))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("shifts %q, want %q", got, want)
	}
}

func TestALongerLoadFailsUntilItIsFixed(t *testing.T) {
	n := newNightly(t).loads(6, into("hub", 5), into("crypt", 8))
	n.want(api.VerdictPass)
	v := n.loads(1, into("hub", 5), into("crypt", 38)).want(api.VerdictRegressed, "load_s rose", "in crypt at n6")
	wantShifts(t, v.Regressions, "load_s in crypt by 30")
	n.loads(2, into("hub", 5), into("crypt", 38)).want(api.VerdictRegressed, "at n6")
	n.loads(1, into("hub", 5), into("crypt", 8)).want(api.VerdictPass, "Fixed in this build")

	l := Arrange(n.runs)[0]
	for _, zone := range []string{"", "crypt"} {
		trend := TrendOf(l.Series, l.Nights, zone, "LOAD_S", gate.Options{})
		if len(trend.Points) != 10 || len(trend.Points[6].Values) != 3 || trend.Points[6].Value < 35 || len(trend.Changes) != 2 || trend.Unit != "s" {
			t.Errorf("the trend in %q is %+v", zone, trend)
		}
	}
}

func TestLoadsThatAreNoRegression(t *testing.T) {
	usual := func() *nightly { return newNightly(t).loads(6, into("hub", 0.3), into("crypt", 8)) }
	usual().loads(1, into("hub", 0.9), into("crypt", 8)).want(api.VerdictPass)
	// More laps.
	usual().loads(1, into("hub", 0.3), into("crypt", 8), into("hub", 0.3), into("crypt", 8)).want(api.VerdictPass)
	// The run ends in a load, whose length says nothing.
	usual().loads(1, into("hub", 0.3), into("crypt", 8), analysis.Load{Zone: "crypt", Seconds: 60, Partial: true}).want(api.VerdictPass)

	cold := usual().loads(1, into("hub", 0.3), into("crypt", 8))
	cold.runs[len(cold.runs)-3].Summary.Loads[1].Seconds = 45
	if v := cold.want(api.VerdictPass); len(v.Series[0].After.Wild) > 0 {
		t.Error("a cold load set its run's frames aside")
	}
}

func TestAZoneThatNoLongerLoadsHasImproved(t *testing.T) {
	n := newNightly(t).loads(6, into("crypt", 20)).loads(1)
	wantShifts(t, n.want(api.VerdictPass).Improvements, "load_s in crypt by -20")
	n.loads(5).loads(1, into("crypt", 20)).want(api.VerdictRegressed, "load_s rose from 0")
}

func TestALongFirstLoadDoesNotHideTheNext(t *testing.T) {
	n := newNightly(t).loads(6, into("hub", 60), into("hub", 5)).loads(1, into("hub", 60), into("hub", 35))
	wantShifts(t, n.want(api.VerdictRegressed).Regressions, "load_s.repeat in hub by 30")
}

func TestALongerLoadNeverPassesInSilence(t *testing.T) {
	partial := func(seconds float64) analysis.Load {
		return analysis.Load{Zone: "crypt", Seconds: seconds, Partial: true}
	}
	usual := func(loads ...analysis.Load) *nightly { return newNightly(t).loads(6, loads...) }

	// A longer load of the same name follows it. The doubt passes once the new length is usual.
	n := usual(into("", 5), into("", 60)).loads(1, into("", 35), into("", 60))
	n.want(api.VerdictInconclusive, "cannot tell whether a load grew", "against the usual ")
	n.loads(3, into("", 35), into("", 60)).want(api.VerdictPass)
	usual(into("", 5), into("", 60)).loads(1, into("", 60)).want(api.VerdictPass)

	usual(into("crypt", 8)).loads(1, partial(38)).want(api.VerdictInconclusive, "a load into crypt grew", "or more")
	usual(into("crypt", 8)).loads(1, partial(8)).want(api.VerdictInconclusive, "no run measured it in full")
	// Every run ends in its load.
	usual(partial(8)).loads(1, partial(8)).want(api.VerdictPass, "the load into crypt is not judged")
	usual(partial(8)).loads(1, partial(38)).want(api.VerdictInconclusive, "a load into crypt grew")
	usual(into("hub", 5)).loads(1, into("hub", 5), into("vault", 38)).want(api.VerdictPass, "the load into vault is not judged")

	noisy := func() *nightly {
		n := newNightly(t)
		for _, seconds := range []float64{10, 4, 22, 7, 30, 5, 12, 25, 6, 11} {
			n.loads(1, into("crypt", seconds))
		}
		return n
	}
	noisy().want(api.VerdictPass, "cannot tell whether the load into crypt grew by less than")
	noisy().loads(1, into("crypt", 36)).want(api.VerdictInconclusive, "cannot tell whether a load into crypt grew")
}

func TestUnmeasuredLoadsAreNotNone(t *testing.T) {
	forget := func(runs []Run) {
		for i := range runs {
			runs[i].Summary.Method, runs[i].Summary.Loads, runs[i].Summary.LeftOut = 2, nil, map[string]int{"loading": 100}
		}
	}
	n := newNightly(t).loads(7, into("crypt", 20))
	forget(n.runs[3:18])
	n.want(api.VerdictPass, "the loads of 15 runs are not judged", "telemd analyze --game keep")
	n = newNightly(t).loads(7, into("crypt", 20))
	forget(n.runs[18:])
	wantShifts(t, n.want(api.VerdictPass, "3 runs").Improvements)
	// A game that only now reports its loads has not begun to have them.
	newNightly(t).loads(6).loads(1, into("crypt", 20)).want(api.VerdictPass, "nothing to judge this build's loads against")
}

func TestEachLoadIsAFindingOfItsOwnAndTheyAlertOnce(t *testing.T) {
	n := newNightly(t).loads(6, into("hub", 5), into("crypt", 8)).loads(1, into("hub", 25), into("crypt", 38))
	histories := Arrange(n.runs)
	shifts := n.Shifts(histories[0], histories)
	LinkTwins(shifts, nil)
	if len(shifts) != 2 || shifts[1].Twin != shifts[0].Shift.Finding {
		t.Fatalf("shifts %+v", shifts)
	}
	// Accepting one does not accept the other.
	n.Stored, n.Expected = []model.ShiftRecord{shifts[1].ShiftRecord}, map[string]bool{shifts[1].Shift.Finding: true}
	wantShifts(t, n.want(api.VerdictRegressed).Regressions, "load_s in hub by 20")
}
