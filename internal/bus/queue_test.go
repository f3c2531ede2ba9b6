package bus_test

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/telemd/telemd/internal/bus"
	"github.com/telemd/telemd/internal/dev/testenv"
)

// open returns a bus, and a way to close it before the test ends.
func open(t testing.TB, opts bus.Options) (*bus.Bus, func()) {
	t.Helper()
	if opts.URL == "" && opts.Dir == "" {
		opts.Dir = t.TempDir()
	}
	b, err := bus.Open(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	closeBus := sync.OnceFunc(b.Close)
	t.Cleanup(closeBus)
	return b, closeBus
}

func publish(t testing.TB, b *bus.Bus, subject string, bodies ...string) {
	t.Helper()
	for _, body := range bodies {
		if err := b.Publish(t.Context(), subject, []byte(body)); err != nil {
			t.Fatal(err)
		}
	}
}

// takeOver becomes a partition's owner, and expects exactly the given bodies in it.
func takeOver(t *testing.T, b *bus.Bus, partition int, want ...string) []bus.Message {
	t.Helper()
	reader, err := b.Reader(t.Context(), partition)
	if err != nil {
		t.Fatal(err)
	}
	msgs, _ := take(t, reader, len(want)+1, 1<<30)
	if got := bodies(msgs); !slices.Equal(got, want) {
		t.Fatalf("partition %d gave %.40q, want %.40q", partition, got, want)
	}
	return msgs
}

func take(t *testing.T, reader *bus.Reader, count, bytes int) (msgs []bus.Message, more bool) {
	t.Helper()
	more, err := reader.Take(t.Context(), count, bytes, func(msg bus.Message) bool {
		msgs = append(msgs, msg)
		return true
	})
	if err != nil {
		t.Fatal(err)
	}
	return msgs, more
}

func bodies(msgs []bus.Message) (texts []string) {
	for _, msg := range msgs {
		texts = append(texts, string(msg.Body))
	}
	return texts
}

func ack(t *testing.T, b *bus.Bus, msgs []bus.Message, left uint64) {
	t.Helper()
	if err := b.Ack(t.Context(), msgs); err != nil {
		t.Fatal(err)
	}
	wantQueued(t, b, left)
}

func wantQueued(t testing.TB, b *bus.Bus, batches uint64) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprint(batches, " queued batches"), func() bool {
		state, err := b.Queue(t.Context())
		return err == nil && state.Batches == batches
	})
}

func TestEverySubjectReachesOnePartition(t *testing.T) {
	b, _ := open(t, bus.Options{})
	want := map[int][]string{bus.Strays: {"telemd.v1.keep.run.1.2", "telemd.v1.keep", "telemd.v1.keep.*", "telemd.v1.*.*", "telemd.v1.keep.>", "telemd.v1.>"}}
	for i := range 100 {
		id := fmt.Sprint("r-", i)
		want[bus.PartitionOf(id)] = append(want[bus.PartitionOf(id)], fmt.Sprintf("telemd.v1.game%d.%s", i%3, id))
	}
	if len(want) != bus.Partitions+1 {
		t.Fatalf("100 runs fell into %d partitions", len(want)-1)
	}
	for _, subjects := range want {
		for _, subject := range subjects {
			publish(t, b, subject, subject)
		}
	}
	for partition, subjects := range want {
		for _, msg := range takeOver(t, b, partition, subjects...) {
			if msg.Subject != string(msg.Body) {
				t.Errorf("sender's subject = %s, want %s", msg.Subject, msg.Body)
			}
		}
	}
}

func TestNewOwnerGetsWhatWasNotAcknowledgedInOrder(t *testing.T) {
	opts := bus.Options{Dir: t.TempDir(), Fsync: true}
	b, closeBus := open(t, opts)
	partition := bus.PartitionOf("r")
	publish(t, b, "telemd.v1.keep.r", "a", "b", "c")
	ack(t, b, takeOver(t, b, partition, "a", "b", "c")[:1], 2)
	publish(t, b, "telemd.v1.keep.r", "d")
	ack(t, b, takeOver(t, b, partition, "b", "c", "d")[1:2], 2)

	closeBus()
	b, _ = open(t, opts)
	ack(t, b, takeOver(t, b, partition, "b", "d"), 0)
	if state, _ := b.Queue(t.Context()); !state.Oldest.IsZero() || state.MaxBytes != bus.DefaultMaxBytes {
		t.Errorf("empty queue = %+v", state)
	}
}

func TestFullQueueRefusesTheNewAndKeepsTheOld(t *testing.T) {
	opts := bus.Options{Dir: t.TempDir(), MaxBytes: 100_000}
	b, closeBus := open(t, opts)
	var kept []string
	for i := range 6 {
		kept = append(kept, strings.Repeat(fmt.Sprint(i), 16_000))
	}
	publish(t, b, "telemd.v1.keep.r", kept...)
	if err := b.Publish(t.Context(), "telemd.v1.keep.r", []byte(kept[0])); !errors.Is(err, bus.ErrQueueFull) {
		t.Errorf("error = %v, want ErrQueueFull", err)
	}
	if state, _ := b.Queue(t.Context()); !state.Full || state.Oldest.IsZero() {
		t.Errorf("queue = %+v, want it full", state)
	}

	closeBus()
	opts.MaxBytes = 20_000
	b, _ = open(t, opts)
	ack(t, b, takeOver(t, b, bus.PartitionOf("r"), kept...), 0)
	publish(t, b, "telemd.v1.keep.r", kept[0])
}

func TestOutsideServerGoesAwayAndComesBack(t *testing.T) {
	server := testenv.StartNATS(t)
	b, _ := open(t, bus.Options{URL: server.URL()})
	publish(t, b, "telemd.v1.keep.r", "a")

	server.Stop()
	testenv.Eventually(t, "the loss to be seen", func() bool { return !b.Conn().IsConnected() })
	testenv.WantError(t, b.Publish(t.Context(), "telemd.v1.keep.r", []byte("lost")), "not reachable")
	server.Start()
	wantQueued(t, b, 1)

	server.Stop()
	testenv.Eventually(t, "the loss to be seen", func() bool { return !b.Conn().IsConnected() })
	server.StartEmpty()
	wantQueued(t, b, 0)
	publish(t, b, "telemd.v1.keep.r", "b")
	takeOver(t, b, bus.PartitionOf("r"), "b")
}

func TestOpenExplainsItselfWithoutSecrets(t *testing.T) {
	fails := func(opts bus.Options, want string) {
		t.Helper()
		opts.Dir = t.TempDir()
		_, err := bus.Open(t.Context(), opts)
		testenv.WantError(t, err, want)
		if err != nil && (strings.Contains(err.Error(), "hunter") || strings.Contains(err.Error(), "\n")) {
			t.Errorf("error is not one line free of secrets: %v", err)
		}
	}
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer busy.Close()
	fails(bus.Options{Listen: busy.Addr().String()}, "--nats-listen")
	fails(bus.Options{Listen: "4222"}, "missing port")
	fails(bus.Options{URL: "nats://me:hunter2@" + testenv.FreeAddr(t)}, "cannot connect to NATS at nats://127.0.0.1")
	fails(bus.Options{URL: "hunter2@" + testenv.FreeAddr(t)}, "cannot connect to NATS")
	fails(bus.Options{URL: "nats://me:hunter%2@" + testenv.FreeAddr(t)}, "percent-encode")
	fails(bus.Options{URL: "nats://hunter/2@" + testenv.FreeAddr(t)}, "percent-encode")
	fails(bus.Options{URL: testenv.NATS(t), MaxBytes: 1 << 50}, "max_file_store")
	fails(bus.Options{URL: testenv.NATS(t), Credentials: "absent.creds"}, "absent.creds")
}
