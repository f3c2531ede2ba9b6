package store

import (
	"testing"
	"time"

	"github.com/telemd/telemd/internal/model"
)

func TestRefusalsAndRatesAddUp(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	// These tables drop rows after a month by the server's clock.
	now := time.Now().UTC().Truncate(time.Second)
	before := now.Add(-time.Minute)
	check(t, f.PutRefusals(ctx, []model.Refusal{
		{Time: before, Subject: "a", Reason: "torn", Count: 2}, {Time: now, Subject: "a", Reason: "torn", Count: 3}, {Time: before, Subject: "b", Reason: "big", Count: 1},
	}))
	total, newest, err := f.Refusals(ctx, 1)
	check(t, err)
	same(t, "total", total, 6)
	same(t, "newest", newest, []model.Refusal{{Time: now, Subject: "a", Reason: "torn", Count: 5}})

	for _, sample := range []IngestSample{{Daemon: "a", Time: before, Batches: 900}, {Daemon: "a", Time: now, Batches: 10}, {Daemon: "b", Time: now, Batches: 30}} {
		sample.Length, sample.Frames = 10*time.Second, 60*sample.Batches
		check(t, f.PutIngestSample(ctx, sample))
	}
	batches, frames, err := f.IngestRates(ctx, before)
	check(t, err)
	same(t, "rates", []float64{batches, frames}, []float64{4, 240})
}
