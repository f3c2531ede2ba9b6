package bench

import (
	"context"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

type recorder struct{ analysis.Recording }

func (r *recorder) Send(b *telemetry.Batch) error {
	r.Append(b)
	return nil
}

// Record records one simulated run.
func Record(ctx context.Context, opts sim.Options) (*analysis.Recording, error) {
	var r recorder
	return &r.Recording, sim.Run(ctx, opts, &r)
}

// Measure plays a game and summarizes it, with no daemon.
func Measure(ctx context.Context, game sim.Options) (api.RunSummary, error) {
	r, err := Record(ctx, game)
	if err != nil {
		return api.RunSummary{}, err
	}
	summary := r.Summarize(analysis.SummaryOptions{TargetFPS: func(string) float64 { return r.Run.TargetFPS }})
	whole, _ := summary.Zone("")
	last := len(r.Frame) - 1
	return api.RunSummary{Summary: summary, Run: model.Run{
		Run: r.Run, State: model.RunEnded, Frames: uint64(len(r.Frame)), DurationS: (r.TimeMS[last] + float64(r.FrameMS[last])) / 1000,
		FrameMS: whole.FrameMS, BudgetMS: 1000 / r.Run.TargetFPS, Warnings: []string{},
	}}, nil
}
