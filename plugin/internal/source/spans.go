package source

import (
	"cmp"
	"context"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// spans gives a lane for each run: its zone in play, and otherwise its phase.
func (s *Source) spans(ctx context.Context, r request) (data.Frames, error) {
	runs, err := get[[]api.RunTimeline](ctx, s, "/timelines", api.TimelinesRequest{RunFilter: r.runFilter(), Points: 2})
	if err != nil {
		return nil, err
	}
	var frames data.Frames
	for _, run := range runs {
		if len(run.Timeline.Spans) > 0 {
			frames = append(frames, lane(run))
		}
	}
	return frames, nil
}

func lane(run api.RunTimeline) *data.Frame {
	frame := data.NewFrame("", data.NewField("time", nil, []time.Time{}), data.NewField(runName(run.Run), nil, []*string{}))
	spans := run.Timeline.Spans
	for i, span := range spans {
		state := span.Phase
		if state == telemetry.PhasePlay {
			state = cmp.Or(span.Zone, state)
		}
		frame.AppendRow(model.WallTime(run.Timeline.Started, span.StartMS), &state)
		// A state lasts until the next row, so a gap or the run's end needs a null.
		if i == len(spans)-1 || spans[i+1].FirstFrame != span.LastFrame+1 {
			frame.AppendRow(model.WallTime(run.Timeline.Started, span.EndMS), (*string)(nil))
		}
	}
	return frame
}
