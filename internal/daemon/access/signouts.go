package access

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"sync"
	"sync/atomic"
	"time"

	"github.com/telemd/telemd/internal/lib/wait"
)

// SignOutStore keeps the hashes of ended sessions, for every daemon of a cluster, for longer than SessionLife.
type SignOutStore interface {
	PutSignOut(ctx context.Context, hash string) error
	SignOuts(ctx context.Context) ([]string, error)
}

// SignOuts knows which sessions have been ended. It keeps a copy of the stored
// list, so that people who are signed in can see the status while the store is down.
type SignOuts struct {
	Store SignOutStore

	// ended and unsaved are sets of hashes.
	ended, unsaved sync.Map
	storeFailing   atomic.Bool
}

const (
	syncEvery   = time.Second
	syncTimeout = 3 * time.Second
)

// hashOf is what is stored of a session, since users' SQL can read the table.
func hashOf(session string) string {
	sum := sha256.Sum256([]byte(session))
	return hex.EncodeToString(sum[:])
}

// Add ends a session. After an error it is ended on this daemon alone, until Follow can store it.
func (s *SignOuts) Add(ctx context.Context, session string) error {
	s.ended.Store(hashOf(session), true)
	s.unsaved.Store(hashOf(session), true)
	return s.sync(ctx)
}

// Has reports whether a session has been ended, on any daemon, up to this moment.
func (s *SignOuts) Has(ctx context.Context, session string) bool {
	if !s.storeFailing.Load() {
		// If this fails, the copy must do.
		_ = s.sync(ctx)
	}
	return s.Had(session)
}

// Had is Has as of a second ago, and costs no query.
func (s *SignOuts) Had(session string) bool {
	_, ended := s.ended.Load(hashOf(session))
	return ended
}

// Follow keeps the copy and the store in step until ctx is done.
func (s *SignOuts) Follow(ctx context.Context) {
	for wait.For(ctx, syncEvery) == nil {
		// The status reports a store that is down.
		_ = s.sync(ctx)
	}
}

func (s *SignOuts) sync(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	err := s.save(ctx)
	if err == nil {
		err = s.Load(ctx)
	}
	s.storeFailing.Store(err != nil)
	return err
}

func (s *SignOuts) save(ctx context.Context) error {
	for hash := range s.unsaved.Range {
		if err := s.Store.PutSignOut(ctx, hash.(string)); err != nil {
			return err
		}
		s.unsaved.Delete(hash)
	}
	return nil
}

// Load reads the stored list. A daemon must not serve before it has.
func (s *SignOuts) Load(ctx context.Context) error {
	hashes, err := s.Store.SignOuts(ctx)
	for _, hash := range hashes {
		s.ended.Store(hash, true)
	}
	return err
}
