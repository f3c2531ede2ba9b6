package source

import (
	"context"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

func (s *Source) status(ctx context.Context, r request) (data.Frames, error) {
	status, err := get[api.Status](ctx, s, "/status", nil)
	if err != nil {
		return nil, err
	}
	figure := func(name, unit string, value float64) *data.Field {
		return number(name, unit, []float64{value}, func(v float64) float64 { return v })
	}
	return r.table(append([]*data.Field{
		s.linked(data.NewField("version", nil, []string{status.Version}).SetConfig(&data.FieldConfig{}), "Open telemd's status page", "/status"),
		data.NewField("started", nil, []time.Time{status.Started}),
		data.NewField("trouble", nil, []string{strings.Join(status.Problems, "; ")}),
	}, r.figures(
		limited(figure("problems", unitCount, float64(len(status.Problems))), 0),
		figure("live_runs", unitCount, float64(status.LiveRuns)),
		figure("runs", unitCount, float64(status.Runs)),
		figure("frames_per_second", unitCount, status.FramesPerSecond),
		figure("batches_per_second", unitCount, status.BatchesPerSecond),
		figure("queue_batches", unitCount, float64(status.Queue.Batches)),
		figure("queue_used", unitPercent, 100*float64(status.Queue.Bytes)/float64(max(status.Queue.MaxBytes, 0))),
		figure("lag", unitSeconds, status.Queue.LagSeconds),
		figure("refused", unitCount, float64(status.RefusedTotal)),
		figure("disk_used", unitBytes, float64(status.Disk.UsedBytes)),
		figure("disk_free", unitBytes, float64(status.Disk.FreeBytes)),
	)...)), nil
}

func (s *Source) refusals(ctx context.Context, r request) (data.Frames, error) {
	status, err := get[api.Status](ctx, s, "/status", nil)
	if err != nil {
		return nil, err
	}
	rows := status.Refused
	return r.table([]*data.Field{
		column("time", rows, func(x model.Refusal) time.Time { return x.Time }),
		column("subject", rows, func(x model.Refusal) string { return x.Subject }),
		column("sender", rows, func(x model.Refusal) string { return x.Sender }),
		column("reason", rows, func(x model.Refusal) string { return x.Reason }),
		number("batches", unitCount, rows, func(x model.Refusal) float64 { return float64(x.Count) }),
	}), nil
}
