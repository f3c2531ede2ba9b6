package bus_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/bus"
	"github.com/telemd/telemd/internal/dev/testenv"
)

const shortLease = 2 * time.Second

// leaderSlot is the slot, after the partitions and the strays, that records the leader.
const leaderSlot = bus.Strays + 1

// ownership records who works on what, and fails the test if two ever share a slot.
type ownership struct {
	t      *testing.T
	mu     sync.Mutex
	owners [leaderSlot + 1]string
}

func (s *ownership) own(ctx context.Context, slot int, name string) {
	s.mu.Lock()
	if other := s.owners[slot]; other != "" {
		s.t.Errorf("%s took slot %d from %s", name, slot, other)
	}
	s.owners[slot] = name
	s.mu.Unlock()
	<-ctx.Done()
	s.mu.Lock()
	s.owners[slot] = ""
	s.mu.Unlock()
}

// join starts a daemon, and returns its bus and a way to stop it cleanly.
func (s *ownership) join(name string, opts bus.Options) (*bus.Bus, func()) {
	b, _ := open(s.t, opts)
	ctx, cancel := context.WithCancel(s.t.Context())
	var work sync.WaitGroup
	work.Go(func() { b.OwnPartitions(ctx, func(ctx context.Context, partition int) { s.own(ctx, partition, name) }) })
	work.Go(func() { b.Lead(ctx, func(ctx context.Context) { s.own(ctx, leaderSlot, name) }) })
	leave := func() { cancel(); work.Wait() }
	s.t.Cleanup(leave)
	return b, leave
}

func (s *ownership) wantEvenAmong(names ...string) {
	s.t.Helper()
	testenv.Eventually(s.t, fmt.Sprint("an even share among ", names), func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		counts := make([]int, len(names))
		for slot, owner := range s.owners {
			i := slices.Index(names, owner)
			if i < 0 {
				return false
			}
			if slot < bus.Partitions {
				counts[i]++
			}
		}
		return slices.Max(counts)-slices.Min(counts) <= 1
	})
}

func TestLoneDaemonWaitsForNoLease(t *testing.T) {
	// With so long a lease, anything that waited for a heartbeat or an expiry would time out.
	opts := bus.Options{Dir: t.TempDir(), LeaseTTL: 24 * time.Hour}
	crashed, closeBus := open(t, opts)
	_ = crashed.Exclusive(t.Context(), "leader", func(context.Context) error {
		closeBus()
		return nil
	})
	s := &ownership{t: t}
	s.join("a", opts)
	s.wantEvenAmong("a")
}

func TestDaemonsJoinLeaveAndDie(t *testing.T) {
	t.Parallel()
	opts := bus.Options{URL: testenv.NATS(t), LeaseTTL: shortLease}
	s := &ownership{t: t}
	a, _ := s.join("a", opts)
	s.wantEvenAmong("a")
	_, leaveB := s.join("b", opts)
	s.join("c", opts)
	s.wantEvenAmong("a", "b", "c")
	leaveB()
	s.wantEvenAmong("a", "c")

	// Cut off without a word of it, a must stop by its own clock before c starts.
	a.Conn().Close()
	s.wantEvenAmong("c")
}

func TestWorkResumesOnAServerThatCameBackEmpty(t *testing.T) {
	t.Parallel()
	server := testenv.StartNATS(t)
	s := &ownership{t: t}
	s.join("a", bus.Options{URL: server.URL(), LeaseTTL: shortLease})
	s.wantEvenAmong("a")
	server.Stop()
	testenv.Eventually(t, "work to stop", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.owners == [len(s.owners)]string{}
	})
	server.StartEmpty()
	s.wantEvenAmong("a")
}

func TestClusterOutlivesTheServerInUse(t *testing.T) {
	t.Parallel()
	servers := testenv.NATSCluster(t, 3)
	s := &ownership{t: t}
	a, _ := s.join("a", bus.Options{URL: servers[0].URL(), LeaseTTL: 2 * shortLease})
	s.join("b", bus.Options{URL: servers[1].URL(), LeaseTTL: 2 * shortLease})
	s.wantEvenAmong("a", "b")
	publish(t, a, "telemd.v1.keep.r", "before")

	servers[0].Stop()
	testenv.Eventually(t, "a publish through another server", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		return a.Publish(ctx, "telemd.v1.keep.other", nil) == nil
	})
	s.wantEvenAmong("a", "b")
	testenv.Eventually(t, "the first batch", func() bool {
		reader, err := a.Reader(t.Context(), bus.PartitionOf("r"))
		if err != nil {
			return false
		}
		msg, err := reader.Wait(t.Context())
		return err == nil && string(msg.Body) == "before"
	})
}

func TestWorkThatReturnsIsStartedAgain(t *testing.T) {
	b, _ := open(t, bus.Options{LeaseTTL: shortLease})
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	var starts atomic.Int32
	b.Lead(ctx, func(context.Context) {
		if starts.Add(1) == 3 {
			cancel()
		}
	})
	if starts.Load() != 3 {
		t.Errorf("started %d times, want 3", starts.Load())
	}
	failure := errors.New("failure")
	if err := b.Exclusive(t.Context(), "once", func(context.Context) error { return failure }); !errors.Is(err, failure) {
		t.Errorf("Exclusive = %v, want the work's error", err)
	}
}
