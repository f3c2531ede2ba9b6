package hunt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/experiment/bisect"
	"github.com/telemd/telemd/internal/experiment/measure"
	"github.com/telemd/telemd/internal/experiment/paired"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

// Result is a bisect's answer. No list in it is ever null.
type Result struct {
	Verdict  string `json:"verdict"`
	Headline string `json:"headline"`
	// Culprit is the revision with the largest step, or empty. Change and Causes are those of that step.
	Culprit       string           `json:"culprit"`
	Change        *model.Change    `json:"change"`
	Causes        []analysis.Cause `json:"causes"`
	UnexplainedMS float64          `json:"unexplained_ms"`
	// Steps are all that were confirmed, the largest first.
	Steps []Step `json:"steps"`
	// Runs counts warm-ups and failures too.
	Runs int `json:"runs"`
	// Candidates are the revisions after the good end, the likeliest first.
	Candidates []model.Revision `json:"candidates"`
	Notes      []string         `json:"notes"`
	Experiment string           `json:"experiment"`
}

// Step is a change between two revisions that fresh pairs confirmed.
type Step struct {
	// Suspects holds the culprit or, if skipped revisions hide it, each revision that it may be.
	Suspects []model.Revision `json:"suspects"`
	Pairs    int              `json:"pairs"`
	Change   *model.Change    `json:"change"`
	Shift    model.Shift      `json:"shift"`
}

func (h *hunt) result(state bisect.State) Result {
	all := h.revisions(state)
	r := Result{
		Verdict: api.VerdictInconclusive, Change: h.Change(state.Ends), Causes: []analysis.Cause{}, Steps: []Step{},
		Runs: h.Played(), Notes: []string{}, Experiment: h.Runner.ID(),
	}
	for i, revision := range all {
		if !h.opts.Revisions[i].Outside {
			r.Candidates = append(r.Candidates, revision)
		}
	}
	slices.SortStableFunc(r.Candidates, func(a, b model.Revision) int { return cmp.Compare(b.Probability, a.Probability) })

	finds := slices.Clone(state.Finds)
	slices.SortStableFunc(finds, func(a, b bisect.Find) int { return cmp.Compare(b.Test.Rises.Estimate(), a.Test.Rises.Estimate()) })
	for _, find := range finds {
		r.Steps = append(r.Steps, Step{
			Suspects: lists.Map(find.Suspects, func(i int) model.Revision { return all[i] }), Pairs: len(find.Test.Pairs),
			Change: h.Change(find.Test), Shift: h.Explain(find.Test, h.short(find.Test.A), h.short(find.Test.B)).Shift,
		})
	}
	if len(finds) == 0 {
		r.Headline, r.Notes = h.whyNobody(state), append(r.Notes, measure.GaugeNote(state.Ends)...)
		if state.Ending == bisect.EndsAlike {
			r.Verdict = model.VerdictNoChange
		}
	} else {
		h.name(&r)
		r.Notes = append(r.Notes, measure.GaugeNote(finds[0].Test)...)
	}
	r.Notes = append(r.Notes, h.caveats(state)...)
	return r
}

// name answers with the largest step. A smaller one must not stand in for it when that is hidden.
func (h *hunt) name(r *Result) {
	top := r.Steps[0]
	r.Change, r.Causes, r.UnexplainedMS = top.Change, top.Shift.Causes, top.Shift.UnexplainedMS
	if len(top.Suspects) == 1 {
		r.Verdict, r.Culprit = model.VerdictFound, top.Suspects[0].Revision
		r.Headline = "at " + h.short(r.Culprit) + ", " + top.Shift.Title
	} else {
		r.Headline = fmt.Sprintf("skipped revisions hide the answer: it is one of %d, after %s and up to %s, where %s",
			len(top.Suspects), top.Shift.LastGood.Build, top.Shift.FirstBad.Build, top.Shift.Title)
	}
	if others := len(r.Steps) - 1; others > 0 {
		r.Headline += fmt.Sprintf(" (and %s)", plaintext.Counted(others, "more step"))
	}
}

func (h *hunt) whyNobody(state bisect.State) string {
	switch state.Ending {
	case bisect.EndsAlike:
		return fmt.Sprintf("the bad end is no more than %g%% worse than the good one: %s", h.opts.TolerancePct, h.ends(state))
	case bisect.EndsUnclear:
		return "the ends can be told neither apart nor alike: " + h.ends(state)
	case bisect.Unconfirmed:
		return "the ends differ, but no one revision could be shown to be worse than its parent: " + h.ends(state)
	}
	return fmt.Sprintf("%s were too few: %s", plaintext.Counted(h.Played(), "run"), h.belief(state))
}

func (h *hunt) ends(state bisect.State) string {
	if len(state.Ends.Pairs) == 0 {
		return "no pair has been played"
	}
	return fmt.Sprintf("%s %s after %s", h.Metric.Label(), h.ChangeText(state.Ends), plaintext.Counted(len(state.Ends.Pairs), "pair"))
}

func (h *hunt) caveats(state bisect.State) (notes []string) {
	switch state.Ending {
	case bisect.OutOfRuns:
		if len(state.Finds) > 0 {
			notes = append(notes, "it ran out of runs while looking for another culprit")
		}
		notes = append(notes, fmt.Sprintf("the same command with --max-runs %d goes on from here, with the work trees in %s",
			max(2*h.opts.MaxRuns, bisect.DefaultMaxRuns), h.Runner.Scratch()))
	case bisect.EndsAlike:
		notes = append(notes, "if a rise is known, check that the command plays the revision that it is given, on the device and in the scene that showed it; a lower --tolerance looks for a smaller one")
	case bisect.EndsUnclear:
		notes = append(notes, "try a quieter machine or longer runs, or name the system or zone that changed with --metric or --zone")
	}
	if len(state.Finds) == 0 && (state.Ending == bisect.Unconfirmed || state.Ending == bisect.OutOfRuns && state.Creeping) {
		notes = append(notes, "the cost may have built up over many revisions; `telemd ab` on the ends says where it went")
	}
	const mostOfIt, likely = 0.6, 5
	found := 0.0
	for _, find := range state.Finds {
		found += find.Test.Rises.Estimate()
	}
	if whole := state.Ends.Rises; found > 0 && found < mostOfIt*whole.Estimate() && whole.Above(found) >= likely {
		notes = append(notes, "this may be only a part of the change between the ends, which is "+h.ChangeText(state.Ends))
	}
	if whole := state.Ends.Rises; slices.ContainsFunc(state.Finds, func(find bisect.Find) bool {
		step := find.Test.Rises.Estimate()
		return whole.Estimate() < mostOfIt*step && whole.Below(step) >= likely
	}) {
		notes = append(notes, "the ends differ by only "+h.ChangeText(state.Ends)+
			", so other revisions won some of this back; if a later one undid it, the culprit is another, so search again with that one as --good")
	}
	for _, r := range state.Reverted {
		notes = append(notes, fmt.Sprintf("%s changed %s by %s, but %s reverts it",
			h.short(h.opts.Revisions[r.Change].Name), h.Metric.Label(), h.ChangeText(r.Test), h.short(h.opts.Revisions[r.By].Name)))
	}
	var skipped []string
	for i, reason := range state.Skipped {
		if reason != "" {
			skipped = append(skipped, h.short(h.opts.Revisions[i].Name))
		}
	}
	if len(skipped) > 0 {
		notes = append(notes, fmt.Sprintf("skipped %s; the logs are in %s", strings.Join(skipped, ", "), h.Runner.Dir()))
	}
	return notes
}

// belief is a search's progress in a line.
func (h *hunt) belief(state bisect.State) string {
	if state.Ends.Outcome != paired.Worse || state.Stage == bisect.StageEnds {
		return "comparing the ends: " + h.ends(state)
	}
	doing := "searching"
	if state.Stage == bisect.StageConfirm {
		doing = "confirming"
	}
	if len(state.Finds) > 0 {
		doing = fmt.Sprintf("found %d, %s another", len(state.Finds), strings.Replace(doing, "searching", "looking for", 1))
	}
	return fmt.Sprintf("%s: %s is the likeliest, at %.0f%%", doing, h.short(h.opts.Revisions[state.Suspect].Name), min(100*state.Probability[state.Suspect], 99))
}

func (h *hunt) revisions(state bisect.State) []model.Revision {
	all := make([]model.Revision, len(h.opts.Revisions))
	for i, r := range h.opts.Revisions {
		all[i] = model.Revision{Revision: r.Name, Title: r.Title, Author: r.Author, Probability: state.Probability[i], Skipped: state.Skipped[i]}
	}
	for _, find := range state.Finds {
		all[find.Suspects[0]].Culprit = len(find.Suspects) == 1
	}
	return all
}

func (h *hunt) record(state bisect.State, headline string) model.Experiment {
	gauge := state.Ends.Gauge.Name
	if len(state.Finds) > 0 {
		gauge = cmp.Or(state.Finds[0].Test.Gauge.Name, gauge)
	}
	record := h.Record(gauge)
	record.Title, record.Headline, record.Finding, record.Commands = h.opts.Title, headline, h.opts.Finding, []string{h.opts.Command.String()}
	record.Bisect = &model.Bisection{Change: h.Change(state.Ends)}
	for i, revision := range h.revisions(state) {
		played := func(run model.ExperimentRun) bool { return run.Subject == revision.Revision }
		if i == 0 || !h.opts.Revisions[i].Outside || slices.ContainsFunc(record.Runs, played) {
			record.Bisect.Revisions = append(record.Bisect.Revisions, revision)
		}
	}
	return record
}
