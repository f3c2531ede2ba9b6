package intake_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/bus"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/runs"
	"github.com/telemd/telemd/internal/runs/intake"
	"github.com/telemd/telemd/internal/store/storetest"
	"github.com/telemd/telemd/telemetry"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// fixture is an intake whose queue nothing reads, with room for two runs and two stat names.
type fixture struct {
	*intake.Intake
	hurry chan struct{}
	t     *testing.T
}

func newFixture(t *testing.T, opts bus.Options) fixture {
	t.Helper()
	opts.Dir = t.TempDir()
	queue, err := bus.Open(t.Context(), opts)
	testenv.Check(t, err)
	t.Cleanup(queue.Close)
	db, hurry := storetest.Open(t), make(chan struct{}, 1)
	return fixture{t: t, hurry: hurry, Intake: &intake.Intake{
		Bus: queue, Store: db, Hurry: hurry, Quota: &runs.Quota{Store: db, MaxLiveRuns: 2, MaxStatNames: 2},
		Refusals: &intake.Refusals{Store: db, Log: slog.New(slog.DiscardHandler)},
	}}
}

func batch(game, id string, stats ...string) *telemetry.Batch {
	b := &telemetry.Batch{Run: telemetry.Run{ID: id, Game: game}, FrameMS: []float32{16}}
	for _, name := range stats {
		b.Stats = append(b.Stats, telemetry.Stat{Name: name, Values: []float32{1}})
	}
	return b
}

func (f fixture) send(b *telemetry.Batch) error { return f.Send(f.t.Context(), b) }

func (f fixture) wantRefusal(err error, status int, reason string) {
	f.t.Helper()
	if refusal, ok := api.AsError(err); !ok || refusal.Status != status || !strings.Contains(refusal.Message, reason) {
		f.t.Errorf("error = %v, want %d %q", err, status, reason)
	}
}

func (f fixture) wantQueued(batches uint64) {
	f.t.Helper()
	if queue, err := f.Bus.Queue(f.t.Context()); err != nil || queue.Batches != batches {
		f.t.Errorf("%d batches are queued (error %v), want %d", queue.Batches, err, batches)
	}
}

func (f fixture) next(runID string) bus.Message {
	f.t.Helper()
	reader, err := f.Bus.Reader(f.t.Context(), bus.PartitionOf(runID))
	testenv.Check(f.t, err)
	msg, err := reader.Wait(f.t.Context())
	testenv.Check(f.t, err)
	return msg
}

func TestABodyIsQueuedAsItCame(t *testing.T) {
	f := newFixture(t, bus.Options{})
	const body = `{"run": {"id": "r", "game": "keep"}, "first_frame": 60, "frame_ms": [16, 17], "from_the_future": 1}`
	accepted, err := f.Submit(t.Context(), "", []byte(body))
	if err != nil || accepted != (api.Accepted{Run: "r", FirstFrame: 60, Frames: 2}) {
		t.Fatalf("got %+v, %v", accepted, err)
	}
	if msg := f.next("r"); msg.Subject != "telemd.v1.keep.r" || string(msg.Body) != body {
		t.Errorf("queued %s on %s", msg.Body, msg.Subject)
	}
}

func TestWhatTheOwnerWouldRefuseIsNotQueued(t *testing.T) {
	f := newFixture(t, bus.Options{})
	testenv.Check(t, f.send(batch("keep", "first", "a", "b")))
	_, err := f.Submit(t.Context(), "", []byte(`{"run":`))
	f.wantRefusal(err, http.StatusBadRequest, "JSON")
	f.wantRefusal(f.send(batch("keep", "a.b")), http.StatusBadRequest, "id")
	f.wantRefusal(f.send(batch("other", "first")), http.StatusConflict, "belongs to the game keep")
	f.wantRefusal(f.send(batch("keep", "first", "c")), http.StatusUnprocessableEntity, "limits.stat_names")
	testenv.Check(t, f.send(batch("keep", "second", "A", "B")))
	f.wantRefusal(f.send(batch("keep", "third")), http.StatusTooManyRequests, "limits.live_runs")
	testenv.Check(t, f.send(batch("keep", "first")))
	f.wantQueued(3)

	testenv.Check(t, f.Refusals.Save(t.Context(), time.Now()))
	total, saved, err := f.Store.Refusals(t.Context(), 10)
	if text := fmt.Sprint(saved); err != nil || total != 4 || !strings.Contains(text, "(HTTP)") || !strings.Contains(text, "telemd.v1.keep.third") {
		t.Errorf("saved %d refusals (error %v): %s", total, err, text)
	}
}

func TestLabelsAddUpOverARunsBatches(t *testing.T) {
	f := newFixture(t, bus.Options{})
	labelled := func(frame uint64, prefix string, labels int) *telemetry.Batch {
		b := batch("keep", "r")
		b.FirstFrame, b.Run.Labels = frame, map[string]string{}
		for i := range labels {
			b.Run.Labels[fmt.Sprint(prefix, i)] = "x"
		}
		return b
	}
	for frame, prefix := range []string{"a", "b", "c", "d"} {
		testenv.Check(t, f.send(labelled(uint64(frame), prefix, 4096)))
	}
	f.wantRefusal(f.send(labelled(4, "e", 1)), http.StatusUnprocessableEntity, "16385 labels and settings")
	testenv.Check(t, f.send(labelled(4, "a", 4096)))
	// Nothing is stored yet, but what is queued will be.
	f.wantRefusal(f.send(labelled(0, "e", 1)), http.StatusUnprocessableEntity, "16385 labels and settings")
	f.wantQueued(5)
}

func TestBatchesAreQueuedWhileClickHouseIsDown(t *testing.T) {
	f, server := newFixture(t, bus.Options{}), testenv.Engine(t)
	f.Store = storetest.OpenAt(t, server.DSN())
	f.Quota.Store = f.Store
	testenv.Check(t, server.Stop())
	testenv.Check(t, f.send(batch("keep", "r")))
	f.wantQueued(1)
}

func TestAQueueThatCannotTakeABatchSaysToTryAgain(t *testing.T) {
	server := testenv.StartNATS(t)
	f := newFixture(t, bus.Options{URL: server.URL(), MaxBytes: 4096})
	b := batch("keep", "r")
	b.FrameMS = make([]float32, 600)
	testenv.Check(t, f.send(b))
	f.wantRefusal(f.send(b), http.StatusServiceUnavailable, "the queue is full")
	f.wantQueued(1)

	server.Stop()
	testenv.Eventually(t, "the connection to drop", func() bool { return !f.Bus.Conn().IsConnected() })
	f.wantRefusal(f.send(b), http.StatusServiceUnavailable, "send it again")
	f.wantRefusal(f.Flush(t.Context()), http.StatusServiceUnavailable, "not draining")
	if f.Refusals.Total() != 0 {
		t.Error("a batch that will be sent again was counted as refused")
	}
}

func TestFlushWaitsOnlyForWhatCameBeforeIt(t *testing.T) {
	f := newFixture(t, bus.Options{})
	testenv.Check(t, f.Flush(t.Context()))
	testenv.Check(t, f.send(batch("keep", "r")))
	flushed := make(chan error, 1)
	go func() { flushed <- f.Flush(t.Context()) }()
	select {
	case err := <-flushed:
		t.Fatalf("returned %v with a batch in the queue", err)
	case <-f.hurry:
	}
	testenv.Check(t, f.send(batch("keep", "r")))
	testenv.Check(t, f.Bus.Ack(t.Context(), []bus.Message{f.next("r")}))
	testenv.Check(t, <-flushed)
	f.wantQueued(1)
}

func TestAFloodOfRefusalsIsBoundedAndCountedWhole(t *testing.T) {
	f := newFixture(t, bus.Options{})
	f.Refusals.Add("long", errors.New("x"+strings.Repeat("é", 5000)))
	for i := range 999 {
		f.Refusals.Add(fmt.Sprint("subject ", i), errors.New("bad"))
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := f.Refusals.Save(ended, time.Now()); err == nil {
		t.Fatal("a cancelled save succeeded")
	}
	for range 2 {
		testenv.Check(t, f.Refusals.Save(t.Context(), time.Now()))
	}
	total, saved, err := f.Store.Refusals(t.Context(), 1000)
	if err != nil || total != 1000 || f.Refusals.Total() != 1000 || len(saved) > 101 {
		t.Errorf("saved %d refusals in %d rows (error %v), and counted %d", total, len(saved), err, f.Refusals.Total())
	}
	for _, row := range saved {
		if len(row.Reason) > 1000 || !utf8.ValidString(row.Reason) {
			t.Errorf("a reason of %d bytes was saved", len(row.Reason))
		}
	}
}
