package query

import (
	"context"
	"maps"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/runs"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

const (
	// mostListedFrames is how many frames of live runs a list reads for exact figures.
	mostListedFrames = 100_000
	// A watched run that has played for longer than longRunS is summed up over its last latelyMS.
	longRunS, latelyMS = 15 * 60, 5 * 60_000
)

// addLiveFigures gives live runs their frame times, which only final ones have stored.
func (s *Service) addLiveFigures(ctx context.Context, found []model.Run) error {
	live := map[string]*model.Run{}
	var frames uint64
	for i, run := range found {
		if run.State == model.RunLive {
			live[run.ID], frames = &found[i], frames+run.Frames
		}
	}
	if frames > mostListedFrames {
		records, err := s.Store.RunRecords(ctx, slices.Collect(maps.Keys(live)))
		if err != nil {
			return err
		}
		for _, record := range records {
			if figures, known := runs.PlayedSoFar(record); known {
				live[record.Run.ID].FrameMS = figures
				delete(live, record.Run.ID)
			}
		}
	}
	return s.Store.EachTimeline(ctx, slices.Collect(maps.Keys(live)), func(id string, t *analysis.Timeline) { freshen(live[id], t) })
}

// freshen brings a live run's figures up to its stored frames.
func freshen(run *model.Run, t *analysis.Timeline) {
	var played []float32
	for _, span := range t.Spans {
		if span.Phase == telemetry.PhasePlay {
			played = append(played, t.FrameMS[span.From:span.To]...)
		}
	}
	run.FrameMS = analysis.Distribute(played)
	freshenLength(run, t)
}

func freshenLength(run *model.Run, t *analysis.Timeline) {
	if len(t.Frame) == 0 {
		return
	}
	end := max(t.Frame[len(t.Frame)-1]+1, run.Frames+run.MissingFrames)
	run.Frames = uint64(len(t.Frame))
	run.MissingFrames = end - run.Frames
	fromMS, toMS := runs.Extent(t, run.Sampled)
	run.DurationS = (toMS - fromMS) / 1000
}

// WatchedRun is a run as a page that keeps asking for it gets it.
type WatchedRun struct {
	api.RunDetail
	// LatelyMinutes, unless it is 0, says that the summary covers only so many of the run's last minutes.
	LatelyMinutes int
	// Zones are those that the run has played in, in order of first visit.
	Zones []string
}

// WatchRun is Run, at a cost that does not grow as a live run does, unless it is asked for whole.
func (s *Service) WatchRun(ctx context.Context, id string, whole bool) (watched WatchedRun, err error) {
	record, err := s.Store.RunRecord(ctx, id)
	if err != nil {
		return watched, err
	}
	if watched.RunDetail, err = s.describeRun(ctx, record); err != nil {
		return watched, err
	}
	watched.Zones = []string{}
	if !whole && record.Run.State == model.RunLive && record.Run.DurationS > longRunS && record.Run.Frames > 0 {
		err = s.summarizeLately(ctx, record, &watched)
		return watched, err
	}
	err = s.addSummary(ctx, record, &watched.RunDetail)
	for _, zone := range watched.Summary.Zones {
		if zone.Zone != "" {
			watched.Zones = append(watched.Zones, zone.Zone)
		}
	}
	return watched, err
}

func (s *Service) summarizeLately(ctx context.Context, record store.RunRecord, watched *WatchedRun) error {
	frames, err := s.Store.Frames(ctx, record)
	if err != nil || len(frames.Frame) == 0 {
		return err
	}
	t := &frames.Timeline
	freshenLength(&watched.Run, t)
	listed := map[string]bool{"": true}
	for _, span := range t.Spans {
		if span.Phase == telemetry.PhasePlay && !listed[span.Zone] {
			listed[span.Zone], watched.Zones = true, append(watched.Zones, span.Zone)
		}
	}
	from, to := window(t, api.TimelineRequest{FromMS: frameEndMS(t, len(t.Frame)-1) - latelyMS})
	lately := timelineFrom(t, from)
	watched.Summary, watched.LatelyMinutes = analysis.Summarize(lately, runs.SummaryOptions(record.Run.Run, s.Rules)), latelyMS/60_000
	defer runs.SortStats(watched.Summary)
	return frames.EachStatWithin(ctx, matchStats(record.AliasedStats(), []string{"*"}), from, to, func(stat telemetry.Stat) {
		watched.Summary.AddStat(lately, stat)
	})
}

// timelineFrom returns a timeline from an index on, sharing its frames.
func timelineFrom(t *analysis.Timeline, from int) *analysis.Timeline {
	rest := &analysis.Timeline{Frame: t.Frame[from:], TimeMS: t.TimeMS[from:], FrameMS: t.FrameMS[from:], Events: t.Events}
	for _, span := range t.Spans {
		if span.To > from {
			span.From, span.To = max(span.From-from, 0), span.To-from
			rest.Spans = append(rest.Spans, span)
		}
	}
	for len(rest.Events) > 0 && rest.Events[0].Frame < rest.Frame[0] {
		rest.Events = rest.Events[1:]
	}
	return rest
}
