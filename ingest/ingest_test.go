package ingest_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/ingest"
	"github.com/telemd/telemd/internal/bus"
	"github.com/telemd/telemd/internal/daemon/services"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/runs"
	"github.com/telemd/telemd/internal/runs/alias"
	"github.com/telemd/telemd/internal/runs/intake"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/internal/store/storetest"
	"github.com/telemd/telemd/telemetry"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// fixture is a queue and a database, which any number of ingests may work on.
type fixture struct {
	t       *testing.T
	nats    string
	dsn     string
	sender  *bus.Bus
	store   *store.Store
	timeout time.Duration
	bursts  atomic.Int64
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, nats: testenv.NATS(t), dsn: testenv.ClickHouse(t), timeout: time.Hour}
	f.sender, f.store = f.connect(), storetest.OpenAt(t, f.dsn)
	return f
}

func (f *fixture) connect() *bus.Bus {
	queue, err := bus.Open(f.t.Context(), bus.Options{URL: f.nats})
	testenv.Check(f.t, err)
	f.t.Cleanup(queue.Close)
	return queue
}

// start runs an ingest until stop is called, or the test ends.
func (f *fixture) start() (parts services.Ingest, stop func()) {
	log, quota := slog.New(slog.DiscardHandler), &runs.Quota{Store: f.store, MaxLiveRuns: 1000, MaxStatNames: 1000}
	parts = services.Ingest{
		Bus: f.connect(), Store: f.store, Quota: quota, Stored: new(services.Totals), Log: log, Name: "test",
		Refusals: &intake.Refusals{Store: f.store, Log: log}, OnBurst: func(bool) { f.bursts.Add(1) },
		Manager: runs.NewManager(runs.Options{
			Store: f.store, Rules: new(rules.Config), Aliases: alias.New(alias.Config{}), Quota: quota, Log: log, Timeout: f.timeout, Now: time.Now,
		}),
	}
	ctx, cancel := context.WithCancel(f.t.Context())
	var running sync.WaitGroup
	running.Go(func() { ingest.Run(ctx, parts) })
	stop = func() { cancel(); running.Wait() }
	f.t.Cleanup(stop)
	return parts, stop
}

func body(t *testing.T, game, id string, first uint64, last bool) []byte {
	b := telemetry.Batch{Run: telemetry.Run{ID: id, Game: game}, FirstFrame: first, StartMS: 16 * float64(first), FrameMS: []float32{16, 16}, Last: last}
	content, err := b.Marshal()
	testenv.Check(t, err)
	return content
}

// send queues two frames of a run.
func (f *fixture) send(id string, first uint64, last bool) {
	testenv.Check(f.t, f.sender.Publish(f.t.Context(), "telemd.v1.keep."+id, body(f.t, "keep", id, first, last)))
}

func (f *fixture) queued() uint64 {
	queue, err := f.sender.Queue(f.t.Context())
	testenv.Check(f.t, err)
	return queue.Batches
}

func (f *fixture) waitDrained() {
	f.t.Helper()
	testenv.Eventually(f.t, "the queue to drain", func() bool { return f.queued() == 0 })
}

func (f *fixture) waitFor(query, want string) {
	f.t.Helper()
	conn := testenv.Connect(f.t, f.dsn)
	testenv.Eventually(f.t, query+" to give "+want, func() bool {
		var got string
		testenv.Check(f.t, conn.QueryRow(f.t.Context(), "SELECT toString(any(concatWithSeparator(' ', *))) FROM ("+query+")").Scan(&got))
		return got == want
	})
}

func TestABacklogIsStoredOnceAndCounted(t *testing.T) {
	f := newFixture(t)
	const runCount = 64 // Enough to reach every partition.
	for i := range runCount {
		id := fmt.Sprint("r", i)
		f.send(id, 2, true)
		f.send(id, 0, false)
		f.send(id, 0, false)
	}
	parts, _ := f.start()
	f.waitDrained()
	f.waitFor("SELECT countIf(state = 'ended' AND frames = 4) FROM runs", fmt.Sprint(runCount))
	f.waitFor("SELECT count() FROM frames", fmt.Sprint(4*runCount))
	f.waitFor("SELECT sum(frames) FROM ingest", fmt.Sprint(6*runCount))
	if batches, frames := parts.Stored.Batches.Load(), parts.Stored.Frames.Load(); batches != 3*runCount || frames != 6*runCount {
		t.Errorf("counted %d batches and %d frames", batches, frames)
	}
}

func TestMoreFinishedRunsThanCanBeLiveWaitInTheQueue(t *testing.T) {
	f := newFixture(t)
	const runCount = 1200
	for i := range runCount {
		f.send(fmt.Sprint("r", i), 0, true)
	}
	parts, _ := f.start()
	f.waitFor("SELECT countIf(state = 'ended' AND frames = 2) FROM runs", fmt.Sprint(runCount))
	if refused := parts.Refusals.Total(); refused > 0 || f.bursts.Load() == 0 {
		t.Errorf("%d batches were refused, and ingest told of %d bursts", refused, f.bursts.Load())
	}
}

func TestRefusedBatchesLeaveTheQueueWithAReason(t *testing.T) {
	f := newFixture(t)
	f.send("r", 0, false)
	reasons := map[string]string{}
	refused := func(subject string, content []byte, reason string) {
		testenv.Check(t, f.sender.Publish(t.Context(), subject, content))
		reasons[subject] = reason
	}
	refused("telemd.v1.keep.r", []byte(`{"run":`), "JSON")
	refused("telemd.v1.keep.r.1", body(t, "keep", "r", 2, false), "neither may hold a dot")
	refused("telemd.v1.keep.s", body(t, "keep", "r", 2, false), "publish it to telemd.v1.keep.r")
	refused("telemd.v1.other.r", body(t, "other", "r", 2, false), "belongs to the game keep")
	f.send("r", 2, true)

	parts, _ := f.start()
	f.waitDrained()
	f.waitFor("SELECT state, frames FROM runs", "ended 4")
	total, saved, err := f.store.Refusals(t.Context(), 10)
	if err != nil || total != 4 || parts.Stored.Batches.Load() != 2 {
		t.Fatalf("%d refused and %d stored (error %v)", total, parts.Stored.Batches.Load(), err)
	}
	for _, refusal := range saved {
		if want := reasons[refusal.Subject]; want == "" || !strings.Contains(refusal.Reason, want) {
			t.Errorf("%s was refused with %q, want %q", refusal.Subject, refusal.Reason, want)
		}
	}
}

func TestABatchStaysQueuedUntilItIsStored(t *testing.T) {
	f := newFixture(t)
	conn := testenv.Connect(t, f.dsn)
	parts, stop := f.start()
	f.send("r", 0, false)
	f.waitDrained()

	testenv.Check(t, conn.Exec(t.Context(), "RENAME TABLE batch_rows TO away"))
	f.send("r", 2, true)
	testenv.Eventually(t, "the insert to fail", func() bool { return parts.Manager.Trouble() != nil })
	stop()
	if left := f.queued(); left != 1 {
		t.Fatalf("%d batches are queued, want 1", left)
	}

	testenv.Check(t, conn.Exec(t.Context(), "RENAME TABLE away TO batch_rows"))
	f.start()
	f.waitFor("SELECT state, frames, missing_frames FROM runs", "ended 4 0")
}

func TestTwoIngestsShareTheRunsAndOneTakesOver(t *testing.T) {
	f := newFixture(t)
	first, stopFirst := f.start()
	second, _ := f.start()
	const runCount = 16
	next := uint64(0)
	round := func(last bool) {
		for i := range runCount {
			f.send(fmt.Sprint("r", i), next, last)
		}
		next += 2
	}
	testenv.Eventually(t, "both to store batches", func() bool {
		round(false)
		f.waitDrained()
		return first.Stored.Batches.Load() > 0 && second.Stored.Batches.Load() > 0
	})
	round(false)
	stopFirst()
	round(true)
	f.waitFor(fmt.Sprintf("SELECT countIf(state = 'ended' AND frames = %d) FROM runs", next), fmt.Sprint(runCount))
	f.waitFor("SELECT count() FROM frames", fmt.Sprint(next*runCount))
}

func TestASilentRunIsLostAndLateDataRevivesIt(t *testing.T) {
	f := newFixture(t)
	f.timeout = time.Second
	f.start()
	f.send("r", 0, false)
	f.waitFor("SELECT state FROM runs", model.RunLost)
	f.send("r", 2, true)
	f.waitFor("SELECT state, frames FROM runs", "ended 4")
}
