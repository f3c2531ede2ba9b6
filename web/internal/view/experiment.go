package view

import (
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

func experimentFunctions() template.FuncMap {
	return template.FuncMap{
		"precise": plaintext.Precise, "changeText": changeText, "revision": shortRevision, "outcomeTone": outcomeTone,
		"next": func(index int) int { return index + 1 },
	}
}

// outcomeTone is tone for an experiment's state or verdict, and a candidate's standing.
func outcomeTone(word string) string {
	switch word {
	case model.VerdictFound, model.StandingBest:
		return "tone-good"
	case model.ExperimentStopped, model.VerdictNothingKept, model.StandingBorderline:
		return "tone-warn"
	case model.StandingBreaks, model.StandingFailed:
		return "tone-bad"
	case model.ExperimentRunning, model.StandingRacing:
		return "tone-live"
	}
	return tone(word)
}

func changeText(c model.Change) string {
	return fmt.Sprintf("%s (%s to %s)", change(100, 100+c.Pct), change(100, 100+c.LowPct), change(100, 100+c.HighPct))
}

func metricTitle(e model.Experiment) string {
	title := e.Metric
	if e.Zone != "" {
		title += " in " + e.Zone
	}
	if e.Unit != "" && !strings.Contains(e.Metric, "_"+e.Unit) {
		title += " (" + e.Unit + ")"
	}
	return title
}

// asJudged returns an experiment whose runs have the values that were judged, since on a busy
// machine those as timed can hide the answer, and the title of their chart. A warm-up has none.
func asJudged(e model.Experiment) (judged model.Experiment, title string) {
	unadjusted := func(run model.ExperimentRun) bool { return run.Adjusted == 0 }
	runs := slices.DeleteFunc(slices.Clone(e.Runs), unadjusted)
	if len(runs) == 0 {
		return e, metricTitle(e)
	}
	adjust := func(run model.ExperimentRun) model.ExperimentRun {
		run.Value = run.Adjusted
		return run
	}
	if e.Runs = lists.Map(runs, adjust); e.AB != nil {
		e.AB = &model.PairedTest{TolerancePct: e.AB.TolerancePct, Pairs: lists.Map(e.AB.Pairs, func(pair model.Pair) model.Pair {
			pair.A, pair.B = adjust(pair.A), adjust(pair.B)
			return pair
		})}
	}
	return e, metricTitle(e) + ", at the machine's usual speed"
}

func amount(value float64, unit string) string { return plaintext.Precise(value) + " " + unit }

func runLink(run model.ExperimentRun) string {
	if run.ID == "" {
		return ""
	}
	return "/runs/" + url.PathEscape(run.ID)
}

// runsBySubject keeps the order in which they were played.
func runsBySubject(e model.Experiment) map[string][]model.ExperimentRun {
	runs := map[string][]model.ExperimentRun{}
	for _, run := range e.Runs {
		runs[run.Subject] = append(runs[run.Subject], run)
	}
	return runs
}
