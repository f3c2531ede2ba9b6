package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/pattern"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// A chart asks for its width in pixels, but an alert asks for 43,200 points.
const (
	defaultPoints = 1000
	maxPoints     = 5000
)

// view is how a run's timeline becomes fields, whether queried or streamed.
type view struct {
	Stats    []string
	Reduce   string
	OfBudget bool
	// Several means that other runs share the chart, so legends name the run.
	Several bool
}

func (s *Source) series(ctx context.Context, r request) (data.Frames, error) {
	r.points = min(cmp.Or(r.points, defaultPoints), maxPoints)
	runs, err := get[[]api.RunTimeline](ctx, s, "/timelines", api.TimelinesRequest{RunFilter: r.runFilter(), Stat: r.Stats, Points: r.points})
	if err != nil {
		return nil, err
	}
	v := view{Stats: r.Stats, Reduce: r.Reduce, OfBudget: r.OfBudget, Several: r.Limit > 1 && len(r.Filter["run"]) != 1}
	var frames data.Frames
	for _, run := range runs {
		times, values := s.seriesFields(run.Run, run.Timeline, v)
		if len(values) == 0 || times.Len() == 0 {
			continue
		}
		if channel, ok := s.channel(r, run, v); ok {
			frame := typed(data.FrameTypeTimeSeriesWide, append([]*data.Field{times}, values...)...)
			frame.Meta.Channel = channel
			frames = append(frames, frame)
			continue
		}
		for _, field := range values {
			frames = append(frames, typed(data.FrameTypeTimeSeriesMulti, times, field))
		}
	}
	frames = orEmpty(frames, data.FrameTypeTimeSeriesMulti)
	r.noteLimit(frames[0], len(runs))
	if len(runs) == 0 {
		s.noteOutOfRange(ctx, r, frames[0])
	}
	return frames, nil
}

// noteOutOfRange explains an empty chart of a run that exists.
func (s *Source) noteOutOfRange(ctx context.Context, r request, frame *data.Frame) {
	if len(r.Filter["run"]) != 1 {
		return
	}
	r.from, r.to = time.Time{}, time.Time{}
	if runs, err := get[[]model.Run](ctx, s, "/runs", r.runFilter()); err == nil && len(runs) == 1 {
		frame.AppendNotices(data.Notice{
			Severity: data.NoticeSeverityWarning,
			Text:     fmt.Sprintf("Run %s started at %s, outside this time range.", runs[0].ID, runs[0].Started.UTC().Format("2006-01-02 15:04 MST")),
		})
	}
}

func (s *Source) seriesFields(run model.Run, timeline api.Timeline, v view) (times *data.Field, values []*data.Field) {
	points := plot(timeline)
	times = column("time", points, func(p point) time.Time { return model.WallTime(timeline.Started, p.ms) })
	for _, stat := range timeline.Series {
		if !pattern.AnyGlob(v.Stats, stat.Name) {
			continue
		}
		samples := v.samples(stat)
		unit, scale := grafanaUnit(stat.Unit), 1.0
		if v.OfBudget && unit == unitMS {
			unit, scale = unitPercent, 100/timeline.BudgetMS
		}
		field := column(stat.Name, points, func(p point) *float64 {
			if p.index < 0 {
				return nil
			}
			return present(float64(samples[p.index]) * scale)
		})
		field.Labels = data.Labels{"game": run.Game, "run": run.ID, "build": run.Build, "device": run.Device, "stat": stat.Name}
		field.Config.Unit, field.Config.DisplayNameFromDS = unit, v.legend(run, stat.Name)
		if hasFrameBudget(stat.Name) && timeline.BudgetMS > 0 {
			limited(field, timeline.BudgetMS*scale)
		}
		values = append(values, s.linked(field, "Open this moment in telemd", "/runs/"+run.ID+"?time=${__value.time}"))
	}
	return times, values
}

// point is a place on a chart: one of a timeline's points or, with a negative index, a gap.
type point struct {
	ms    float64
	index int
}

// plot adds a point for each gap, so that no line is drawn across frames that never arrived.
func plot(timeline api.Timeline) []point {
	points := make([]point, 0, len(timeline.TimeMS)+len(timeline.Gaps))
	for i, ms := range timeline.TimeMS {
		points = append(points, point{ms, i})
	}
	for _, gap := range timeline.Gaps {
		points = append(points, point{(gap.StartMS + gap.EndMS) / 2, -1})
	}
	slices.SortStableFunc(points, func(a, b point) int { return cmp.Compare(a.ms, b.ms) })
	return points
}

func (v view) samples(stat api.StatSeries) api.Samples {
	switch v.Reduce {
	case "mean":
		return stat.Mean
	case "min":
		return stat.Min
	}
	return stat.Max
}

func (v view) legend(run model.Run, stat string) string {
	switch {
	case !v.Several:
		return stat
	case len(v.Stats) == 1 && !hasPattern(v.Stats):
		return runName(run)
	}
	return runName(run) + " " + stat
}

func runName(run model.Run) string { return join(" ", cmp.Or(run.Machine, run.Device), run.ID) }

// hasFrameBudget reports whether a stat alone can use up the frame: the frame's own time, or a thread's.
func hasFrameBudget(stat string) bool {
	return slices.Contains([]string{telemetry.FrameStat, "game_ms", "render_ms", "rhi_ms", "gpu_ms"}, strings.ToLower(stat))
}
