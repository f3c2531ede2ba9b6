package query

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/pattern"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

const (
	defaultPoints = 1_000
	mostPoints    = 100_000
	// mostPointValues bounds points times series, and so the size of an answer.
	mostPointValues = 4_000_000

	defaultTimelines = 20
	mostTimelines    = 200
	// runsAtOnce is how many runs' frames one request reads at the same time.
	runsAtOnce = 4
)

// Timeline returns a stretch of a run, down-sampled so that no spike is lost.
func (s *Service) Timeline(ctx context.Context, run string, req api.TimelineRequest) (api.Timeline, error) {
	record, err := s.Store.RunRecord(ctx, run)
	if err != nil {
		return api.Timeline{}, err
	}
	return s.timeline(ctx, record, req, mostPointValues)
}

func (s *Service) timeline(ctx context.Context, record store.RunRecord, req api.TimelineRequest, mostValues int) (api.Timeline, error) {
	if err := checkTimeline(req); err != nil {
		return api.Timeline{}, err
	}
	frames, err := s.Store.Frames(ctx, record)
	if err != nil {
		return api.Timeline{}, err
	}
	t := &frames.Timeline
	from, to := window(t, req)
	points := cutPoints(t, from, to, min(cmp.Or(req.Points, defaultPoints), mostPoints))
	names := matchStats(record.AliasedStats(), req.Stat)
	if len(points)*(len(names)+1) > mostValues {
		return api.Timeline{}, model.Invalid("%d stats at %d points are too much for one answer; ask for fewer stats, points or runs", len(names), len(points))
	}

	out := api.Timeline{
		Run: record.Run.ID, Started: record.Run.Started, BudgetMS: record.Run.BudgetMS, Exact: len(points) == to-from,
		TimeMS: make([]float64, len(points)), Frame: make([]uint64, len(points)),
	}
	for i, p := range points {
		out.TimeMS[i], out.Frame[i] = t.TimeMS[p.slowest], t.Frame[p.slowest]
	}
	if slowest, found := model.SlowestFrame(t, from, to); found {
		out.SlowestFrame = new(t.Frame[slowest])
	}
	out.Spans, out.Gaps = spansWithin(t, from, to)
	add := func(stat telemetry.Stat) {
		out.Series = append(out.Series, keepFigures(reduceStat(stat.Info(), stat.Values, from, points), req.Figure))
	}
	add(telemetry.Stat{Name: telemetry.FrameStat, Values: t.FrameMS[from:to]})
	err = frames.EachStatWithin(ctx, names, from, to, add)
	slices.SortFunc(out.Series[1:], func(a, b api.StatSeries) int { return strings.Compare(a.Name, b.Name) })
	return out, err
}

func checkTimeline(req api.TimelineRequest) error {
	for _, figure := range req.Figure {
		if !slices.Contains(seriesFigures, figure) {
			return model.Invalid("there is no figure %.40q; use %s", figure, strings.Join(seriesFigures, ", "))
		}
	}
	switch {
	case req.Points < 0:
		return model.Invalid("points is %d; leave it out, or ask for 1 or more", req.Points)
	case req.ToFrame > 0 && req.ToFrame < req.FromFrame, req.ToMS > 0 && req.ToMS < req.FromMS:
		return model.Invalid("the range ends before it starts; swap its from and to")
	}
	return nil
}

// matchStats returns the run's own spelling of the stats that the patterns name.
func matchStats(stats []telemetry.StatInfo, patterns []string) (names []string) {
	for _, stat := range stats {
		if pattern.AnyGlob(patterns, stat.Name) {
			names = append(names, stat.Name)
		}
	}
	return names
}

// Timelines returns the newest runs that match, each cut to the filter's range of wall-clock time.
func (s *Service) Timelines(ctx context.Context, req api.TimelinesRequest) ([]api.RunTimeline, error) {
	req.Limit = limitOr(req.Limit, defaultTimelines, mostTimelines)
	records, err := s.recordsOf(ctx, req.RunFilter)
	if err != nil {
		return nil, err
	}
	timelines := make([]api.RunTimeline, len(records))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runsAtOnce)
	for i, record := range records {
		stretch := api.TimelineRequest{Stat: req.Stat, Points: req.Points}
		if !req.From.IsZero() {
			stretch.FromMS = max(0, millisBetween(record.Run.Started, req.From))
		}
		if !req.To.IsZero() {
			// A bound of 0 would mean the whole run.
			stretch.ToMS = max(1e-6, millisBetween(record.Run.Started, req.To))
		}
		timelines[i].Run = record.Run
		group.Go(func() (err error) {
			timelines[i].Timeline, err = s.timeline(ctx, record, stretch, mostPointValues/len(records))
			return err
		})
	}
	return timelines, group.Wait()
}

// recordsOf returns the records of the runs that match, newest first.
func (s *Service) recordsOf(ctx context.Context, filter model.RunFilter) ([]store.RunRecord, error) {
	ids, err := s.Store.Distinct(ctx, "id", filter)
	if err != nil {
		return nil, err
	}
	records, err := s.Store.RunRecords(ctx, ids)
	slices.SortFunc(records, func(a, b store.RunRecord) int {
		return cmp.Or(b.Run.Started.Compare(a.Run.Started), cmp.Compare(a.Run.ID, b.Run.ID))
	})
	return records, err
}

func millisBetween(from, to time.Time) float64 {
	return float64(to.Sub(from)) / float64(time.Millisecond)
}

// limitOr is the limit that was asked for, within bounds.
func limitOr(asked, usual, most int) int {
	if asked <= 0 {
		return usual
	}
	return min(asked, most)
}
