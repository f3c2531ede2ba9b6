package ab

import (
	"fmt"
	"slices"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/experiment/measure"
	"github.com/telemd/telemd/internal/experiment/paired"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

// verdict is the pairs' answer, in a comparison's form and with its tables.
func (t *trial) verdict(test paired.Test) api.Verdict {
	v := judge.NewVerdict("", t.A.Build, t.B.Build)
	v.Notes = append(v.Notes, measure.GaugeNote(test)...)
	var x measure.Explained
	if len(test.Pairs) > 0 {
		x = t.Explain(test, t.A.Build, t.B.Build)
		v.Game, v.Series = x.Compared.Game, x.Compared.Series
	}
	// Most captures do not name their game.
	if v.Game == capture.UnknownGame {
		v.Game = ""
	}
	switch test.Outcome {
	case paired.Worse:
		v.Verdict, v.Headline, v.Regressions = api.VerdictRegressed, x.Shift.Title, []model.Shift{x.Shift}
		v.Notes = append(v.Notes, fmt.Sprintf("it took %s; the tolerance is %g%%", plaintext.Counted(len(test.Pairs), "pair"), t.TolerancePct))
	case paired.Within:
		v.Verdict, v.Headline = api.VerdictPass, fmt.Sprintf("%s, so it is no more than %g%% worse", t.belief(test), t.TolerancePct)
		v.Notes = append(v.Notes, otherRegressions(x)...)
		if test.Rises.Below(0) >= paired.Convincing && test.Rises.Estimate() <= -leastImprovement {
			v.Improvements = []model.Shift{x.Shift}
		}
	default:
		gap := t.unsettled(test)
		gap.Series = x.Shift.Series
		v.Verdict, v.Headline, v.Gaps, v.MoreRuns = api.VerdictInconclusive, gap.Summary, []api.Gap{gap}, t.moreRuns(test)
	}
	for i := range v.Series {
		// What compare could detect says nothing of the pairs.
		s := &v.Series[i]
		s.Verdict, s.DetectablePct, s.SystemPct, s.Blind = v.Verdict, 0, 0, false
	}
	return v
}

// leastImprovement is the smallest fall that is listed, as in the gate.
const leastImprovement = 0.02

// otherRegressions lists what a pass leaves unjudged.
func otherRegressions(x measure.Explained) (notes []string) {
	const most = 3
	others := slices.DeleteFunc(slices.Clone(x.Compared.Regressions), func(s model.Shift) bool {
		return s.Unconfirmed || s.Metric == x.Shift.Metric && s.MeasuredIn == x.Shift.MeasuredIn
	})
	for _, s := range others[:min(len(others), most)] {
		notes = append(notes, "not what was asked, but worth a look: "+s.Title)
	}
	return notes
}

// moreRuns guesses at what would settle a test that has run out.
func (t *trial) moreRuns(test paired.Test) int {
	return 2 * t.Series.Judge(paired.Tolerating(t.tolerance()), test.Pairs).PairsLeft
}

func (t *trial) unsettled(test paired.Test) api.Gap {
	summary := fmt.Sprintf("%s cannot tell a change from noise; it takes at least %d", plaintext.Counted(t.Played(), "run"), FewestRuns)
	if len(test.Pairs) >= paired.FewestPairs {
		summary = fmt.Sprintf("%s, which neither shows nor rules out that it is %g%% worse", t.belief(test), t.TolerancePct)
	}
	return api.Gap{Kind: api.GapRerun, Summary: summary, Message: fmt.Sprintf(
		"%s. The same command with --max-runs %d goes on from here. A quieter machine, longer runs or a wider --tolerance would take fewer.",
		summary, t.MaxRuns+max(2*t.moreRuns(test), FewestRuns))}
}
