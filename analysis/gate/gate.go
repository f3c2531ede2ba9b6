// Package gate judges a build against the history of its series.
//
// The sample is the run, not the frame. Runs slowed by something other than
// the build are set aside, each system is judged against the machine's speed as
// the other systems show it, each metric's noise is learnt from its own history,
// and a change must be significant, allowing for the number of metrics and
// zones, and also pass a relative and an absolute floor. Metrics that move
// together are one Shift. docs/nightly.md has the method in full.
package gate

import (
	"cmp"
	"slices"

	"github.com/telemd/telemd/analysis"
)

// Build is the summaries of one build's runs in one series.
type Build []analysis.Summary

// Baseline says what the last build is judged against.
type Baseline int

const (
	// History judges every build against the level before it, so that an
	// earlier shift stands until a later build undoes it.
	History Baseline = iota
	// Level judges the last build alone, against the level that the others
	// ended on, as suits a branch that follows main's builds.
	Level
	// Previous judges the last build against the one before it. Any earlier
	// builds only teach the noise.
	Previous
)

// Options adjust a judgement. The zero value is the default.
type Options struct {
	Baseline Baseline
	// Series is how many series share one verdict, and so its false alarms.
	Series int
	// MinPercent is the least change of a time or a size that counts: 2 unless set.
	MinPercent float64
	// MinMS is the least change of a time that counts. Unless set, it is 1%
	// of the frame time, and at least 0.1.
	MinMS float64
	// MinLoadSeconds is the least change of a load that counts: 1 unless set.
	MinLoadSeconds float64
	// Lenient reports every rise past the floors as an unconfirmed shift, for
	// when there are too few runs to confirm any.
	Lenient bool
	// AtUsualSpeed makes Follow adjust a time for the machine's speed, as Judge
	// does. The summaries must then hold every stat.
	AtUsualSpeed bool
}

// Result is what a series' builds show.
type Result struct {
	// Shifts come in the order of their builds.
	Shifts []Shift
	// Baseline is the builds that make the level that the last is judged against.
	Baseline Range
	// Wild lists the runs that were set aside in some zone.
	Wild []RunIndex
	// DetectablePct is the least rise in frame time that would show, as a
	// shift confirmed or not, 19 times in 20. It is 0 if nothing could be compared.
	DetectablePct float64
	// SystemPct is the same for a rise in any one system, judged against the
	// others, as a share of the frame time. It is 0 if they cannot be.
	SystemPct float64
	Machine   Machine
	// LoadDoubts lists the loads in which a large rise is neither shown nor ruled out.
	LoadDoubts []LoadDoubt
	// Zones compares the last build with the baseline: the whole run, then each zone.
	Zones []Comparison
}

// Range is the builds at the indexes From up to To.
type Range struct{ From, To int }

// RunIndex places a run among the builds.
type RunIndex struct{ Build, Run int }

// Shift is one change, however many metrics show it.
type Shift struct {
	// Previous is the last build on the old level, First the first off it,
	// and Reached the first on the new one, which is First unless it is a drift.
	Previous, First, Reached int
	// Worse is false for an improvement.
	Worse bool
	// Confirmed is false if it takes more runs to tell. MoreRuns says how
	// many, and is 0 if only further builds can.
	Confirmed bool
	MoreRuns  int
	// ClockOnly means that it rests on timings alone, with no count, other
	// system or calibration to clear the machine. Alike means that every system moved by about as much.
	ClockOnly, Alike bool
	// Adjusted means that its times are those of the machine's usual speed.
	Adjusted bool
	// Undone is the build that took a worse shift back, or 0 while it stands.
	Undone int
	// Zones lists the zones that it is confined to, the worst first, if it is confined.
	Zones []string
	// Figure shows it best, as measured in Zone. Low and High bound its
	// change with 95% confidence.
	Figure
	Zone      string
	Low, High float64
	// Also holds the other metrics that moved with it.
	Also        []Figure
	Explanation analysis.Explanation
}

// Figure is a metric before and after. Metric is a stat's name, for its mean,
// or frame_ms.p50, frame_ms.p95, frame_ms.p99, hitches_per_minute, load_s or load_s.repeat.
type Figure struct {
	Metric, Unit  string
	Before, After float64
}

// Comparison is every difference in a zone, significant or not.
type Comparison struct {
	Zone        string
	Figures     []Figure
	Explanation analysis.Explanation
}

// Judge analyses the builds of one series, oldest first. The last is the one being judged.
func Judge(builds []Build, opts Options) Result {
	if len(builds) < 2 {
		return Result{}
	}
	t := newTable(builds, opts, "")
	shifts := t.shifts()
	ofLoads, doubts := t.judgeLoads()
	result := Result{Shifts: append(shifts, ofLoads...), LoadDoubts: doubts, Wild: t.outlierRuns(), Baseline: Range{len(builds) - 2, len(builds) - 1}}
	slices.SortStableFunc(result.Shifts, func(a, b Shift) int { return cmp.Compare(a.First, b.First) })
	if frame := t.frameCell(); frame != nil {
		result.Baseline, result.DetectablePct = frame.baseline(), frame.detectablePct()
		result.SystemPct, result.Machine = frame.zone.systemPct(), frame.machine()
	}
	result.Zones = t.compare(result.Baseline, Range{len(builds) - 1, len(builds)})
	return result
}
