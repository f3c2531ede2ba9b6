package judge

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/dev/madeup"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
)

// hitches gives a run some hitches in the last scope of a path, or with no culprit if that is empty.
func (r *Run) hitches(path string, count int) {
	if count == 0 {
		return
	}
	f := analysis.Finding{Rule: model.RuleHitch, Count: count, Problem: "p-" + path}
	if names := strings.Split(path, " > "); path != "" {
		name := names[len(names)-1]
		f.Subject = analysis.ScopePrefix + name
		f.Culprits = []analysis.Culprit{{Name: name, ScopeDetail: analysis.ScopeDetail{Path: path}, Hitches: count, TotalMS: float64(50 * count), WorstMS: 50}}
		if names[0] == "Worker" {
			f.Culprits[0].Thread = "worker"
		}
	}
	r.Hitches, r.Fired = append(r.Hitches, f), append(r.Fired, model.FiredRule{Rule: f.Rule, Subject: f.Subject, Problem: f.Problem})
}

// scoped adds some builds, each with a run for every count, which has so many hitches in a path.
func (n *nightly) scoped(builds int, path string, counts ...int) *nightly {
	for range builds {
		n.add(madeup.Frames(n.random, 14, len(counts)))
		for i, count := range counts {
			run := &n.runs[len(n.runs)-len(counts)+i]
			run.Scoped = true
			run.hitches(path, count)
		}
	}
	return n
}

func (n *nightly) each(change func(*Run)) *nightly {
	for i := range n.runs {
		change(&n.runs[i])
	}
	return n
}

func (n *nightly) compare() api.Verdict {
	first := slices.IndexFunc(n.runs, func(run Run) bool { return run.Record.Build != "n0" })
	return Compare(Side{Name: "n0", Runs: n.runs[:first]}, Side{Name: "n1", Runs: n.runs[first:]}, Config{})
}

func newNames(v api.Verdict) string {
	return strings.Join(lists.Map(v.NewCulprits, func(c api.NewCulprit) string { return c.Name }), " ")
}

func TestTheGateNamesANewCulprit(t *testing.T) {
	const tile = "Job > Tile"
	clean := func() *nightly { return newNightly(t).scoped(10, "", 0, 0, 0) }
	lone := func() *nightly { return newNightly(t).scoped(20, "", 0) }
	expected := clean().scoped(1, tile, 1, 1, 1)
	expected.Expected = map[string]bool{"p-" + tile: true}
	for _, c := range []struct {
		name    string
		history *nightly
		want    string
	}{
		{"in every run", clean().scoped(1, tile, 1, 1, 1), "Tile"},
		{"in most runs", clean().scoped(1, tile, 1, 0, 1), "Tile"},
		{"a burst in one run of three", clean().scoped(1, tile, 0, 40, 0), ""},
		{"seen once before", newNightly(t).scoped(1, tile, 0, 1, 0).scoped(9, "", 0, 0, 0).scoped(1, tile, 1, 1, 1), ""},
		{"one hitch in a lone run", lone().scoped(1, tile, 1), ""},
		{"and again the next night", lone().scoped(2, tile, 1), "Tile"},
		{"several in a lone run", lone().scoped(1, tile, 3), "Tile"},
		{"no longer new", clean().scoped(newForBuilds+1, tile, 1, 1, 1), ""},
		{"gone again", clean().scoped(1, tile, 1, 1, 1).scoped(1, "", 0, 0, 0), ""},
		{"marked as expected", expected, ""},
		{"a history with no scopes", newNightly(t).frames(10, 14).scoped(1, tile, 9, 9, 9), ""},
		{"too little history with scopes", newNightly(t).frames(10, 14).scoped(1, "", 0).scoped(1, tile, 1, 1, 1), ""},
	} {
		if got := newNames(c.history.judge()); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
	newNightly(t).scoped(10, "", 0).scoped(1, tile, 3).want(api.VerdictInconclusive, "only n10 has hitches from Tile (3 hitches)")
	got := clean().scoped(2, tile, 1, 0, 3).judge().NewCulprits[0].Summary
	if want := "pc: Tile caused 8 hitches in 4 of 6 runs since n10, and none in 30 runs before. The worst added 50 ms in Job > Tile."; got != want {
		t.Error(got)
	}
}

func TestNewScopesAroundOldHitchesRaiseNoAlarm(t *testing.T) {
	for name, n := range map[string]*nightly{
		"the first scopes":   newNightly(t).scoped(10, "", 2, 2, 2).each(func(run *Run) { run.Scoped = false }).scoped(1, "Job > Tile", 2, 2, 2),
		"once unmeasured":    newNightly(t).scoped(10, "", 2, 2, 2).scoped(1, "Job > Tile", 2, 2, 2),
		"a scope within":     newNightly(t).scoped(10, "Job", 2, 2, 2).scoped(1, "Job > Tile", 2, 2, 2),
		"the awaited work":   newNightly(t).scoped(10, "Tick > Wait", 2, 2, 2).scoped(1, "Worker > Tile", 2, 2, 2),
		"the wait alone":     newNightly(t).scoped(10, "Worker > Tile", 2, 2, 2).scoped(1, "Tick > Wait", 2, 2, 2),
		"no scopes any more": newNightly(t).scoped(10, "Job > Tile", 2, 2, 2).scoped(1, "", 2, 2, 2),
		"a scope taken out":  newNightly(t).scoped(10, "Job > Tile", 2, 2, 2).scoped(1, "Job", 2, 2, 2),
	} {
		if v := n.judge(); v.Verdict != api.VerdictPass || newNames(v) != "" {
			t.Errorf("%s: %s, with %+v", name, v.Headline, v.NewCulprits)
		}
	}
	beside := newNightly(t).scoped(10, "", 0, 0, 0).scoped(1, "Job > Tile", 2, 2, 2).each(func(run *Run) { run.hitches("Job", 2) })
	if v := beside.want(api.VerdictInconclusive, "hitch for scope/Tile"); newNames(v) != "Tile" {
		t.Errorf("beside the old hitches: %+v", v.NewCulprits)
	}
	newNightly(t).scoped(10, "", 0, 0, 0).scoped(1, "", 2, 2, 2).each(func(run *Run) { run.hitches("Job", 2) }).want(api.VerdictInconclusive, "hitch for the frame")
	if c := newNightly(t).scoped(10, "Job > Old", 2, 2, 2).scoped(1, "Job > New", 2, 2, 2).judge().NewCulprits[0]; c.Replaces != "Old" {
		t.Errorf("renamed: %+v", c)
	}
}

func TestCompareNamesANewCulpritOrSaysWhyNot(t *testing.T) {
	sides := func(before []int, after ...int) *nightly {
		return newNightly(t).scoped(1, "", before...).scoped(1, "Tile", after...)
	}
	before := func(change func(*Run)) func(*Run) {
		return func(run *Run) {
			if run.Record.Build == "n0" {
				change(run)
			}
		}
	}
	elsewhere := sides([]int{0, 0, 0}, 5, 5, 5).each(func(run *Run) {
		if len(run.Hitches) > 0 {
			run.Hitches[0].Zone, run.Summary.Zones = "crypt", append(run.Summary.Zones, analysis.ZoneSummary{Zone: "crypt", Seconds: 9})
		}
	})
	for _, c := range []struct {
		name       string
		sides      *nightly
		want, note string
	}{
		{"three runs a side", sides([]int{0, 0, 0}, 1, 1, 1), "Tile", ""},
		{"runs that the hitch made longer", sides([]int{0, 0, 0}, 1, 1, 1).each(before(func(run *Run) { run.Summary.Zones[0].Seconds *= 0.99 })), "Tile", ""},
		{"two runs of several hitches", sides([]int{0, 0}, 2, 2), "Tile", ""},
		{"one run of many", sides([]int{0}, 12), "", "only n1 has hitches from Tile (12 hitches), but that may be chance"},
		{"in some runs", sides([]int{0, 0, 0}, 30, 0, 30), "", ""},
		{"no scopes before", sides([]int{0, 0, 0}, 5, 5, 5).each(before(func(run *Run) { run.Scoped = false })), "", "n0 has no scopes"},
		{"short runs before", sides([]int{0, 0, 0}, 2, 2, 2).each(before(func(run *Run) { run.Summary.Zones[0].Seconds /= 20 })), "", "may be chance"},
		{"in a zone that was not played before", elsewhere, "", "may be chance"},
	} {
		v := c.sides.compare()
		if notes := strings.Join(v.Notes, " "); newNames(v) != c.want || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s: got %q, with the notes %q", c.name, newNames(v), notes)
		}
		if held := strings.Contains(v.Headline, "hitches from Tile are new"); held != (c.want != "") {
			t.Errorf("%s: %s, as %s", c.name, v.Verdict, v.Headline)
		}
	}
	wantVerdict(t, newNightly(t).scoped(1, "Job > Old", 2, 2, 2).scoped(1, "Job > New", 2, 2, 2).compare(), api.VerdictPass)
}

// TestFalseAlarmsOfNewCulprits judges unchanged games that have 20 culprits, each in 0.1% to 100% of runs. With -v it prints the
// rates, and how often a culprit is named that is planted with a mean of three hitches a run.
func TestFalseAlarmsOfNewCulprits(t *testing.T) {
	const trials, culprits = 300, 20
	r := rand.New(rand.NewPCG(3, 4))
	poisson := func(mean float64) (count int) {
		for sum := r.ExpFloat64(); sum < mean; sum += r.ExpFloat64() {
			count++
		}
		return count
	}
	for _, c := range []struct {
		buildsBefore, runs int
		burst              float64
	}{{20, 3, 0}, {20, 3, 10}, {20, 1, 0}, {20, 1, 10}, {1, 3, 0}, {1, 3, 10}, {1, 2, 0}, {1, 2, 10}} {
		alarms, naive, found := 0, 0, 0
		for range trials {
			nights := make([]Night, c.buildsBefore+1)
			shares := make([]float64, culprits)
			for i := range shares {
				shares[i] = math.Pow(1000, -r.Float64())
			}
			for i := range nights {
				for range c.runs {
					run := &Run{Scoped: true, Summary: analysis.Summary{Zones: []analysis.ZoneSummary{{Seconds: 60}}}}
					for culprit, share := range shares {
						if r.Float64() < share {
							run.hitches(fmt.Sprint("C", culprit), 1+poisson(c.burst*r.ExpFloat64()+share))
						}
					}
					nights[i].Runs = append(nights[i].Runs, run)
				}
			}
			named := func() (v api.Verdict) {
				addNewCulprits(&v, &seriesResult{nights: nights, opts: gate.Options{Baseline: gate.History}}, nil)
				return v
			}
			alarms += min(len(named().NewCulprits), 1)
			if o := newCulpritOnset(nights, c.buildsBefore); len(o.ever) > len(o.earlier) {
				naive++
			}
			for _, run := range nights[c.buildsBefore].Runs {
				run.hitches("Planted", poisson(3))
			}
			if strings.Contains(newNames(named()), "Planted") {
				found++
			}
		}
		t.Logf("%d builds before, %d runs each, bursts of %.0f: %.1f%% false alarms (%.0f%% by absence alone), %.0f%% found",
			c.buildsBefore, c.runs, c.burst, 100*float64(alarms)/trials, 100*float64(naive)/trials, 100*float64(found)/trials)
		if float64(alarms) > mostChance*trials {
			t.Errorf("%+v: %d false alarms in %d", c, alarms, trials)
		}
	}
}
