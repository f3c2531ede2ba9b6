package judge

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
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
func unanimous(runs []*Run, find breachFinder) []breach {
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

// breachFinder returns the limits that a zone of a run is past.
type breachFinder func(*Run, analysis.ZoneSummary) []breach

// onset is the night since which a limit has been broken, with how it was broken then.
type onset struct {
	night int
	breach
}

// onsetOf goes back from the last night for as long as some run breaks the
// limit, and returns the earliest night on which all did.
func (h *seriesResult) onsetOf(b breach, find breachFinder) onset {
	isSame := func(other breach) bool { return other.name == b.name }
	began := onset{len(h.nights) - 1, b}
	for i, night := range slices.Backward(h.nights) {
		all := unanimous(night.Runs, find)
		if at := slices.IndexFunc(all, isSame); at >= 0 {
			began = onset{i, all[at]}
		} else if !slices.ContainsFunc(night.Runs, func(run *Run) bool { return slices.ContainsFunc(unanimous([]*Run{run}, find), isSame) }) {
			break
		}
	}
	return began
}

// countLimits holds the build to the budgets and the Deck verdict. Accepted
// are the first builds of the regressions that are marked as expected.
func (t *BuildCheck) countLimits(h *seriesResult, accepted []string) {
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
		began := h.onsetOf(worst, find)
		if h.throttling.inDoubt && began.night >= h.throttling.since && (worst.figure.Unit == "ms" || worst.figure.Metric == hitchesMetric) {
			confirmed = false
		}
		if build := h.nights[began.night].Ref.Build; slices.Contains(accepted, build) {
			t.Verdict.Notes = append(t.Verdict.Notes, fmt.Sprintf("%s: the change at %s is marked as expected, which does not lift %s", h.series.Name, build, worst.name))
		}
		t.countBreach(h, worst, began, zones, confirmed)
	}
}

// countBreach adds a breach to the regression that it began with or, failing that, as one of its own.
func (t *BuildCheck) countBreach(h *seriesResult, b breach, began onset, zones []string, confirmed bool) {
	text := fmt.Sprintf("%s is %s against a limit of %s", b.figure.Metric, b.figure.Amount(b.figure.After), plaintext.Precise(b.figure.Before))
	if b.zone != "" {
		text += " in " + b.zone
	}
	lists := [][]model.Shift{t.Verdict.Regressions}
	if !confirmed {
		lists = append(lists, t.Verdict.Unconfirmed)
	}
	for _, shifts := range lists {
		if culprit := h.culprit(shifts, began); culprit != nil {
			culprit.Breaks = append(culprit.Breaks, b.name+": "+text)
			return
		}
	}
	s := h.newShift(b.kind, zones)
	s.Figure, s.MeasuredIn, s.Unconfirmed = b.figure, b.zone, !confirmed
	s.Low, s.High = s.After-s.Before, s.After-s.Before
	since := ""
	// Against another baseline, the nights between it and the build are not all there.
	if began.night > 0 && h.opts.Baseline == gate.History {
		s.FirstBad = &h.nights[began.night].Ref
		since = " since " + s.FirstBad.Build
	}
	s.Run, s.Title = h.typicalRun(len(h.nights)-1, b.zone).Record.ID, fmt.Sprintf("%s breaks %s%s: %s", h.series.Name, b.name, since, text)
	addWorse(&t.Verdict, h.series, s, 1)
}

// culprit is the shift that moved a breach's stat the furthest as it began, if any did.
func (h *seriesResult) culprit(shifts []model.Shift, b onset) (culprit *model.Shift) {
	furthest := 0.0
	for i, s := range shifts {
		if s.Series != h.series.ID || s.LastGood == nil || s.Zone != "" && s.Zone != b.zone {
			continue
		}
		if first := h.position(*s.FirstBad); first > b.night || first < b.night && s.Kind != api.ShiftDrift {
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
