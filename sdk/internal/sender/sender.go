// Package sender delivers batches in order from a bounded buffer, trying each
// until it is acknowledged.
package sender

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/telemd/telemd/telemetry"
)

const (
	attemptTimeout = 10 * time.Second
	firstPause     = 50 * time.Millisecond
	longestPause   = 3 * time.Second
)

// Options configure a Sender.
type Options struct {
	Transport Transport
	// BufferBytes bounds the batches that wait behind the one being tried.
	BufferBytes int
	// Dropped is told of the frames of each batch that is given up.
	Dropped func(frames uint64)
	// Failed is told of a failure when it differs from the one before.
	Failed func(error)
}

// Sender is fed by one goroutine, and Run by another.
type Sender struct {
	Options
	wake chan struct{}

	mu      sync.Mutex // guards the rest
	waiting []encoded
	bytes   int
	ended   bool
}

type encoded struct {
	body   []byte
	frames uint64
}

// New returns a Sender that delivers nothing until it is Run.
func New(opts Options) *Sender { return &Sender{Options: opts, wake: make(chan struct{}, 1)} }

// Enqueue never waits. A full buffer gives up its oldest batches, since the
// newest show what is happening now, and the very last ends the run.
func (s *Sender) Enqueue(batch *telemetry.Batch) error {
	body, err := batch.Marshal()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = batch.Last
	select {
	case s.wake <- struct{}{}:
	default:
	}
	if err != nil {
		s.Dropped(uint64(len(batch.FrameMS)))
		return err
	}
	for len(s.waiting) > 0 && s.bytes+len(body) > s.BufferBytes {
		s.Dropped(s.shift().frames)
	}
	s.waiting = append(s.waiting, encoded{body, uint64(len(batch.FrameMS))})
	s.bytes += len(body)
	return nil
}

func (s *Sender) shift() encoded {
	first := s.waiting[0]
	s.waiting[0], s.waiting = encoded{}, s.waiting[1:]
	s.bytes -= len(first.body)
	return first
}

// Run delivers until the run's last batch is settled. Once ctx ends, it counts
// what is left as dropped. The error is why the first batch was given up.
func (s *Sender) Run(ctx context.Context) error {
	defer s.Transport.Close()
	var first error
	for batch, more := s.next(); more; batch, more = s.next() {
		if err := s.deliver(ctx, batch.body); err != nil {
			s.Dropped(batch.frames)
			first = cmp.Or(first, err)
		}
	}
	return first
}

func (s *Sender) next() (encoded, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.waiting) == 0 {
		if s.ended {
			return encoded{}, false
		}
		s.mu.Unlock()
		<-s.wake
		s.mu.Lock()
	}
	return s.shift(), true
}

func (s *Sender) deliver(ctx context.Context, body []byte) error {
	var failure error
	for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := s.Transport.Deliver(attempt, body)
		cancel()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			break
		}
		if failure == nil || failure.Error() != err.Error() {
			s.Failed(err)
		}
		failure = err
		// A token will not be fixed while the game is exiting.
		if errors.Is(err, ErrRefused) || errors.Is(err, ErrDenied) && s.isEnded() {
			return err
		}
		// Jitter keeps a room of testers from all coming back in the same instant.
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
		case <-ctx.Done():
		}
	}
	if failure == nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("%w, after: %w", context.Cause(ctx), failure)
}

func (s *Sender) isEnded() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ended
}
