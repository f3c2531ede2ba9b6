package capture

import (
	"testing"

	"github.com/telemd/telemd/internal/dev/batchtest"
	"github.com/telemd/telemd/telemetry"
)

func TestTheCutterSendsEveryFieldOfItsPendingBatch(t *testing.T) {
	var got *telemetry.Batch
	want := batchtest.Full(t)
	c := cutter{run: want.Run, pending: batchtest.Full(t), source: new(rows), send: func(b *telemetry.Batch) error {
		got = b
		return nil
	}}
	for _, stat := range want.Stats {
		c.source.stats, c.columns = append(c.source.stats, stat.Info()), append(c.columns, stat.Values)
	}
	c.pending.Stats = nil
	if err := c.sendPending(); err != nil {
		t.Fatal(err)
	}
	delete(got.Run.Labels, labelDigest)
	batchtest.WantEqual(t, got, want)
}
