package source

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func (s *Source) runs(ctx context.Context, r request) (data.Frames, error) {
	runs, err := get[[]model.Run](ctx, s, "/runs", r.runFilter())
	if err != nil {
		return nil, err
	}
	self := func(run model.Run) model.Run { return run }
	return r.table(slices.Concat(
		runColumns(s, runs, self),
		[]*data.Field{
			column("state", runs, func(run model.Run) string { return run.State }),
			column("started", runs, func(run model.Run) time.Time { return run.Started }),
			column("ended", runs, reached),
		},
		r.figures(slices.Concat(
			[]*data.Field{
				number("frames", unitCount, runs, func(run model.Run) float64 { return float64(run.Frames) }),
				limited(number("missing_frames", unitCount, runs, func(run model.Run) float64 { return float64(run.MissingFrames) }), 0),
			},
			distributionColumns(unitMS, runs, func(run model.Run) analysis.Distribution { return run.FrameMS }),
			[]*data.Field{
				number("budget", unitMS, runs, func(run model.Run) float64 { return run.BudgetMS }),
				shareOfBudget(runs, func(run model.Run) (float64, float64) { return reduce(run.FrameMS, "p95"), run.BudgetMS }),
				limited(number("findings", unitCount, runs, func(run model.Run) float64 { return float64(run.Findings) }), 0),
			},
		)...),
	), runKeys()...), nil
}

// reached is the wall-clock time of a run's end, or of as far as it has come.
func reached(run model.Run) time.Time { return model.WallTime(run.Started, 1000*run.DurationS) }

func (s *Source) live(ctx context.Context, r request) (data.Frames, error) {
	f := r.Filter
	now, err := get[api.Live](ctx, s, "/live", api.LiveRequest{
		ID: f["run"], Game: f["game"], Build: f["build"], Device: f["device"], Match: f["match"], Traits: r.traits(), Limit: r.Limit,
	})
	if err != nil {
		return nil, err
	}
	games := now.Games
	// A loading screen is no performance problem, and must not fire an alert.
	inPlay := func(g api.LiveGame, value float64) float64 {
		if g.Phase != telemetry.PhasePlay {
			return math.NaN()
		}
		return value
	}
	return r.table(slices.Concat(
		runColumns(s, games, func(g api.LiveGame) model.Run { return g.Run }),
		[]*data.Field{
			column("machine", games, func(g api.LiveGame) string { return g.Run.Machine }),
			column("zone", games, func(g api.LiveGame) string { return g.Zone }),
			column("phase", games, func(g api.LiveGame) string { return g.Phase }),
		},
		r.figures(
			number("fps", unitFPS, games, func(g api.LiveGame) float64 { return inPlay(g, g.FPS) }),
			number("p95", unitMS, games, func(g api.LiveGame) float64 { return inPlay(g, g.P95MS) }),
			shareOfBudget(games, func(g api.LiveGame) (float64, float64) { return inPlay(g, g.P95MS), g.Run.BudgetMS }),
			limited(number("findings", unitCount, games, func(g api.LiveGame) float64 { return float64(len(g.Findings)) }), 0),
		),
	), runKeys()...), nil
}

// runColumns says which run each row belongs to.
func runColumns[Row any](s *Source, rows []Row, run func(Row) model.Run) []*data.Field {
	return []*data.Field{
		s.runLinked(column("run", rows, func(row Row) string { return run(row).ID })),
		column("game", rows, func(row Row) string { return run(row).Game }),
		column("build", rows, func(row Row) string { return run(row).Build }),
		column("device", rows, func(row Row) string { return run(row).Device }),
		column("scenario", rows, func(row Row) string { return run(row).Scenario }),
		column("config", rows, func(row Row) string { return run(row).Config }),
	}
}

func runKeys(more ...string) []string {
	return append([]string{"run", "game", "build", "device"}, more...)
}

func distributionColumns[Row any](unit string, rows []Row, get func(Row) analysis.Distribution) (fields []*data.Field) {
	for _, name := range []string{"mean", "p50", "p95", "p99", "max"} {
		fields = append(fields, number(name, unit, rows, func(row Row) float64 { return reduce(get(row), name) }))
	}
	return fields
}

// reduce picks a figure by name. With no values it is NaN, since absent is never 0.
func reduce(d analysis.Distribution, figure string) float64 {
	if d.Count == 0 {
		return math.NaN()
	}
	return map[string]float64{"mean": d.Mean, "p50": d.P50, "p95": d.P95, "p99": d.P99, "max": d.Max}[figure]
}
