package source

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/grafana/panelquery"
)

// notes lists testers' notes, each with the worst frame before it.
func (s *Source) notes(ctx context.Context, r request) (data.Frames, error) {
	notes, err := get[[]api.Marker](ctx, s, "/markers", api.MarkersRequest{RunFilter: r.runFilter()})
	if err != nil {
		return nil, err
	}
	notes = slices.DeleteFunc(notes, func(m api.Marker) bool { return !r.AnyTime && (m.Time.Before(r.from) || m.Time.After(r.to)) })
	if r.Format == panelquery.FormatAnnotations {
		return annotations(s, notes, func(m api.Marker) annotation {
			return annotation{
				from: m.Time, title: m.Label, text: fmt.Sprintf("The worst frame took %.1f ms, %.1f s before; %s.", m.Worst.FrameMS, m.Worst.BeforeS, m.Worst.Summary),
				path: fmt.Sprintf("/runs/%s?frame=%d", m.Run, m.Worst.Frame), tags: []string{"note", m.Device, m.Machine},
			}
		}), nil
	}
	fields := []*data.Field{
		column("time", notes, func(m api.Marker) time.Time { return m.Time }),
		s.linked(column("note", notes, func(m api.Marker) string { return m.Label }),
			"Open the worst frame in telemd", "/runs/${__data.fields.run}?frame=${__data.fields.frame}"),
		column("zone", notes, func(m api.Marker) string { return m.Zone }),
	}
	fields = append(fields, r.figures(number("worst", unitMS, notes, func(m api.Marker) float64 { return m.Worst.FrameMS }))...)
	return r.table(append(fields,
		column("before_it", notes, func(m api.Marker) string { return m.Worst.Summary }),
		column("device", notes, func(m api.Marker) string { return m.Device }),
		s.runLinked(column("run", notes, func(m api.Marker) string { return m.Run })),
		column("frame", notes, func(m api.Marker) string { return strconv.FormatUint(m.Worst.Frame, 10) }),
	)), nil
}
