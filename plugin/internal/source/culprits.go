package source

import (
	"context"
	"strconv"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
)

func (s *Source) readCulprits(ctx context.Context, r request) ([]api.Culprit, error) {
	return get[[]api.Culprit](ctx, s, "/culprits", api.CulpritsRequest{RunFilter: r.runFilter(), Zone: r.Filter["zone"], Name: r.Filter["culprit"]})
}

// culpritFrames lists each culprit's worst frame, to choose from for a flame graph.
func (s *Source) culpritFrames(ctx context.Context, r request) ([]string, error) {
	found, err := s.readCulprits(ctx, r)
	return lists.Map(found, worstFrame), err
}

func worstFrame(c api.Culprit) string { return strconv.FormatUint(c.WorstFrame, 10) }

// culprits lists the scopes that caused hitches, the costliest first.
func (s *Source) culprits(ctx context.Context, r request) (data.Frames, error) {
	found, err := s.readCulprits(ctx, r)
	if err != nil {
		return nil, err
	}
	fields := []*data.Field{
		s.linked(column("culprit", found, func(c api.Culprit) string { return c.Name }),
			"Open its worst frame in telemd", "/runs/${__data.fields.run}?frame=${__data.fields.frame}"),
	}
	fields = append(fields, r.figures(
		number("hitches", unitCount, found, func(c api.Culprit) float64 { return float64(c.Hitches) }),
		number("runs", unitCount, found, func(c api.Culprit) float64 { return float64(c.Runs) }),
		number("total", unitMS, found, func(c api.Culprit) float64 { return c.TotalMS }),
		number("worst", unitMS, found, func(c api.Culprit) float64 { return c.WorstMS }),
	)...)
	return r.table(append(fields,
		column("since", found, func(c api.Culprit) string { return c.FirstBuild }),
		column("last_seen", found, func(c api.Culprit) time.Time { return c.LastSeen }),
		column("category", found, func(c api.Culprit) string { return c.Category }),
		column("thread", found, func(c api.Culprit) string { return c.Thread }),
		column("path", found, func(c api.Culprit) string { return c.Path }),
		column("subject", found, func(c api.Culprit) string { return c.Subject }),
		column("game", found, func(c api.Culprit) string { return c.Game }),
		s.runLinked(column("run", found, func(c api.Culprit) string { return c.WorstRun })),
		column("frame", found, worstFrame),
	), "game", "culprit"), nil
}
