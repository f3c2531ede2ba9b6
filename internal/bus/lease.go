package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/telemd/telemd/internal/lib/wait"
)

const (
	leaseBucket     = "telemd-leases"
	leaseStream     = "KV_" + leaseBucket
	defaultLeaseTTL = 10 * time.Second
)

// ErrLeaseLost is the cause when work is cancelled because another daemon may soon take it.
var ErrLeaseLost = errors.New("the lease could not be renewed")

var errNotOurs = errors.New("the lease is not this daemon's")

// heartbeat is how often leases are renewed, and sought.
func (b *Bus) heartbeat() time.Duration { return b.opts.LeaseTTL / 10 }

// safeFor is how long after a renewal was sent work may go on. The rest of the TTL is its time to stop.
func (b *Bus) safeFor() time.Duration { return b.opts.LeaseTTL * 7 / 10 }

// Lead runs work whenever this daemon is the leader, until ctx
// ends. Work's context ends before the lease can pass to another daemon.
func (b *Bus) Lead(ctx context.Context, work func(context.Context)) { b.hold(ctx, "leader", work) }

func (b *Bus) hold(ctx context.Context, name string, work func(context.Context)) {
	for {
		_ = b.Exclusive(ctx, name, func(ctx context.Context) error {
			work(ctx)
			return nil
		})
		if wait.For(ctx, b.heartbeat()) != nil {
			return
		}
	}
}

// Exclusive waits for the named lease, and runs work once while holding it.
// It keeps other daemons out, not other goroutines of this one.
func (b *Bus) Exclusive(ctx context.Context, name string, work func(context.Context) error) error {
	for ctx.Err() == nil {
		epoch, asked := b.currentEpoch(), time.Now()
		held := lease{bus: b, key: "lease." + name}
		if held.acquire(ctx) == nil {
			return held.run(ctx, epoch, asked, work)
		}
		_ = wait.For(ctx, b.heartbeat()/2)
	}
	return ctx.Err()
}

// lease is a key that names its holder, and expires unless it is written again.
type lease struct {
	bus      *Bus
	key      string
	revision uint64
}

func (l *lease) acquire(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 3*l.bus.heartbeat())
	defer cancel()
	entry, err := l.bus.leases.Get(ctx, l.key)
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound):
		l.revision, err = l.bus.leases.Create(ctx, l.key, []byte(l.bus.id))
		return err
	case err != nil:
		return err
	}
	return l.resume(ctx, entry)
}

// resume carries on from a write of ours whose reply never came.
func (l *lease) resume(ctx context.Context, entry jetstream.KeyValueEntry) error {
	if string(entry.Value()) != l.bus.id {
		return errNotOurs
	}
	return l.write(ctx, entry.Revision())
}

func (l *lease) write(ctx context.Context, last uint64) error {
	revision, err := l.bus.leases.Update(ctx, l.key, []byte(l.bus.id), last)
	if err == nil {
		l.revision = revision
	}
	return err
}

func (l *lease) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*l.bus.heartbeat())
	defer cancel()
	err := l.write(ctx, l.revision)
	if !hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence) {
		return err
	}
	entry, err := l.bus.leases.Get(ctx, l.key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return errNotOurs
	} else if err != nil {
		return err
	}
	return l.resume(ctx, entry)
}

func (l *lease) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*l.bus.heartbeat())
	defer cancel()
	_ = l.bus.leases.Delete(ctx, l.key, jetstream.LastRevision(l.revision)) // Failing that, it expires.
}

// run renews the lease until work has returned, so that work which is winding down still has it.
func (l *lease) run(ctx, epoch context.Context, acquired time.Time, work func(context.Context) error) error {
	workCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(epoch, func() { cancel(ErrLeaseLost) })()
	expiry := time.AfterFunc(l.bus.safeFor()-time.Since(acquired), func() { cancel(ErrLeaseLost) })
	defer expiry.Stop()

	done := make(chan error, 1)
	go func() { done <- work(workCtx) }()
	ctx = context.WithoutCancel(ctx)
	tick := time.NewTicker(2 * l.bus.heartbeat())
	defer tick.Stop()
	for {
		select {
		case err := <-done:
			if errors.Is(context.Cause(workCtx), ErrLeaseLost) {
				l.bus.opts.Log.Warn("gave up a lease that could not be renewed", "lease", l.key)
			}
			l.release(ctx)
			return err
		case <-tick.C:
			asked := time.Now()
			if err := l.renew(ctx); err == nil {
				expiry.Reset(l.bus.safeFor() - time.Since(asked))
			} else if errors.Is(err, errNotOurs) {
				cancel(ErrLeaseLost)
			}
		}
	}
}
