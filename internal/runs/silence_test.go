package runs

import (
	"testing"
	"time"

	"github.com/telemd/telemd/internal/model"
)

func (r *rig) wantSilent(want bool) {
	r.t.Helper()
	record, err := r.store.RunRecord(r.t.Context(), "r")
	r.check(err)
	if since := record.Run.SilentSince; since.IsZero() == want {
		r.t.Fatalf("silent since %v, want silent: %v", since, want)
	}
}

func TestASilenceShowsLongBeforeTheRunIsLost(t *testing.T) {
	r := newRig(t)
	r.accept(second(0, 16))
	r.pass(time.Hour, 2*time.Second) // An hour of backlog is not silence.
	r.wantSilent(false)
	r.pass(time.Second, time.Second)
	r.wantSilent(true)

	r.accept(second(1, 16))
	r.wantSilent(false)
	r.pass(3*time.Second, 3*time.Second)
	r.wantSilent(true)
	r.pass(time.Minute, time.Minute)
	r.want(model.RunLost, 120, 0)
	r.wantSilent(false)
}

func TestAGameThatAlwaysSendsSlowlyIsNotSilent(t *testing.T) {
	r := newRig(t)
	for batch := range 3 {
		r.accept(second(batch, 16))
		r.pass(10*time.Second, 10*time.Second)
	}
	r.wantSilent(false)
	r.pass(2*time.Second, 2*time.Second)
	r.wantSilent(true)
}
