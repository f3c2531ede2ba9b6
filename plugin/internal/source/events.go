package source

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/grafana/panelquery"
	"github.com/telemd/telemd/internal/model"
)

// eventRuns bounds the runs whose events are read, as each takes a call.
const eventRuns = 20

type eventRow struct {
	run  string
	time time.Time
	api.Event
}

func (s *Source) events(ctx context.Context, r request) (data.Frames, error) {
	rows, err := s.eventRows(ctx, r)
	if err != nil {
		return nil, err
	}
	if r.Format == panelquery.FormatAnnotations {
		return annotations(s, rows, func(e eventRow) annotation {
			return annotation{
				from: e.time, title: join(": ", e.Kind, e.Name), text: e.details(),
				path: fmt.Sprintf("/runs/%s?frame=%d", e.run, e.Frame), tags: []string{e.Kind},
			}
		}), nil
	}
	return r.table([]*data.Field{
		column("time", rows, func(e eventRow) time.Time { return e.time }),
		column("event", rows, func(e eventRow) string { return e.Kind }),
		column("name", rows, func(e eventRow) string { return e.Name }),
		// A browser would round a large number.
		column("entity", rows, func(e eventRow) string { return strings.TrimPrefix(strconv.FormatUint(e.Entity, 10), "0") }),
		column("details", rows, eventRow.details),
		s.linked(column("frame", rows, func(e eventRow) string { return strconv.FormatUint(e.Frame, 10) }),
			"Open the frame in telemd", "/runs/${__data.fields.run}?frame=${__value.raw}"),
		column("run", rows, func(e eventRow) string { return e.run }),
	}), nil
}

// eventRows reads each run's events in order, from the start of the time range.
func (s *Source) eventRows(ctx context.Context, r request) (rows []eventRow, err error) {
	filter := r.runFilter()
	filter.Limit = eventRuns
	runs, err := get[[]model.Run](ctx, s, "/runs", filter)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if len(rows) >= r.Limit {
			break
		}
		first, err := s.frameAt(ctx, run, r.from)
		if err != nil {
			return nil, err
		}
		events, err := get[[]api.Event](ctx, s, "/runs/"+run.ID+"/events", model.EventFilter{
			Kind: r.Filter["event"], FromFrame: first, Limit: r.Limit - len(rows),
		})
		if err != nil {
			return nil, err
		}
		for _, event := range events {
			if at := model.WallTime(run.Started, event.TimeMS); r.AnyTime || !at.Before(r.from) && !at.After(r.to) {
				rows = append(rows, eventRow{run.ID, at, event})
			}
		}
	}
	return rows, nil
}

// frameAt finds the frame under way at a moment, as events are selected by frame.
func (s *Source) frameAt(ctx context.Context, run model.Run, at time.Time) (uint64, error) {
	if !at.After(run.Started) {
		return 0, nil
	}
	ms := 1000 * at.Sub(run.Started).Seconds()
	timeline, err := get[api.Timeline](ctx, s, "/runs/"+run.ID+"/timeline", api.TimelineRequest{FromMS: ms, ToMS: ms, Points: 1})
	switch {
	case len(timeline.Frame) > 0:
		return timeline.Frame[0], err
	case len(timeline.Gaps) > 0:
		return timeline.Gaps[0].FirstFrame, err
	}
	return 0, err
}

func (e eventRow) details() string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(e.Attrs)) {
		pairs = append(pairs, key+"="+e.Attrs[key])
	}
	return strings.Join(pairs, " ")
}
