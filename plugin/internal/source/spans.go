package source

import (
	"cmp"
	"context"
	"hash/crc32"
	"slices"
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
	config := &data.FieldConfig{Mappings: data.ValueMappings{stateColours(runs)}}
	for _, run := range runs {
		if len(run.Timeline.Spans) > 0 {
			frames = append(frames, lane(run, config))
		}
	}
	return frames, nil
}

// stateColours gives each zone a colour and each phase a grey, as Grafana's palettes colour a whole lane alike.
// A zone's colour follows from its name, and so outlasts a refresh, unless another zone has taken it.
func stateColours(runs []api.RunTimeline) data.ValueMapper {
	colours := data.ValueMapper{
		telemetry.PhaseLoading: {Color: "#5f6470"}, telemetry.PhaseWarmup: {Color: "#8e939e"}, telemetry.PhaseMenu: {Color: "#c0c3ca"},
	}
	var spans []api.Span
	for _, run := range runs {
		spans = append(spans, run.Timeline.Spans...)
	}
	var free []string
	for _, state := range unique(spans, stateOf) {
		if _, phase := colours[state]; phase {
			continue
		}
		if !slices.ContainsFunc(free, func(colour string) bool { return colour != "" }) {
			// Red is left to findings.
			free = []string{"green", "blue", "yellow", "purple", "orange", "#2bb5b0", "#f08fc0", "#a5754a", "super-light-blue", "dark-green"}
		}
		at := int(crc32.ChecksumIEEE([]byte(state)) % uint32(len(free)))
		for free[at] == "" {
			at = (at + 1) % len(free)
		}
		colours[state], free[at] = data.ValueMappingResult{Color: free[at]}, ""
	}
	return colours
}

func stateOf(span api.Span) string {
	if span.Phase == telemetry.PhasePlay {
		return cmp.Or(span.Zone, span.Phase)
	}
	return span.Phase
}

func lane(run api.RunTimeline, config *data.FieldConfig) *data.Frame {
	frame := data.NewFrame("", data.NewField("time", nil, []time.Time{}), data.NewField(runName(run.Run), nil, []*string{}).SetConfig(config))
	spans := run.Timeline.Spans
	for i, span := range spans {
		frame.AppendRow(model.WallTime(run.Timeline.Started, span.StartMS), new(stateOf(span)))
		// A state lasts until the next row, so a gap or the run's end needs a null.
		if i == len(spans)-1 || spans[i+1].FirstFrame != span.LastFrame+1 {
			frame.AppendRow(model.WallTime(run.Timeline.Started, span.EndMS), (*string)(nil))
		}
	}
	return frame
}
