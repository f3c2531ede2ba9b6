package source

import (
	"context"
	"strconv"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/internal/api"
)

// heatMap gives the centre of each visited cell. Grafana's own heat map needs
// a full grid, and a level is mostly empty, so this suits an XY chart.
func (s *Source) heatMap(ctx context.Context, r request) (data.Frames, error) {
	stat, err := only("stat", r.Stats)
	if err != nil {
		return nil, err
	}
	heat, err := get[api.HeatMap](ctx, s, "/heatmap", api.HeatMapRequest{RunFilter: r.runFilter(), Stat: stat, Reduce: r.Reduce})
	if err != nil {
		return nil, err
	}
	cells := heat.Cells
	frame := data.NewFrame(heat.Stat,
		number("x", unitCount, cells, func(c api.HeatCell) float64 { return c.X + heat.CellSize/2 }),
		s.linked(number("y", unitCount, cells, func(c api.HeatCell) float64 { return c.Y + heat.CellSize/2 }),
			"Open the worst frame here in telemd", "/runs/${__data.fields.run}?frame=${__data.fields.frame}"),
		number("value", grafanaUnit(heat.Unit), cells, func(c api.HeatCell) float64 { return c.Value }),
		column("zone", cells, func(c api.HeatCell) string { return c.Zone }),
		column("run", cells, func(c api.HeatCell) string { return c.Run }),
		column("frame", cells, func(c api.HeatCell) string { return strconv.FormatUint(c.Frame, 10) }),
	)
	// The XY chart has no text of its own for this, and draws bare axes.
	if len(cells) == 0 {
		frame.AppendNotices(data.Notice{Severity: data.NoticeSeverityInfo, Text: "No play frame of these runs has both this stat and a position."})
	}
	return data.Frames{frame}, nil
}
