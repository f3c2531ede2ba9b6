package failuretest

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

const (
	games, framesPerBatch, statsPerBatch = 24, 60, 8
	hitchFrame                           = 90
)

// load is games that send as real ones do: each batch again and again, until
// it is acknowledged. Every stat's value is its frame's number.
type load struct {
	t               *testing.T
	acked, refused  atomic.Int64
	ending          atomic.Bool
	playing         sync.WaitGroup
	framesOfEachRun [games]uint64
}

func startLoad(t *testing.T, natsURL string) *load {
	l := &load{t: t}
	conn := must(nats.Connect(natsURL, nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond), nats.ReconnectBufSize(-1)))
	stream := must(jetstream.New(conn))
	for game := range games {
		l.playing.Go(func() { l.play(stream, game) })
	}
	t.Cleanup(func() { l.playing.Wait(); conn.Close() })
	l.flows()
	return l
}

func runID(game int) string { return fmt.Sprintf("game-%02d", game) }

func (l *load) play(stream jetstream.JetStream, game int) {
	const pace = 100 * time.Millisecond
	for last := false; !last && l.t.Context().Err() == nil; time.Sleep(pace) {
		first := l.framesOfEachRun[game]
		last = l.ending.Load() && first > hitchFrame
		b := &telemetry.Batch{Run: telemetry.Run{ID: runID(game), Game: "keep"}, FirstFrame: first, Last: last}
		var numbers []float32
		for frame := first; frame < first+framesPerBatch; frame++ {
			ms := float32(16)
			if frame == hitchFrame {
				ms = 100
			}
			b.FrameMS, numbers = append(b.FrameMS, ms), append(numbers, float32(frame))
		}
		for i := range statsPerBatch {
			b.Stats = append(b.Stats, telemetry.Stat{Name: fmt.Sprint("s", i), Values: numbers})
		}
		for l.t.Context().Err() == nil {
			ctx, cancel := context.WithTimeout(l.t.Context(), 2*time.Second)
			_, err := stream.Publish(ctx, b.Run.Subject(), must(b.Marshal()))
			if cancel(); err == nil {
				break
			}
			l.refused.Add(1)
			time.Sleep(pace)
		}
		l.framesOfEachRun[game] += framesPerBatch
		l.acked.Add(1)
	}
}

// flows waits until more batches have been acknowledged.
func (l *load) flows() { l.t.Helper(); l.waitFor("batches to be acknowledged", &l.acked, 3*games) }

// isRefused waits until sending fails.
func (l *load) isRefused() { l.t.Helper(); l.waitFor("batches to be refused", &l.refused, games) }

func (l *load) waitFor(what string, count *atomic.Int64, more int64) {
	l.t.Helper()
	enough := count.Load() + more
	testenv.Eventually(l.t, what, func() bool { return count.Load() >= enough })
}

// wantAllStoredOnce ends the games, and counts their frames, values and findings.
func (l *load) wantAllStoredOnce(d *daemon) {
	l.t.Helper()
	l.ending.Store(true)
	var ended atomic.Bool
	go func() { l.playing.Wait(); ended.Store(true) }()
	testenv.Eventually(l.t, "the last batches to be acknowledged", ended.Load)

	ctx, cancel := context.WithTimeout(l.t.Context(), testenv.Patience)
	defer cancel()
	var ids []string
	var frames, stats, summaries, findings [][]any
	for game, n := range l.framesOfEachRun {
		id := runID(game)
		ids, findings = append(ids, id), append(findings, []any{id, "hitch", "closed", hitchFrame})
		frames, summaries = append(frames, []any{id, n, n}), append(summaries, []any{id, n, n})
		stats = append(stats, []any{id, statsPerBatch * n, statsPerBatch * n * (n - 1) / 2})
	}
	runs, err := d.WaitFinal(ctx, ids...)
	if err != nil {
		l.t.Fatal(err)
	}
	for game, run := range runs {
		if run.State != model.RunEnded || run.Frames != l.framesOfEachRun[game] || run.MissingFrames != 0 || len(run.Warnings) > 0 {
			l.t.Errorf("%d frames were acknowledged, and the run is %+v", l.framesOfEachRun[game], run)
		}
	}
	for query, want := range map[string][][]any{
		"SELECT run_id, count(), uniqExact(frame) FROM frames GROUP BY 1 ORDER BY 1":                  frames,
		"SELECT run_id, count(), toUInt64(sum(value)) FROM stats GROUP BY 1 ORDER BY 1":               stats,
		"SELECT run_id, min(count), max(count) FROM summaries GROUP BY 1 ORDER BY 1":                  summaries,
		"SELECT run_id, rule, state, first_frame FROM findings WHERE state != 'withdrawn' ORDER BY 1": findings,
	} {
		if got, err := d.SQL(ctx, query); err != nil || fmt.Sprint(got.Rows) != fmt.Sprint(want) {
			l.t.Errorf("%s: %v\n got %v\nwant %v", query, err, got.Rows, want)
		}
	}
	l.t.Logf("%d batches acknowledged, after %d refusals", l.acked.Load(), l.refused.Load())
}
