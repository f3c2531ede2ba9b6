package judge

import (
	"slices"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/dev/madeup"
	"github.com/telemd/telemd/internal/lib/hw"
	"github.com/telemd/telemd/internal/model"
)

// sensed adds a night with a run at each GPU clock. A run under 1,600 MHz has the flag set.
func (n *nightly) sensed(dearer float64, flag string, clocks ...float64) *nightly {
	var runs []analysis.Summary
	for _, mhz := range clocks {
		run := madeup.Game{Slower: (1+dearer)*1600/mhz - 1}.Run(n.random)
		for name, value := range map[string]float64{hw.GPUClock: mhz, hw.GPUTemp: 90, flag: min(1600-mhz, 1)} {
			stat := analysis.StatSummary{Distribution: analysis.Distribution{Count: 1500, Mean: value, Min: value, P95: value, Max: value}}
			stat.Name = name
			run.Zones[0].Stats = append(run.Zones[0].Stats, stat)
		}
		if flag != hw.HeatLimit {
			stat := analysis.StatSummary{Distribution: analysis.Distribution{Count: 1500}}
			stat.Name = hw.HeatLimit
			run.Zones[0].Stats = append(run.Zones[0].Stats, stat)
		}
		runs = append(runs, run)
	}
	var fired []model.FiredRule
	if slices.Max(clocks) < 1600 {
		fired = append(fired, model.FiredRule{Rule: throttledRule})
	}
	return n.add(runs, fired...)
}

func TestTheGateSaysWhenTheSlowRunsWereThrottled(t *testing.T) {
	const heat, ones = hw.HeatLimit, "the slow runs were the throttled ones"
	history := func() *nightly {
		n := newNightly(t)
		for range 10 {
			n.sensed(0, heat, 1600, 1600, 1600)
		}
		return n
	}
	n := history()
	n.sensed(0, heat, 1300, 1300, 1300).want(api.VerdictInconclusive, ones, "1300 MHz against 1600", "cannot tell")
	n.sensed(0, heat, 1600, 1600, 1600).want(api.VerdictPass)

	history().sensed(0, heat, 1600, 1600, 1200).want(api.VerdictPass, ones, "r32")
	history().sensed(0, heat, 1200, 1600, 1200).want(api.VerdictPass, ones, "1 other run")
	history().sensed(0.3, heat, 1450, 1450, 1450).want(api.VerdictRegressed, "accounts for at most 10%")
	history().sensed(0.2, heat, 1600, 1600, 1400).want(api.VerdictRegressed, "no excuse")
	history().sensed(0, hw.PowerLimit, 1300, 1300, 1300).want(api.VerdictRegressed)

	n = history().sensed(0, heat, 1300, 1300, 1300).sensed(0, heat, 1300, 1300, 1300)
	n.want(api.VerdictInconclusive, ones)
	n.sensed(0, heat, 1300, 1300, 1300).want(api.VerdictRegressed, "3 builds in a row")
}

func TestAThrottledSideLeavesAComparisonOpen(t *testing.T) {
	n := newNightly(t).sensed(0, hw.HeatLimit, 1600, 1600, 1600).sensed(0, hw.HeatLimit, 1200, 1200, 1200)
	cool, hot := Side{Name: "cool", Runs: n.runs[:3]}, Side{Name: "hot", Runs: n.runs[3:]}
	wantVerdict(t, Compare(cool, hot, Config{}), api.VerdictInconclusive, "the throttled ones")
	wantVerdict(t, Compare(hot, cool, Config{}), api.VerdictInconclusive, "could hide a regression")
}

func TestACapThatEveryRunHasIsNoExcuse(t *testing.T) {
	// A heavier build leaves less power for the clock.
	f := func(beforeW float64) api.Verdict {
		n := newNightly(t).sensed(0, hw.PowerLimit, 1600, 1600, 1600).sensed(0, hw.PowerLimit, 1300, 1300, 1300)
		for i, run := range n.runs {
			for name, watts := range map[string]float64{hw.PowerCap: []float64{beforeW, 10}[i/3], hw.PowerCapDefault: 15} {
				stat := analysis.StatSummary{Distribution: analysis.Distribution{Count: 1500, Mean: watts, Min: watts, Max: watts}}
				stat.Name = name
				run.Summary.Zones[0].Stats = append(run.Summary.Zones[0].Stats, stat)
			}
		}
		return Compare(Side{Name: "before", Runs: n.runs[:3]}, Side{Name: "after", Runs: n.runs[3:]}, Config{})
	}
	wantVerdict(t, f(15), api.VerdictInconclusive, "a power cap of 10 W")
	wantVerdict(t, f(10), api.VerdictRegressed)
}

func TestTheLowestClockBoundsWhatHeatExcusesInAZone(t *testing.T) {
	n := newNightly(t).sensed(0, hw.HeatLimit, 1600).sensed(0, hw.HeatLimit, 1300)
	var hot throttling
	hot.assess([]*Run{&n.runs[0]}, []*Run{&n.runs[1]}, 1)
	for after, want := range map[float64]bool{12: true, 20: false} {
		var s gate.Shift
		s.Zone, s.Metric, s.Unit, s.Before, s.After = "crypt", "gpu/shadows", "ms", 10, after
		if hot.accountsFor(s) != want {
			t.Errorf("a clock 19%% down accounts for 10 ms becoming %g: %t", after, !want)
		}
	}
}
