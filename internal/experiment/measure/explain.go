package measure

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/experiment/paired"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// Change is how far a test's B lies above its A, or nil until that has bounds.
func (l *Ledger) Change(test paired.Test) *model.Change {
	low, high, ok := test.Rises.Bounds()
	if !ok {
		return nil
	}
	percent := func(rise float64) float64 { return paired.Percent(l.Series.Worse() * rise) }
	return &model.Change{Pct: percent(test.Rises.Estimate()), LowPct: min(percent(low), percent(high)), HighPct: max(percent(low), percent(high))}
}

// ChangeText writes a test of at least one pair as in "+8.1% (+5.0% to +11.3%)".
func (l *Ledger) ChangeText(test paired.Test) string {
	figure := l.Figure(test)
	percent, ok := figure.Percent()
	if !ok || figure.After == 0 {
		return figure.Change()
	}
	text := fmt.Sprintf("%+.1f%%", percent)
	if c := l.Change(test); c != nil {
		text += fmt.Sprintf(" (%+.1f%% to %+.1f%%)", c.LowPct, c.HighPct)
	}
	return text
}

// Figure is A's usual value, and B's as the pairs estimate it.
func (l *Ledger) Figure(test paired.Test) model.Figure {
	value := func(index int) float64 { return test.Gauge.Adjust(index, l.Series.Runs[index].Value) }
	f := model.Figure{
		Metric: l.Metric.String(), Unit: l.stat.Unit,
		Before: lists.Median(lists.Map(test.Pairs, func(p paired.Pair) float64 { return value(p.A) })),
		After:  lists.Median(lists.Map(test.Pairs, func(p paired.Pair) float64 { return value(p.B) })),
	}
	if l.isFrameTime() {
		f.Metric = strings.Replace(f.Metric, ":", ".", 1)
	}
	if f.Before > 0 && f.After > 0 {
		f.After = f.Before * math.Exp(l.Series.Worse()*test.Rises.Estimate())
	}
	return f
}

func (l *Ledger) isFrameTime() bool { return strings.EqualFold(l.Metric.Stat, telemetry.FrameStat) }

// Explained is a test, with what `compare` makes of its runs.
type Explained struct {
	// Shift is the change in the metric, significant or not.
	Shift model.Shift
	// Compared judges every other figure too, by compare's own test.
	Compared api.Verdict
}

// Explain compares the runs of a test of at least one pair, at the machine's usual speed. Names are what to call its sides.
func (l *Ledger) Explain(test paired.Test, nameA, nameB string) Explained {
	a, b := judge.Side{Name: nameA}, judge.Side{Name: nameB}
	for _, pair := range test.Pairs {
		a.Runs, b.Runs = append(a.Runs, l.judged(test, pair.A)), append(b.Runs, l.judged(test, pair.B))
	}
	x := Explained{Compared: judge.Compare(a, b, judge.Config{})}
	last := b.Runs[len(b.Runs)-1]
	s := &x.Shift
	*s = model.Shift{
		Kind: api.ShiftStep, Device: last.Record.Device, Scenario: last.Record.Scenario, Config: last.Record.Config,
		Zone: l.Metric.Zone, MeasuredIn: l.Metric.Zone, Figure: l.Figure(test), Causes: []analysis.Cause{},
		LastGood: &model.BuildRef{Build: nameA}, FirstBad: &model.BuildRef{Build: nameB},
		Adjusted: test.Gauge.Name != "", Run: l.Run(test.Pairs[len(test.Pairs)-1].B).ID,
	}
	s.Low, s.High = l.bounds(test, s.Figure)
	if len(x.Compared.Series) > 0 {
		series := x.Compared.Series[0]
		s.Series, s.Differences = series.Series.ID, series.Differences
		if at := slices.IndexFunc(series.Zones, func(z api.ZoneComparison) bool { return z.Zone == l.Metric.Zone }); at >= 0 {
			l.addCauses(s, series.Zones[at].Figures, last.Summary)
		}
	}
	for _, seen := range x.Compared.Regressions {
		if s.Zone == "" && seen.Metric == s.Metric && l.keepsTo(append(lists.Optional(seen.Zone), seen.Zones...), a.Runs, b.Runs) {
			s.Zone, s.Zones = seen.Zone, seen.Zones
		}
	}
	s.Title = l.title(*s)
	return x
}

// keepsTo reports whether the pairs show that every other zone rose by less than half as much as
// the first of some. Compare goes by averages, and on a busy machine chance can spare a zone.
func (l *Ledger) keepsTo(zones []string, a, b []judge.Run) bool {
	if len(zones) == 0 {
		return false
	}
	rise := func(zone string, pair int) float64 {
		metric := l.Metric
		metric.Zone = zone
		// A zone that lacks the stat reads 0.
		before, _, _ := metric.Read(a[pair].Summary)
		after, _, _ := metric.Read(b[pair].Summary)
		return l.Series.Worse() * paired.RiseOf(before, after)
	}
	for _, other := range b[0].Summary.Zones {
		if other.Zone == "" || slices.Contains(zones, other.Zone) {
			continue
		}
		excess := make(paired.Rises, len(a))
		for pair := range excess {
			excess[pair] = rise(other.Zone, pair) - rise(zones[0], pair)/2
		}
		if excess.Below(0) < paired.Convincing {
			return false
		}
	}
	return true
}

func (l *Ledger) judged(test paired.Test, index int) judge.Run {
	result := l.results[l.Series.Refs[index]]
	// Its command exited well, whether or not it marked its last batch.
	result.Run.State = model.RunEnded
	return judge.Run{Record: result.Run, Summary: test.Gauge.AdjustSummary(index, result.Summary)}
}

// bounds are those of After - Before. A change from or to 0 has no percentage, so it gets the pairs' range.
func (l *Ledger) bounds(test paired.Test, f model.Figure) (low, high float64) {
	if c := l.Change(test); c != nil && f.Before > 0 && f.After > 0 {
		return f.Before * c.LowPct / 100, f.Before * c.HighPct / 100
	}
	differences := lists.Map(test.Pairs, func(p paired.Pair) float64 { return l.Series.Runs[p.B].Value - l.Series.Runs[p.A].Value })
	return slices.Min(differences), slices.Max(differences)
}

// addCauses splits a change in a time by compare's averages. It puts the pairs' own figure among those, so that a report has one.
func (l *Ledger) addCauses(s *model.Shift, figures []model.Figure, summary analysis.Summary) {
	zone, _ := summary.Zone(l.Metric.Zone)
	var before, after analysis.Means
	for i, f := range figures {
		if stat, ok := zone.Stat(f.Metric); f.Metric == telemetry.FrameStat {
			before.FrameMS, after.FrameMS = f.Before, f.After
		} else if ok {
			before.Stats = append(before.Stats, analysis.StatMean{StatInfo: stat.StatInfo, Mean: f.Before})
			after.Stats = append(after.Stats, analysis.StatMean{StatInfo: stat.StatInfo, Mean: f.After})
		}
		if strings.EqualFold(f.Metric, s.Metric) {
			figures[i] = s.Figure
		}
	}
	if s.Unit != unitMS {
		return
	}
	var opts analysis.ExplainOptions
	if !l.isFrameTime() {
		opts.Stat = l.stat.Name
	}
	x := analysis.Explain(before, after, opts)
	s.Bound, s.Causes, s.UnexplainedMS = x.Stat, x.Causes, x.AddedMS
	if s.After < s.Before {
		s.Causes = append([]analysis.Cause{}, x.Savings...)
	}
	for _, cause := range s.Causes {
		s.UnexplainedMS -= cause.MS
	}
}

func (l *Ledger) title(s model.Shift) string {
	verb := "rose"
	if s.After < s.Before {
		verb = "fell"
	}
	title := fmt.Sprintf("%s %s from %s", l.Metric.Label(), verb, s.Change())
	if zones := cmp.Or(s.Zone, strings.Join(s.Zones, ", ")); zones != l.Metric.Zone {
		title += ", confined to " + zones
	}
	if len(s.Causes) > 0 && (s.Causes[0].Name != s.Metric || s.Causes[0].Kind == analysis.CauseCount) {
		title += fmt.Sprintf("; %s %+.2f ms", api.CauseLabel(s.Causes[0]), s.Causes[0].MS)
	}
	return title
}

// GaugeNote says how a test allowed for the machine's speed, if it did.
func GaugeNote(test paired.Test) []string {
	if test.Gauge.Name == "" {
		return nil
	}
	note := "the machine's speed varied, so times are adjusted by " + test.Gauge.Name
	if test.Gauge.Inferred {
		note += "; a change that slows every system alike shows only as far as the clock can see it"
	}
	return []string{note}
}
