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

// nearBuilds is how many builds before a shift show which machines and settings were usual.
const nearBuilds = 5

// seriesResult is one series' builds, the last of them being judged, and what the method made of them.
type seriesResult struct {
	series     model.Series
	nights     []Night
	opts       gate.Options
	result     gate.Result
	throttling throttling
}

func judgeSeries(series model.Series, nights []Night, opts gate.Options) *seriesResult {
	h := &seriesResult{series: series, nights: nights, opts: opts, result: gate.Judge(summariesOf(nights), opts)}
	h.weighThrottling()
	return h
}

func (h *seriesResult) latest() Night { return h.nights[len(h.nights)-1] }

// describe puts a shift in terms of builds, runs and settings.
func (h *seriesResult) describe(s gate.Shift) model.Shift {
	lastGood, firstBad := h.nights[s.Previous], h.nights[s.First]
	shift := h.newShift(api.ShiftStep, s.Zones)
	if s.Reached > s.First {
		shift.Kind = api.ShiftDrift
	}
	shift.Figure, shift.MeasuredIn, shift.Low, shift.High = model.Figure(s.Figure), s.Zone, s.Low, s.High
	shift.Unconfirmed, shift.LastGood, shift.FirstBad = !s.Confirmed, &lastGood.Ref, &firstBad.Ref
	shift.Run = h.typicalRun(s.First, s.Zone).Record.ID
	shift.Bound, shift.Causes, shift.UnexplainedMS = s.Explanation.Stat, causesOf(s.Explanation, s.Worse), s.Explanation.AddedMS
	for _, cause := range shift.Causes {
		shift.UnexplainedMS -= cause.MS
	}
	for _, figure := range s.Also {
		shift.Also = append(shift.Also, model.Figure(figure))
	}
	shift.Differences = h.differences(s.Previous, s.Reached)
	shift.Environment = slices.ContainsFunc(shift.Differences, isNewEnvironment)
	shift.Adjusted, shift.Alike = s.Adjusted, s.Alike
	shift.Title = h.title(shift)
	return shift
}

func (h *seriesResult) newShift(kind string, zones []string) model.Shift {
	shift := model.Shift{
		Kind: kind, Series: h.series.ID, Device: h.series.Device, Scenario: h.series.Scenario, Config: h.series.Config,
		Causes: []analysis.Cause{},
	}
	if len(zones) == 1 {
		shift.Zone = zones[0]
	} else {
		shift.Zones = zones
	}
	return shift
}

func causesOf(x analysis.Explanation, worse bool) []analysis.Cause {
	if worse {
		return x.Causes
	}
	return append([]analysis.Cause{}, x.Savings...)
}

// differences lists what changed between two of the builds. A machine that
// the builds just before were also run on is no change.
func (h *seriesResult) differences(before, after int) []model.Difference {
	near := RunsOf(h.nights[max(before+1-nearBuilds, 0) : before+1])
	if h.opts.Baseline == gate.Previous {
		near = h.nights[before].Runs
	}
	usual, later := append(slices.Clone(near), h.nights[after].Runs...), h.nights[after].Runs
	isEnvironment := func(d model.Difference) bool { return d.Kind == kindEnvironment }
	found := slices.DeleteFunc(differences(near, later, usual), func(d model.Difference) bool { return !isEnvironment(d) })
	return append(found, slices.DeleteFunc(differences(h.nights[before].Runs, later, usual), isEnvironment)...)
}

// typicalRun is a build's first run that visited a zone and was no outlier.
func (h *seriesResult) typicalRun(build int, zone string) *Run {
	for i, run := range h.nights[build].Runs {
		if _, ok := run.Summary.Zone(zone); ok && !slices.Contains(h.result.Wild, gate.RunIndex{Build: build, Run: i}) {
			return run
		}
	}
	return h.nights[build].Runs[0]
}

func (h *seriesResult) title(s model.Shift) string {
	verb := map[bool]string{true: "rose", false: "fell"}[s.After > s.Before]
	when := "at " + s.FirstBad.Build
	if s.Kind == api.ShiftDrift {
		verb, when = "drifted", "since "+s.LastGood.Build
	} else if h.opts.Baseline != gate.History {
		when = "against " + s.LastGood.Build
	}
	title := fmt.Sprintf("%s: %s %s from %s%s %s", h.series.Name, s.Metric, verb, s.Change(), placeOf(s), when)
	var changed []string
	for _, d := range s.Differences {
		if isNewEnvironment(d) {
			changed = append(changed, d.Name)
		}
	}
	if len(changed) > 0 {
		return title + ", with a change of " + strings.Join(changed, " and ")
	}
	if s.IsLoad() && s.After == 0 {
		return title + "; it no longer loads"
	}
	if s.Alike {
		return title + map[bool]string{true: "; everything slowed alike", false: "; everything sped up alike"}[s.After > s.Before]
	}
	if len(s.Causes) > 0 && (s.Causes[0].Name != s.Metric || s.Causes[0].Kind == analysis.CauseCount) {
		title += fmt.Sprintf("; %s %+.2f ms", api.CauseLabel(s.Causes[0]), s.Causes[0].MS)
	}
	return title
}

func placeOf(s model.Shift) string {
	others := len(s.Zones) - 1
	switch {
	case s.MeasuredIn == "" && s.Zone == "":
		return ""
	case s.Zone != "":
		return " in " + s.Zone
	case others > 0:
		return " in " + s.MeasuredIn + " and " + plaintext.Counted(others, "other zone")
	}
	if s.IsLoad() {
		return " in " + s.MeasuredIn
	}
	return " in " + s.MeasuredIn + ", with the other zones,"
}

// history is a shift's figure over the builds that were read.
func (h *seriesResult) history(s model.Shift) []model.TrendPoint {
	if h.opts.Baseline == gate.Previous {
		return nil
	}
	opts := h.opts
	opts.AtUsualSpeed = s.Adjusted
	return TrendOf(h.series, h.nights, s.MeasuredIn, s.Metric, opts).Points
}

// sortShifts puts the largest first: by milliseconds, which the rest follow by share.
func sortShifts(shifts []model.Shift) {
	size := func(s model.Shift) (ms, share float64) {
		change := math.Abs(s.After - s.Before)
		if s.Unit == "ms" {
			return change, 0
		}
		return 0, change / max(math.Abs(s.Before), math.Abs(s.After), 1e-9)
	}
	slices.SortStableFunc(shifts, func(a, b model.Shift) int {
		aMS, aShare := size(a)
		bMS, bShare := size(b)
		return cmp.Or(cmp.Compare(bMS, aMS), cmp.Compare(bShare, aShare))
	})
}

// overview is the series' part of a verdict, before any shift is counted.
func (h *seriesResult) overview(everyFigure bool) api.SeriesVerdict {
	last := len(h.nights) - 1
	v := api.SeriesVerdict{
		Series: h.series, Verdict: api.VerdictPass, DetectablePct: h.result.DetectablePct,
		Before: h.side(h.result.Baseline), After: h.side(gate.Range{From: last, To: last + 1}),
		Zones: []api.ZoneComparison{}, Differences: []model.Difference{},
	}
	if last > 0 {
		v.Differences = h.differences(h.result.Baseline.To-1, last)
	}
	for _, c := range h.result.Zones {
		x := c.Explanation
		zone := api.ZoneComparison{
			Zone: c.Zone, Bound: x.Bound, AddedMS: x.AddedMS, UnexplainedMS: x.UnexplainedMS, WaitingMS: x.WaitingMS,
			Causes: append(slices.Clone(x.Causes), x.Savings...), Figures: []model.Figure{},
		}
		for _, figure := range c.Figures {
			if everyFigure || isHeadline(figure.Metric) {
				zone.Figures = append(zone.Figures, model.Figure(figure))
			}
		}
		v.Zones = append(v.Zones, zone)
	}
	return v
}

func isHeadline(metric string) bool {
	return strings.HasPrefix(metric, telemetry.FrameStat) || metric == hitchesMetric || slices.Contains(model.Threads(), strings.ToLower(metric))
}

const hitchesMetric = "hitches_per_minute"

func (h *seriesResult) side(builds gate.Range) api.Side {
	side := api.Side{Builds: []string{}, Runs: []string{}, Histogram: []analysis.Bin{}}
	for b := builds.From; b < builds.To; b++ {
		side.Builds = append(side.Builds, h.nights[b].Ref.Build)
		for r, run := range h.nights[b].Runs {
			side.Runs = append(side.Runs, run.Record.ID)
			if slices.Contains(h.result.Wild, gate.RunIndex{Build: b, Run: r}) {
				side.Wild = append(side.Wild, run.Record.ID)
			} else if whole, ok := run.Summary.Zone(""); ok {
				side.Histogram = addBins(side.Histogram, whole.Histogram)
			}
		}
	}
	return side
}

func addBins(sum, bins []analysis.Bin) []analysis.Bin {
	for _, bin := range bins {
		i, found := slices.BinarySearchFunc(sum, bin, func(a, b analysis.Bin) int { return cmp.Compare(a.FromMS, b.FromMS) })
		if found {
			sum[i].Count += bin.Count
		} else {
			sum = slices.Insert(sum, i, bin)
		}
	}
	return sum
}
