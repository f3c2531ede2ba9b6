package query

import (
	"slices"
	"sort"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/telemetry"
)

// point is the timeline indexes from up to to, and the slowest among them.
type point struct{ from, to, slowest int }

// window returns the indexes of the frames that a request covers. A frame
// that is under way at FromMS counts, so that a view inside a long one shows it.
func window(t *analysis.Timeline, req api.TimelineRequest) (from, to int) {
	from, _ = t.Index(req.FromFrame)
	to = len(t.Frame)
	if req.FromMS > 0 {
		from = max(from, sort.Search(to, func(i int) bool { return frameEndMS(t, i) > req.FromMS }))
	}
	if req.ToFrame > 0 {
		to = sort.Search(to, func(i int) bool { return t.Frame[i] > req.ToFrame })
	}
	if req.ToMS > 0 {
		to = sort.Search(to, func(i int) bool { return t.TimeMS[i] > req.ToMS })
	}
	return min(from, to), to
}

func frameEndMS(t *analysis.Timeline, i int) float64 { return t.TimeMS[i] + float64(t.FrameMS[i]) }

// cutPoints divides the indexes from up to to into at most limit points: a
// frame each if they fit, and otherwise equal slices of time.
func cutPoints(t *analysis.Timeline, from, to, limit int) []point {
	points := make([]point, 0, min(limit, to-from))
	if to-from <= limit {
		for i := from; i < to; i++ {
			points = append(points, point{i, i + 1, i})
		}
		return points
	}
	start := t.TimeMS[from]
	width := (t.TimeMS[to-1] - start) / float64(limit)
	current := -1
	for i := from; i < to; i++ {
		slice := 0
		if width > 0 {
			slice = min(max(int((t.TimeMS[i]-start)/width), 0), limit-1)
		}
		if slice > current {
			points, current = append(points, point{i, i, i}), slice
		}
		last := &points[len(points)-1]
		last.to++
		if t.FrameMS[i] > t.FrameMS[last.slowest] {
			last.slowest = i
		}
	}
	return points
}

// reduceStat gives a stat's figures at each point. values[0] is at the
// timeline's index offset.
func reduceStat(info telemetry.StatInfo, values []float32, offset int, points []point) api.StatSeries {
	n := len(points)
	all := make(api.Samples, 4*n)
	series := api.StatSeries{StatInfo: info, Mean: all[:n:n], Min: all[n : 2*n : 2*n], Max: all[2*n : 3*n : 3*n], Slowest: all[3*n:]}
	for i, p := range points {
		low, high := telemetry.Absent(), telemetry.Absent()
		sum, count := 0.0, 0
		for _, v := range values[p.from-offset : p.to-offset] {
			if telemetry.IsAbsent(v) {
				continue
			}
			if count == 0 || v < low {
				low = v
			}
			if count == 0 || v > high {
				high = v
			}
			sum, count = sum+float64(v), count+1
		}
		// With nothing present, 0/0 makes the mean absent too.
		series.Mean[i], series.Min[i], series.Max[i] = float32(sum/float64(count)), low, high
		series.Slowest[i] = values[p.slowest-offset]
	}
	return series
}

var seriesFigures = []string{"mean", "min", "max", "slowest"}

// keepFigures drops the figures that were not asked for.
func keepFigures(series api.StatSeries, wanted []string) api.StatSeries {
	for i, figure := range []*api.Samples{&series.Mean, &series.Min, &series.Max, &series.Slowest} {
		if len(wanted) > 0 && !slices.Contains(wanted, seriesFigures[i]) {
			*figure = nil
		}
	}
	return series
}

// spansWithin lists the spans that touch the indexes from up to to, whole,
// and the gaps beside them.
func spansWithin(t *analysis.Timeline, from, to int) ([]api.Span, []api.FrameGap) {
	spans, gaps := []api.Span{}, []api.FrameGap{}
	for _, span := range t.Spans {
		if gap, ok := gapBefore(t, span.From); ok && span.From >= from && span.From <= to {
			gaps = append(gaps, gap)
		}
		if span.To > from && span.From < to {
			spans = append(spans, api.Span{
				Zone: span.Zone, Phase: span.Phase, FirstFrame: t.Frame[span.From], LastFrame: t.Frame[span.To-1],
				StartMS: t.TimeMS[span.From], EndMS: frameEndMS(t, span.To-1),
			})
		}
	}
	return spans, gaps
}

func gapBefore(t *analysis.Timeline, i int) (api.FrameGap, bool) {
	gap := api.FrameGap{LastFrame: t.Frame[i] - 1, EndMS: t.TimeMS[i]}
	if i > 0 {
		gap.FirstFrame, gap.StartMS = t.Frame[i-1]+1, frameEndMS(t, i-1)
	}
	return gap, gap.FirstFrame < t.Frame[i]
}
