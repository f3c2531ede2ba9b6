package demo

import (
	"testing"

	"github.com/telemd/telemd/internal/dev/batchtest"
	"github.com/telemd/telemd/telemetry"
)

type lastBatch struct{ batch *telemetry.Batch }

func (s *lastBatch) Send(b *telemetry.Batch) error {
	s.batch = b
	return nil
}

func TestJoiningBatchesKeepsEveryField(t *testing.T) {
	var got lastBatch
	if err := (&bulkSink{next: &got}).Send(batchtest.Full(t)); err != nil {
		t.Fatal(err)
	}
	batchtest.WantEqual(t, got.batch, batchtest.Full(t))
}
