package query

import (
	"context"
	"math"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// Frame returns what one frame spent, against a normal frame, and its events.
func (s *Service) Frame(ctx context.Context, run string, number uint64) (api.Frame, error) {
	record, frames, err := s.someFrames(ctx, run)
	if err != nil {
		return api.Frame{}, err
	}
	index, held := frames.Index(number)
	if !held {
		return api.Frame{}, model.NotFound("run %s has no frame %d; the nearest is %d", run, number, frames.Frame[min(index, len(frames.Frame)-1)])
	}
	return s.frameAt(ctx, record, frames, index)
}

// TellingFrame returns the run's slowest frame of play or, given a wall-clock
// time in milliseconds since 1970, the slowest frame about then.
func (s *Service) TellingFrame(ctx context.Context, run string, unixMS float64) (api.Frame, error) {
	const aboutMS = 50
	record, frames, err := s.someFrames(ctx, run)
	if err != nil {
		return api.Frame{}, err
	}
	from, to := 0, len(frames.Frame)
	if unixMS > 0 {
		at := unixMS - float64(record.Run.Started.UnixMilli())
		from, to = window(&frames.Timeline, api.TimelineRequest{FromMS: at - aboutMS, ToMS: max(at, 0) + aboutMS})
		from = min(from, len(frames.Frame)-1)
	}
	slowest, _ := model.SlowestFrame(&frames.Timeline, from, max(to, from+1))
	return s.frameAt(ctx, record, frames, slowest)
}

// someFrames reads a run that has at least one frame.
func (s *Service) someFrames(ctx context.Context, run string) (store.RunRecord, *store.Frames, error) {
	record, err := s.Store.RunRecord(ctx, run)
	if err != nil {
		return record, nil, err
	}
	frames, err := s.Store.Frames(ctx, record)
	if err == nil && len(frames.Frame) == 0 {
		err = model.NotFound("run %s has no frames: they have expired, or are yet to arrive", run)
	}
	return record, frames, err
}

func (s *Service) frameAt(ctx context.Context, record store.RunRecord, frames *store.Frames, index int) (api.Frame, error) {
	run, number := record.Run.ID, frames.Frame[index]
	frame, normal := placeAgainstNormal(record, &frames.Timeline, index)
	reads, ctx := errgroup.WithContext(ctx)
	reads.Go(func() error { return explainFrame(ctx, &frame, record, frames, index, normal) })
	reads.Go(func() error {
		// A ToFrame of 0 means no end, so one frame more is asked for, and dropped.
		events, err := s.Store.Events(ctx, run, model.EventFilter{FromFrame: number, ToFrame: number + 1})
		frame.Events = slices.DeleteFunc(events, func(e telemetry.Event) bool { return e.Frame != number })
		return err
	})
	if err := reads.Wait(); err != nil {
		return api.Frame{}, err
	}
	return frame, nil
}

func placeAgainstNormal(record store.RunRecord, t *analysis.Timeline, index int) (api.Frame, baseline) {
	frame := placeFrame(t, index)
	frame.Run, frame.BudgetMS = record.Run.ID, record.Run.BudgetMS
	normal := baselineOf(t, index, frame.BudgetMS*(1+analysis.BudgetMargin), record.Run.Sampled)
	frame.NormalFrames, frame.NormalMS = len(normal.frames), frame.FrameMS
	if ms, known := normal.of(t.FrameMS, 0); known {
		frame.NormalMS, frame.NormalZone = ms, t.SpanAt(normal.frames[len(normal.frames)/2]).Zone
	}
	return frame, normal
}

func placeFrame(t *analysis.Timeline, index int) api.Frame {
	span := t.SpanAt(index)
	frame := api.Frame{Frame: t.Frame[index], TimeMS: t.TimeMS[index], FrameMS: float64(t.FrameMS[index]), Zone: span.Zone, Phase: span.Phase}
	if index > 0 {
		frame.Previous = new(t.Frame[index-1])
	}
	if index+1 < len(t.Frame) {
		frame.Next = new(t.Frame[index+1])
	}
	return frame
}

// explainFrame gives the frame its stats and its causes.
func explainFrame(ctx context.Context, frame *api.Frame, record store.RunRecord, frames *store.Frames, index int, base baseline) error {
	normal := base.frames
	usual := analysis.Means{FrameMS: frame.NormalMS, BudgetMS: frame.BudgetMS, SteadyMS: analysis.SteadyMS(pick(frames.FrameMS, normal, 0))}
	this := analysis.Means{FrameMS: frame.FrameMS, BudgetMS: frame.BudgetMS}
	var earlier analysis.Means
	from, to := index, index+1
	followsPlay := index > 0 && frames.Frame[index-1]+1 == frame.Frame && frames.SpanAt(index-1).Phase == telemetry.PhasePlay && !record.Run.Sampled
	if followsPlay {
		from, earlier.FrameMS = index-1, float64(frames.FrameMS[index-1])
	}
	// The normal frames are nearly always the frame's neighbours, so one read serves both.
	if len(normal) > 0 {
		from, to = min(from, normal[0]), max(to, normal[len(normal)-1]+1)
	}
	frame.Stats = []api.FrameStat{}
	err := frames.EachStatWithin(ctx, matchStats(record.AliasedStats(), []string{"*"}), from, to, func(stat telemetry.Stat) {
		shown := api.FrameStat{StatInfo: stat.Info(), Value: float64(stat.Values[index-from])}
		add := func(means *analysis.Means, value float64) bool {
			finite := !math.IsNaN(value) && !math.IsInf(value, 0)
			if finite {
				means.Stats = append(means.Stats, analysis.StatMean{StatInfo: shown.StatInfo, Mean: value})
			}
			return finite
		}
		if value, known := base.of(stat.Values, from); known {
			shown.Normal = &value
			add(&usual, value)
		}
		if followsPlay {
			add(&earlier, float64(stat.Values[index-1-from]))
		}
		if add(&this, shown.Value) {
			frame.Stats = append(frame.Stats, shown)
		}
	})
	slices.SortFunc(frame.Stats, func(a, b api.FrameStat) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	for _, means := range []analysis.Means{usual, this, earlier} {
		slices.SortFunc(means.Stats, func(a, b analysis.StatMean) int { return strings.Compare(a.Name, b.Name) })
	}
	x := analysis.ExplainFrame(usual, this, earlier)
	frame.Bound, frame.BoundText = x.Bound, x.BoundText()
	frame.Causes, frame.UnexplainedMS, frame.WaitingMS = append(x.Causes, x.Savings...), x.UnexplainedMS, x.WaitingMS
	return err
}
