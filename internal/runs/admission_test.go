package runs

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/runs/alias"
	"github.com/telemd/telemd/telemetry"
)

func ofRun(id string) func(*telemetry.Batch) { return func(b *telemetry.Batch) { b.Run.ID = id } }

func withLabels(prefix string, count int) func(*telemetry.Batch) {
	return func(b *telemetry.Batch) {
		b.Run.Labels = map[string]string{}
		for i := range count {
			b.Run.Labels[fmt.Sprint(prefix, i)] = "x"
		}
	}
}

func (r *rig) promise(b *telemetry.Batch) error { return r.opts.Quota.Promise(r.t.Context(), b, r.now) }

func TestWhatWasPromisedIsStoredWhateverOvertakesIt(t *testing.T) {
	r := newRig(t)
	r.opts.Aliases = alias.New(alias.Config{Stats: []alias.StatRule{{From: "C", To: "renamed"}}})
	r.opts.Quota.Aliases = r.opts.Aliases
	r.accept(second(0, 16, withLabels("a", 4096)), second(1, 16, withLabels("b", 4096)), second(2, 16, withLabels("c", 4096)))
	promised := []*telemetry.Batch{
		second(4, 16, withLabels("d", 4096), withStat("a", 1), withStat("b", 1), withStat("C", 1)),
		second(0, 16, ofRun("s")),
	}
	for _, b := range promised {
		r.check(r.promise(b))
	}
	testenv.WantError(t, r.promise(second(5, 16, withLabels("e", 1))), "16385 labels")
	testenv.WantError(t, r.promise(second(0, 16, ofRun("t"))), "2 runs are live")

	// They wait for an hour, behind batches that were published to NATS.
	queued := r.now
	r.pass(time.Hour, 0)
	r.opts.Quota.Kept(queued)
	r.accept(second(3, 16, withLabels("e", 1)))
	r.wantRefused("16385 labels")
	r.accept(second(0, 16, ofRun("s"), func(b *telemetry.Batch) { b.Run.Game = "other" }))
	r.wantRefused("belongs to the game g")
	r.accept(second(0, 16, ofRun("t")))
	r.accept(promised...)
	if len(r.refused) > 0 {
		t.Errorf("refused %q", r.refused)
	}
	r.want(model.RunLive, 240, 60)

	r.opts.Quota.Kept(r.now)
	if q := r.opts.Quota; len(q.promises) > 0 || q.placesHeld != 0 {
		t.Errorf("%d promises and %d places are left", len(q.promises), q.placesHeld)
	}
}

func TestADeletedRunBeginsAgainWithNoLabels(t *testing.T) {
	r := newRig(t)
	for number, prefix := range []string{"a", "b", "c", "d"} {
		r.check(r.promise(second(number, 16, withLabels(prefix, 4096))))
		r.accept(second(number, 16, withLabels(prefix, 4096)))
	}
	r.check(r.execute(t.Context(), command{Op: opDelete, Run: "r"}))
	r.check(r.promise(second(0, 16, withLabels("e", 1))))
}

func TestFinishedRunsWaitForAnalysisAndNoneIsRefused(t *testing.T) {
	r := newRig(t)
	burst := func(prefix string, number int, change ...func(*telemetry.Batch)) {
		var deliveries []Delivery
		for i := range maxWaiting + 1 {
			deliveries = append(deliveries, Delivery{Batch: second(number, 16, append(change, ofRun(fmt.Sprint(prefix, i)))...), Queued: r.now})
		}
		r.check(r.Accept(t.Context(), r.now, deliveries, func(_ *telemetry.Batch, err error) { t.Error(err) }))
	}
	ended, end := context.WithCancel(t.Context())
	end()

	// The limit is two live runs.
	for i := range 3 {
		r.check(r.promise(second(0, 16, last, ofRun(fmt.Sprint("short-", i)))))
	}
	burst("short-", 0, last)
	if err := r.AwaitRoom(ended); !errors.Is(err, context.Canceled) {
		t.Errorf("there is room with %d runs waiting", r.waiting.Load())
	}
	r.analyseSome(t.Context())
	r.check(r.AwaitRoom(ended))
	if len(r.runs) != maxWaiting+1-finalsAtOnce {
		t.Errorf("%d runs are in memory", len(r.runs))
	}
	r.pass(time.Second, 0)

	// Games that end together hold nobody up.
	r.opts.Quota.MaxLiveRuns = 1000
	burst("played-", 0)
	r.now = r.now.Add(time.Minute)
	burst("played-", 1, last)
	r.check(r.AwaitRoom(ended))
}
