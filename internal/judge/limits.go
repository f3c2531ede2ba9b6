package judge

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// limit is a budget on a stat, or the Deck verdict.
type limit struct{ kind, name, stat string }

// breach is a limit that a zone is past. The figure runs from the limit to the value.
type breach struct {
	limit
	zone   string
	figure model.Figure
	runs   int
}

func (b breach) excess() float64 {
	return math.Abs(b.figure.After-b.figure.Before) / max(math.Abs(b.figure.Before), 1e-9)
}

func deckBreaches(_ *Run, zone analysis.ZoneSummary) []breach {
	all := zone.DeckBreaches()
	if len(all) == 0 {
		return nil
	}
	figure := model.Figure{Metric: all[0].Metric, Unit: all[0].Unit, Before: all[0].Limit, After: all[0].Value}
	return []breach{{limit: limit{api.ShiftDeck, "the Deck verdict", figure.Metric}, figure: figure}}
}

func (b GateContext) budgetBreaches(run *Run, zone analysis.ZoneSummary) []breach {
	if zone.Zone == "" && len(run.Summary.JudgedZones()) > 1 {
		// Its zones may each have a budget of their own.
		return nil
	}
	var breaches []breach
	frames, _ := zone.Stat(telemetry.FrameStat)
	for _, stat := range append([]analysis.StatSummary{frames}, zone.Stats...) {
		for _, budget := range b.Rules.BudgetsFor(run.Record.Run, zone.Zone, stat.Name) {
			value, broken := budget.Check(stat.Distribution)
			if !broken {
				continue
			}
			figure, bound := model.Figure{Metric: stat.Name, Unit: stat.Unit, After: value}, budget.Min
			if budget.Max != nil && value > *budget.Max {
				bound = budget.Max
			}
			figure.Before = *bound
			if budget.Of != "mean" {
				figure.Metric += "." + budget.Of
			}
			breaches = append(breaches, breach{limit: limit{api.ShiftBudget, "the budget on " + figure.Metric, stat.Name}, figure: figure})
		}
	}
	return breaches
}

// unanimous returns the breaches that every run to visit their zone shows,
// each at its mildest, the worst first. An outlier cannot make one.
func unanimous(runs []*Run, find func(*Run, analysis.ZoneSummary) []breach) []breach {
	var all []breach
	visits := map[string]int{}
	for _, run := range runs {
		for _, zone := range run.Summary.JudgedZones() {
			visits[zone.Zone]++
			for _, found := range find(run, zone) {
				found.zone, found.runs = zone.Zone, 1
				i := slices.IndexFunc(all, func(b breach) bool { return b.name == found.name && b.zone == found.zone })
				if i < 0 {
					all = append(all, found)
					continue
				}
				all[i].runs++
				if found.excess() < all[i].excess() {
					all[i].figure = found.figure
				}
			}
		}
	}
	all = slices.DeleteFunc(all, func(b breach) bool { return b.runs < visits[b.zone] })
	slices.SortStableFunc(all, func(a, b breach) int { return cmp.Compare(b.excess(), a.excess()) })
	return all
}

// deckVerdict is a night's, or empty if it was not played on a Deck.
func deckVerdict(n Night) string {
	switch {
	case !analysis.IsDeckClient(n.Runs[0].Record.Run):
		return ""
	case len(unanimous(n.Runs, deckBreaches)) > 0:
		return analysis.DeckFail
	case n.Runs[0].Summary.DeckVerdict().Verdict == analysis.DeckInconclusive:
		return analysis.DeckInconclusive
	}
	return analysis.DeckPass
}

// countLimits holds the build to the budgets and the Deck verdict.
func (t *BuildCheck) countLimits(h *seriesResult) {
	current := h.latest()
	find := t.budgetBreaches
	// Valve judges a game's default settings, so other configs are only reported.
	if isDefault := h.series.Config == "" || strings.EqualFold(h.series.Config, "default"); isDefault && analysis.IsDeckClient(current.Runs[0].Record.Run) && t.Config.Deck != deckReports {
		find = func(run *Run, zone analysis.ZoneSummary) []breach {
			return append(t.budgetBreaches(run, zone), deckBreaches(run, zone)...)
		}
	}
	breaches := unanimous(current.Runs, find)
	if len(breaches) == 0 {
		return
	}
	// With one run a night, the night before is the second opinion.
	twoNights := unanimous(RunsOf(h.nights[max(len(h.nights)-2, 0):]), find)
	for len(breaches) > 0 {
		worst := breaches[0]
		var zones []string
		confirmed := false
		for _, b := range slices.Concat(breaches, twoNights) {
			if b.name == worst.name {
				confirmed = confirmed || b.runs > 1
				if b.zone != "" && !slices.Contains(zones, b.zone) {
					zones = append(zones, b.zone)
				}
			}
		}
		breaches = slices.DeleteFunc(breaches, func(b breach) bool { return b.name == worst.name })
		if len(zones) >= len(current.Zones()) {
			zones = nil
		}
		// A machine that was slower than usual may have broken a limit on time by itself.
		m := h.result.Machine
		if m.Disturbed && m.SlowerPct >= 0 && (worst.figure.Unit == "ms" || worst.figure.Metric == hitchesMetric) {
			confirmed = false
		}
		t.countBreach(h, worst, zones, confirmed)
	}
}

// countBreach adds a breach to the regression that it comes with or, failing that, as one of its own.
func (t *BuildCheck) countBreach(h *seriesResult, b breach, zones []string, confirmed bool) {
	text := fmt.Sprintf("%s is %s against a limit of %s", b.figure.Metric, b.figure.Amount(b.figure.After), plaintext.Precise(b.figure.Before))
	if b.zone != "" {
		text += " in " + b.zone
	}
	lists := [][]model.Shift{t.Verdict.Regressions}
	if !confirmed {
		lists = append(lists, t.Verdict.Unconfirmed)
	}
	for _, shifts := range lists {
		if culprit := b.culprit(shifts, h.series.ID); culprit != nil {
			culprit.Breaks = append(culprit.Breaks, b.name+": "+text)
			return
		}
	}
	s := h.newShift(b.kind, zones)
	s.Figure, s.MeasuredIn, s.Unconfirmed = b.figure, b.zone, !confirmed
	s.Low, s.High = s.After-s.Before, s.After-s.Before
	s.Run, s.Title = h.typicalRun(len(h.nights)-1, b.zone).Record.ID, fmt.Sprintf("%s breaks %s: %s", h.series.Name, b.name, text)
	addWorse(&t.Verdict, h.series, s, 1)
}

// culprit is the shift that moved the breach's stat the furthest, if any did.
func (b breach) culprit(shifts []model.Shift, series string) (culprit *model.Shift) {
	furthest := 0.0
	for i, s := range shifts {
		if s.Series != series || s.FirstBad == nil || s.Zone != "" && s.Zone != b.zone {
			continue
		}
		for _, f := range append([]model.Figure{s.Figure}, s.Also...) {
			sameStat := strings.EqualFold(f.Metric, b.stat) || f.Metric == telemetry.FrameStat && strings.HasPrefix(b.stat, f.Metric)
			if change := math.Abs(f.After - f.Before); sameStat && change > furthest {
				culprit, furthest = &shifts[i], change
			}
		}
	}
	return culprit
}
