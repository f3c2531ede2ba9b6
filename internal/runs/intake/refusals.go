package intake

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
)

// Refusals records the batches that were not stored and the tokens that were turned away, and why.
type Refusals struct {
	Store *store.Store
	Log   *slog.Logger

	total   atomic.Uint64
	mu      sync.Mutex
	pending map[refusalKey]uint64
}

type refusalKey struct{ subject, sender, reason string }

// maxPending bounds what a flood of bad batches can cost between two saves.
const maxPending = 100

// maxText is the most bytes that are kept of a subject, a sender or a reason.
const maxText = 1000

// Sender is what is known of where a batch came from. NATS tells no address.
type Sender struct{ Address, Machine string }

func (s Sender) String() string {
	if s.Address != "" && s.Machine != "" {
		return s.Machine + " at " + s.Address
	}
	return s.Machine + s.Address
}

// Add counts one refused batch whose sender is not known.
func (r *Refusals) Add(subject string, reason error) { r.AddFrom(Sender{}, subject, reason) }

// AddFrom counts one refused batch.
func (r *Refusals) AddFrom(from Sender, subject string, reason error) {
	r.total.Add(1)
	r.add(refusalKey{subject: text.Clip(subject, maxText), sender: text.Clip(from.String(), maxText), reason: text.Clip(reason.Error(), maxText)}, 1)
}

// The subjects of refusals that have none of their own.
const (
	OverHTTP = "(HTTP)"
	OverNATS = "(NATS)"
)

// AddToken counts a caller that was turned away for its token. Anyone can
// cause that, so the reason must hold nothing that the caller chose.
func (r *Refusals) AddToken(address, subject, reason string) {
	r.add(refusalKey{subject: subject, sender: address, reason: reason}, 1)
}

func (r *Refusals) add(key refusalKey, count uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pending == nil {
		r.pending = map[refusalKey]uint64{}
	}
	if r.pending[key] == 0 && len(r.pending) >= maxPending {
		key = refusalKey{subject: "(others)", reason: "too many different refusals at once to list each"}
	}
	r.pending[key] += count
}

// Total counts the batches refused since this daemon started.
func (r *Refusals) Total() uint64 { return r.total.Load() }

// Save logs and stores what was added since the last time. What cannot be stored is kept for the next.
func (r *Refusals) Save(ctx context.Context, now time.Time) error {
	r.mu.Lock()
	pending := r.pending
	r.pending = nil
	r.mu.Unlock()

	var rows []model.Refusal
	for key, count := range pending {
		rows = append(rows, model.Refusal{Time: now, Subject: key.subject, Sender: key.sender, Reason: key.reason, Count: count})
	}
	if err := r.Store.PutRefusals(ctx, rows); err != nil {
		for key, count := range pending {
			r.add(key, count)
		}
		return err
	}
	for _, row := range rows {
		r.Log.Warn("refused", "subject", row.Subject, "sender", row.Sender, "reason", row.Reason, "count", row.Count)
	}
	return nil
}
