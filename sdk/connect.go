package sdk

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"strings"
	"time"

	"github.com/telemd/telemd/sdk/internal/batcher"
	"github.com/telemd/telemd/sdk/internal/handoff"
	"github.com/telemd/telemd/sdk/internal/runqueue"
	"github.com/telemd/telemd/sdk/internal/scopes"
	"github.com/telemd/telemd/sdk/internal/sender"
	"github.com/telemd/telemd/telemetry"
)

const (
	defaultBufferBytes = 32 << 20
	// Waking a goroutine takes a lock, so frames are polled for instead.
	pollEvery = 10 * time.Millisecond
	// stalledAfter is when the frames before a hang are sent without waiting for more.
	stalledAfter = 2 * time.Second
)

// Options say where Connect sends a run.
type Options struct {
	// Run needs only its Game. ID defaults to a random one, and Started to now.
	Run telemetry.Run
	// URL is the daemon's (http:// or https://) or its NATS server's (nats:// or tls://).
	URL   string
	Token string
	// TLS is needed only for a private authority or a client certificate.
	TLS *tls.Config
	// BufferBytes bounds the batches kept while the daemon is away, 32 MiB by
	// default. Beyond it the oldest are dropped.
	BufferBytes int
	// OnError hears why sending fails, on a goroutine of the Recorder's.
	OnError func(error)
}

// Connect returns a Recorder for a game: nothing but registering a stat or a
// thread, and closing, ever waits, locks or allocates. The daemon need not be up.
// Batches are sent in the background until acknowledged, and Close waits for that
// for as long as its context allows.
//
// On Linux it also sends sched/run_queue, the ms that the game's thread waited
// for a CPU, while the goroutine stays on one thread, which runtime.LockOSThread
// ensures. Registering that stat turns this off, whether or not it is ever set.
//
// When TELEMD_RUN_ID is set, as in an experiment, it and TELEMD_SERVER,
// TELEMD_TOKEN, TELEMD_GAME, TELEMD_BUILD, TELEMD_CONFIG and TELEMD_KIND beat opts.
func Connect(opts Options) (*Recorder, error) {
	opts = opts.withExperiment()
	run := complete(opts.Run)
	run.ID = cmp.Or(run.ID, "r-"+strings.ToLower(rand.Text()[:16]))
	if run.Started.IsZero() {
		run.Started = time.Now()
	}
	if opts.BufferBytes < 0 {
		return nil, fmt.Errorf("BufferBytes is %d; give a size, or 0 for the default", opts.BufferBytes)
	}
	transport, err := sender.Target{URL: opts.URL, Token: opts.Token, TLS: opts.TLS, Subject: run.Subject()}.Transport()
	if err != nil {
		return nil, err
	}
	r := boundedRecorder(run.ID)
	if opts.OnError == nil {
		opts.OnError = func(error) {}
	}
	deliveries := sender.New(sender.Options{
		Transport: transport, BufferBytes: cmp.Or(opts.BufferBytes, defaultBufferBytes), Dropped: r.drop, Failed: opts.OnError,
	})
	batches, err := batcher.New(run, deliveries.Enqueue)
	if err != nil {
		return nil, err
	}
	batches.AddRunQueue(&r.runQueue)
	ctx, cancel := context.WithCancelCause(context.Background())
	b := &background{
		frames: handoff.New(), batches: scopes.NewFilter(&r.scopes, batches, r.drop), runQueue: &r.runQueue, dropped: r.drop,
		end: make(chan runEnd, 1), cancel: cancel, delivered: make(chan error, 1),
	}
	go b.cut()
	go func() { b.delivered <- deliveries.Run(ctx) }()
	r.out = b
	return r, nil
}

func boundedRecorder(id string) *Recorder {
	r := newRecorder(id)
	r.bounded = true
	r.frame = batcher.Frame{
		Events: make([]batcher.Event, 0, handoff.MaxEvents), Attrs: make([]string, 0, handoff.MaxAttrs),
		Scopes: make([]telemetry.Scope, 0, handoff.MaxScopes),
	}
	return r
}

// background cuts batches on one goroutine and sends them on another, so that
// a slow network never keeps frames from being collected.
type background struct {
	frames    *handoff.Queue
	batches   *scopes.Filter
	runQueue  *runqueue.Meter
	dropped   func(frames uint64)
	end       chan runEnd
	cancel    context.CancelCauseFunc
	delivered chan error
}

type runEnd struct {
	frames uint64
	ms     float64
}

func (b *background) add(f *batcher.Frame) error {
	b.runQueue.EndFrame(f.StartMS + float64(f.MS))
	if !b.frames.Push(f) {
		b.dropped(1)
	}
	return nil
}

func (b *background) finish(ctx context.Context, frames uint64, ms float64) error {
	defer b.cancel(nil)
	defer context.AfterFunc(ctx, func() { b.cancel(context.Cause(ctx)) })()
	b.end <- runEnd{frames, ms}
	if err := <-b.delivered; err != nil {
		return fmt.Errorf("part of the run was not delivered: %w", err)
	}
	return nil
}

// cut ignores the Batcher's errors, as the Sender has counted their frames.
func (b *background) cut() {
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	var frame batcher.Frame
	lastFrame := time.Now()
	for {
		select {
		case now := <-ticker.C:
			if b.collect(&frame) {
				lastFrame = now
			} else if now.Sub(lastFrame) > stalledAfter {
				_ = b.batches.Flush()
			}
		case end := <-b.end:
			b.collect(&frame)
			_ = b.batches.Finish(end.frames, end.ms)
			return
		}
	}
}

func (b *background) collect(frame *batcher.Frame) (found bool) {
	b.batches.Gather(func() {
		for b.frames.Pop(frame) {
			found = true
			frame.WaitedMS = b.runQueue.Wait(frame.StartMS, frame.MS)
			_ = b.batches.Add(frame)
		}
	})
	return found
}
