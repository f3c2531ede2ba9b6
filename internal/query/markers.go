package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

const (
	// markedMS allows for a tester to notice, and to find the key.
	markedMS = 10_000

	defaultMarkers, mostMarkers = 100, 10_000
	// mostExplained bounds the frames whose stats one request reads.
	mostExplained = 100
)

// Markers lists testers' notes, each with the worst frame before it. Where a limit cuts a run short, its notes are kept first.
func (s *Service) Markers(ctx context.Context, request api.MarkersRequest) ([]api.Marker, error) {
	skip, limit := min(request.Offset, mostMarkers), limitOr(request.Limit, defaultMarkers, mostMarkers)
	request.Limit = skip + limit
	runs, err := s.Store.MarkedRuns(ctx, request.RunFilter, request.All)
	if err != nil {
		return nil, err
	}
	markers, explain := []api.Marker{}, mostExplained
	for _, run := range runs {
		if len(markers) == limit {
			break
		}
		events, err := s.Store.Markers(ctx, run, request.All, skip+limit-len(markers))
		if err != nil {
			return nil, err
		}
		skipped := min(skip, len(events))
		events, skip = events[skipped:], skip-skipped
		slices.SortStableFunc(events, func(a, b telemetry.Event) int { return cmp.Compare(a.Frame, b.Frame) })
		placed, err := s.placeMarkers(ctx, run, events, &explain)
		if err != nil {
			return nil, err
		}
		markers = append(markers, placed...)
	}
	return markers, nil
}

// placeMarkers finds the causes of as many worst frames as explain allows, and counts it down.
func (s *Service) placeMarkers(ctx context.Context, id string, events []telemetry.Event, explain *int) (markers []api.Marker, err error) {
	if len(events) == 0 {
		return nil, nil
	}
	record, err := s.Store.RunRecord(ctx, id)
	if err != nil {
		return nil, err
	}
	frames, err := s.Store.Frames(ctx, record)
	if err != nil {
		return nil, err
	}
	run := record.Run
	for _, event := range events {
		index, held := frames.Index(event.Frame)
		if !held {
			continue
		}
		m := api.Marker{
			Run: id, Game: run.Game, Build: run.Build, Device: run.Device, Machine: run.Machine, Name: event.Name, Frame: event.Frame,
			TimeMS: frames.TimeMS[index], Time: model.WallTime(run.Started, frames.TimeMS[index]), Zone: frames.SpanAt(index).Zone,
			Worst: worstBefore(&frames.Timeline, index, run.BudgetMS),
		}
		m.Note, m.Noted = event.Attrs["note"]
		m.Label = cmp.Or(m.Name, m.Note, telemetry.EventMarker)
		if m.Name != "" && m.Note != "" {
			m.Label += ": " + m.Note
		}
		if m.Noted && m.Worst.OverBudget > 0 && *explain > 0 {
			*explain--
			if err := addCauses(ctx, &m.Worst, record, frames); err != nil {
				return nil, err
			}
		}
		markers = append(markers, m)
	}
	return markers, nil
}

// worstBefore looks back from a marker's frame or, if that is in a menu, where a note may take long to type, from the menu's opening.
func worstBefore(t *analysis.Timeline, marker int, budgetMS float64) api.MarkedFrame {
	last := marker
	for span := t.SpanAt(last); span.Phase == telemetry.PhaseMenu && span.From > 0; span = t.SpanAt(last) {
		last = span.From - 1
	}
	from := sort.Search(last, func(i int) bool { return frameEndMS(t, i) > t.TimeMS[last]-markedMS })
	worst, _ := model.SlowestFrame(t, from, last+1)
	span := t.SpanAt(worst)
	w := api.MarkedFrame{
		Frame: t.Frame[worst], TimeMS: t.TimeMS[worst], FrameMS: float64(t.FrameMS[worst]), BudgetMS: budgetMS, Zone: span.Zone, Phase: span.Phase,
		BeforeS: max(t.TimeMS[marker]-frameEndMS(t, worst), 0) / 1000, Causes: []analysis.Cause{},
	}
	for i := from; i <= last; {
		each := t.SpanAt(i)
		for ; i < min(each.To, last+1); i++ {
			if each.Phase == span.Phase {
				w.Frames++
				if float64(t.FrameMS[i]) > budgetMS*(1+analysis.BudgetMargin) {
					w.OverBudget++
				}
			}
		}
	}
	switch {
	case span.Phase != telemetry.PhasePlay:
		w.Summary = "no play, only " + span.Phase
	case w.OverBudget == 0:
		w.Summary = "every frame kept the budget"
	default:
		w.Summary = fmt.Sprintf("%d of %s over budget", w.OverBudget, plaintext.Counted(w.Frames, "frame"))
	}
	return w
}

// addCauses gives a frame those that the inspector shows for it.
func addCauses(ctx context.Context, w *api.MarkedFrame, record store.RunRecord, frames *store.Frames) error {
	index, _ := frames.Index(w.Frame)
	frame, normal := placeAgainstNormal(record, &frames.Timeline, index)
	if err := explainFrame(ctx, &frame, record, frames, index, normal); err != nil {
		return err
	}
	for _, cause := range frame.Causes {
		if cause.MS > 0 {
			w.Causes = append(w.Causes, cause)
		}
	}
	if len(w.Causes) > 0 && w.Causes[0].MS >= frame.UnexplainedMS/2 {
		w.Summary += fmt.Sprintf("; %s +%.1f ms", api.CauseLabel(w.Causes[0]), w.Causes[0].MS)
	}
	return nil
}
