package ingest

import (
	"context"
	"sync"
	"time"
)

// burstLinger is how long after the last wait for analysis a burst counts as over.
const burstLinger = 10 * time.Second

// burst is a time in which finished runs come faster than they are analysed.
type burst struct {
	mu sync.Mutex
	// until is zero while there is none.
	until time.Time
}

// awaitRoom leaves batches in the queue until analysis has caught up.
func (s *service) awaitRoom(ctx context.Context) error {
	if s.OnBurst != nil && s.Manager.Crowded() {
		s.burst.mu.Lock()
		if s.burst.until.IsZero() {
			s.OnBurst(true)
		}
		s.burst.until = time.Now().Add(burstLinger)
		s.burst.mu.Unlock()
	}
	return s.Manager.AwaitRoom(ctx)
}

func (s *service) endBurst(now time.Time) {
	s.burst.mu.Lock()
	defer s.burst.mu.Unlock()
	if !s.burst.until.IsZero() && now.After(s.burst.until) {
		s.burst.until = time.Time{}
		s.OnBurst(false)
	}
}
