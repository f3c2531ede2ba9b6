package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

// newForBuilds is for how many builds the gate calls a culprit new. With one run a night, the evidence takes several.
const newForBuilds = 5

// culpritTally is one culprit's hitches in some runs.
type culpritTally struct {
	analysis.Culprit
	// hitchesIn counts them by run.
	hitchesIn       map[*Run]int
	zones, problems map[string]bool
	worstRun        string
	worstFinding    string
}

func tallyCulprits(runs []*Run) map[string]*culpritTally {
	tallies := map[string]*culpritTally{}
	for _, run := range runs {
		for _, f := range run.Hitches {
			for _, c := range f.Culprits {
				t := tallies[c.Name]
				if t == nil {
					t = &culpritTally{hitchesIn: map[*Run]int{}, zones: map[string]bool{}, problems: map[string]bool{}}
					tallies[c.Name] = t
				}
				if t.Add(c) {
					t.worstRun, t.worstFinding = run.Record.ID, f.ID
				}
				t.hitchesIn[run] += c.Hitches
				t.zones[f.Zone], t.problems[f.Problem] = true, true
			}
		}
	}
	return tallies
}

func costliestFirst(tallies map[string]*culpritTally) []*culpritTally {
	return slices.SortedFunc(maps.Values(tallies), func(a, b *culpritTally) int {
		return cmp.Or(cmp.Compare(b.TotalMS, a.TotalMS), cmp.Compare(a.Name, b.Name))
	})
}

// judged returns the nights that the verdict is on, leaving out those that only teach the noise.
func (h *seriesResult) judged() []Night {
	if h.opts.Baseline == gate.Previous {
		return h.nights[max(len(h.nights)-2, 0):]
	}
	return h.nights
}

// addNewCulprits names the scopes that have begun to cause hitches, other than those of
// expected problems.
func addNewCulprits(v *api.Verdict, h *seriesResult, expected map[string]bool) {
	nights := h.judged()
	earliest := len(nights) - 1
	if h.opts.Baseline == gate.History {
		earliest = len(nights) - newForBuilds
	}
	onsets := map[int]*culpritOnset{}
	for _, latest := range costliestFirst(tallyCulprits(h.latest().Runs)) {
		first := slices.IndexFunc(nights, func(n Night) bool { return n.hasCulprit(latest.Name) })
		if first < max(earliest, 1) || slices.ContainsFunc(slices.Collect(maps.Keys(latest.problems)), func(p string) bool { return expected[p] }) {
			continue
		}
		if onsets[first] == nil {
			onsets[first] = newCulpritOnset(nights, first)
		}
		if o := onsets[first]; o.isNew(latest.Name) {
			v.NewCulprits = append(v.NewCulprits, o.describe(latest.Name, h))
		}
	}
	noteDoubtfulCulprits(v, h)
}

func (n Night) hasCulprit(name string) bool {
	return slices.ContainsFunc(n.Runs, func(run *Run) bool {
		return slices.ContainsFunc(run.Hitches, func(f analysis.Finding) bool {
			return slices.ContainsFunc(f.Culprits, func(c analysis.Culprit) bool { return c.Name == name })
		})
	})
}

func (o *culpritOnset) describe(name string, h *seriesResult) api.NewCulprit {
	t := o.later[name]
	c := api.NewCulprit{
		Series: h.series.ID, Culprit: t.Culprit, Since: o.since, Runs: len(t.hitchesIn), RunsBefore: len(witnesses(o.before, t)),
		WorstRun: t.worstRun, WorstFinding: t.worstFinding, Replaces: o.replaced(t),
	}
	if c.Category != "" {
		name += " (" + c.Category + ")"
	}
	since := ""
	if o.builds > 1 {
		since = " since " + o.since
	}
	c.Summary = fmt.Sprintf("%s: %s caused %s in %d of %s%s, and none in %s before. The worst added %.0f ms in %s.",
		h.series.Name, name, plaintext.Counted(c.Hitches, "hitch"), c.Runs, plaintext.Counted(len(witnesses(o.after, t)), "run"), since,
		plaintext.Counted(c.RunsBefore, "run"), c.WorstMS, c.Place())
	if c.Replaces != "" {
		c.Summary += " It may be " + c.Replaces + " under a new name, as the like hitches of that have stopped."
	}
	return c
}

// noteDoubtfulCulprits tells of the culprits that every run of the latest build has, and no earlier one, where that may be chance.
// Nightly, a rare culprit's first hitch or two are not worth a note.
func noteDoubtfulCulprits(v *api.Verdict, h *seriesResult) {
	nights, isPair := h.judged(), h.opts.Baseline == gate.Previous
	if len(nights) < 2 || !slices.ContainsFunc(h.latest().Runs, (*Run).hasCulprits) {
		return
	}
	o := newCulpritOnset(nights, len(nights)-1)
	if !slices.ContainsFunc(o.before, (*Run).hasScopes) {
		v.Notes = append(v.Notes, fmt.Sprintf("%s: %s has no scopes, so there is no telling whether a culprit is new", h.series.Name, v.Before))
		return
	}
	var doubtful []string
	for _, t := range costliestFirst(o.later) {
		isMarked := o.earlier[t.Name] == nil && len(t.hitchesIn) == len(o.after) && (isPair || t.Hitches >= leastLoneHitches)
		if isMarked && !o.isNew(t.Name) && !o.namesOldHitches(t) {
			doubtful = append(doubtful, fmt.Sprintf("%s (%s)", t.Name, plaintext.Counted(t.Hitches, "hitch")))
		}
	}
	if len(doubtful) > 0 {
		v.Notes = append(v.Notes, fmt.Sprintf("%s: only %s has hitches from %s, but that may be chance; more runs would tell whether it is new",
			h.series.Name, v.After, listNames(doubtful)))
	}
}
