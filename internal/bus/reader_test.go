package bus_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/telemd/telemd/internal/bus"
)

func TestTakeKeepsToItsLimitsAndSaysWhenItLeftAny(t *testing.T) {
	b, _ := open(t, bus.Options{})
	reader, err := b.Reader(t.Context(), bus.PartitionOf("r"))
	if err != nil {
		t.Fatal(err)
	}
	large := strings.Repeat("x", 900_000)
	publish(t, b, "telemd.v1.keep.r", "a", "b", "c", large, large, large)
	if msg, err := reader.Wait(t.Context()); err != nil || string(msg.Body) != "a" {
		t.Fatalf("Wait = %q, %v", msg.Body, err)
	}
	for _, step := range []struct {
		count, bytes int
		want         []string
		more         bool
	}{
		{2, 1 << 30, []string{"b", "c"}, true},
		{100, 1, []string{large}, true},
		{100, 500_000, []string{large}, true},
		{100, 1 << 30, []string{large}, false},
		{100, 1, nil, false},
	} {
		if msgs, more := take(t, reader, step.count, step.bytes); !slices.Equal(bodies(msgs), step.want) || more != step.more {
			t.Fatalf("took %.9q and more = %v, want %.9q and %v", bodies(msgs), more, step.want, step.more)
		}
	}
}

func TestASendersStatusHeaderIsNotTakenForTheServers(t *testing.T) {
	b, _ := open(t, bus.Options{})
	for _, status := range []string{"100", "404", "408", "409", "500", "503"} {
		msg := &nats.Msg{Subject: "telemd.v1.keep.r", Header: nats.Header{"Status": {status}}}
		if _, err := b.Conn().RequestMsgWithContext(t.Context(), msg); err != nil {
			t.Fatal(err)
		}
	}
	publish(t, b, "telemd.v1.keep.r", "a")
	ack(t, b, takeOver(t, b, bus.PartitionOf("r"), "", "", "", "", "", "", "a"), 0)
}

// Ack cuts the queue's head in one go where it can, which must never take a message that it was not given.
func TestAckRemovesExactlyWhatItIsGiven(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	opts := bus.Options{Dir: t.TempDir()}
	b, closeBus := open(t, opts)
	runs := []string{"r", "s"}
	queued, sent := map[string][]string{}, 0
	for round := range 12 {
		for range 300 {
			run, body := runs[random.IntN(2)], fmt.Sprint(sent)
			publish(t, b, "telemd.v1.keep."+run, body)
			queued[run], sent = append(queued[run], body), sent+1
		}
		var done []bus.Message
		left := 0
		for _, run := range runs {
			msgs := takeOver(t, b, bus.PartitionOf(run), queued[run]...)
			queued[run] = nil
			for i, msg := range msgs {
				// A partition falls a little short of the other, and now and then skips one.
				if i >= len(msgs)-random.IntN(6) || round%3 == 2 && random.IntN(200) == 0 {
					queued[run], left = append(queued[run], string(msg.Body)), left+1
				} else {
					done = append(done, msg)
				}
			}
		}
		ack(t, b, done, uint64(left))
	}
	closeBus()
	b, _ = open(t, opts)
	for _, run := range runs {
		takeOver(t, b, bus.PartitionOf(run), queued[run]...)
	}
}
