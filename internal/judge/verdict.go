package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

// NewVerdict returns a verdict whose lists are empty, and none null.
func NewVerdict(game, before, after string) api.Verdict {
	return api.Verdict{
		Game: game, Before: before, After: after,
		Regressions: []model.Shift{}, Unconfirmed: []model.Shift{}, Improvements: []model.Shift{},
		Gaps: []api.Gap{}, Series: []api.SeriesVerdict{}, Notes: []string{}, NewCulprits: []api.NewCulprit{},
	}
}

// addWorse counts a shift against the verdict. moreRuns is what an unconfirmed one asks for.
func addWorse(v *api.Verdict, series model.Series, shift model.Shift, moreRuns int) {
	if !shift.Unconfirmed {
		v.Regressions = append(v.Regressions, shift)
		return
	}
	v.Unconfirmed = append(v.Unconfirmed, shift)
	message := fmt.Sprintf("%s: %s looks worse, but is within the noise between builds; the next build will tell", series.Name, shift.Metric)
	if moreRuns > 0 {
		message = fmt.Sprintf("%s: %s looks worse, but one slow run may be an outlier; rerun it, or the next build will tell", series.Name, shift.Metric)
	}
	if moreRuns > 1 || moreRuns == 1 && len(v.Series) > 0 && len(v.Series[len(v.Series)-1].After.Runs) > 1 {
		message = fmt.Sprintf("%s: %s looks worse, but may be noise; %s would tell", series.Name, shift.Metric, plaintext.Counted(moreRuns, "more run"))
	}
	if isOlder := shift.LastGood != nil && shift.FirstBad.Build != v.After; isOlder && moreRuns > 0 {
		message = fmt.Sprintf("%s: %s rose at %s, and this build may have fixed it; rerun it, or the next build will tell", series.Name, shift.Metric, shift.FirstBad.Build)
	}
	addRerun(v, api.Gap{Kind: api.GapRerun, Series: series.ID, Zone: shift.Zone, Message: message}, moreRuns)
}

// addRerun asks for more runs of a series, once.
func addRerun(v *api.Verdict, gap api.Gap, moreRuns int) {
	if !slices.ContainsFunc(v.Gaps, func(g api.Gap) bool { return g.Kind == api.GapRerun && g.Series == gap.Series }) {
		v.Gaps, v.MoreRuns = append(v.Gaps, gap), v.MoreRuns+moreRuns
	}
}

// conclude draws the verdict from its parts.
func conclude(v *api.Verdict) {
	sortShifts(v.Regressions)
	sortShifts(v.Unconfirmed)
	sortShifts(v.Improvements)
	var coarsest, coarsestSystem float64
	for i := range v.Series {
		s := &v.Series[i]
		if !s.Blind {
			coarsest = max(coarsest, s.DetectablePct)
		}
		coarsestSystem = max(coarsestSystem, s.SystemPct)
		switch {
		case slices.ContainsFunc(v.Regressions, func(r model.Shift) bool { return r.Series == s.Series.ID }):
			s.Verdict = api.VerdictRegressed
		case slices.ContainsFunc(v.Gaps, func(g api.Gap) bool { return g.Series == s.Series.ID }):
			s.Verdict = api.VerdictInconclusive
		}
	}
	switch {
	case len(v.Regressions) > 0:
		v.Verdict, v.Headline = api.VerdictRegressed, v.Regressions[0].Title+andMore(len(v.Regressions)-1)
	case len(v.Gaps) > 0:
		v.Verdict, v.Headline = api.VerdictInconclusive, cmp.Or(v.Gaps[0].Summary, v.Gaps[0].Message)+andMore(len(v.Gaps)-1)
	default:
		v.Verdict, v.Headline = api.VerdictPass, fmt.Sprintf("no regression in %d series", len(v.Series))
		if coarsest > 0 {
			v.Headline += fmt.Sprintf("; a rise of %.1f%% in frame time would have shown", coarsest)
		}
		if coarsestSystem > 0 {
			v.Headline += fmt.Sprintf("; where the machine is too noisy to judge the whole frame, a rise in one system of %.1f%% of the frame time would have shown", coarsestSystem)
		}
	}
}

func andMore(count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(" (and %d more)", count)
}

// DeckOf is the worst Deck verdict among a verdict's series.
func DeckOf(v api.Verdict) string {
	worst := ""
	for _, s := range v.Series {
		if s.Deck == analysis.DeckFail {
			return s.Deck
		}
		worst = cmp.Or(worst, s.Deck)
	}
	return worst
}

// stateGap says why a run that has not ended keeps a build from passing.
func stateGap(series model.Series, run model.Run) (api.Gap, bool) {
	gap := api.Gap{Series: series.ID, Run: run.ID}
	switch run.State {
	case model.RunLive:
		gap.Kind, gap.Message = api.GapWaiting, fmt.Sprintf("%s: run %s is still arriving", series.Name, run.ID)
	case model.RunLost:
		gap.Kind = api.GapCrashed
		gap.Message = fmt.Sprintf("%s: run %s crashed or fell silent; if the build is not to blame, `telemd run exclude %[2]s`", series.Name, run.ID)
	default:
		return gap, false
	}
	return gap, true
}

func listNames(names []string) string {
	const most = 5
	if len(names) > most {
		return strings.Join(names[:most], ", ") + andMore(len(names)-most)
	}
	return strings.Join(names, ", ")
}
