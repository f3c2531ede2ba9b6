package bus_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/bus"
	"github.com/telemd/telemd/internal/dev/testenv"
)

func TestFullDiskRefusesAndRecovers(t *testing.T) {
	t.Parallel()
	disk := testenv.SmallDisk(t, 8)
	ballast := filepath.Join(disk, "ballast")
	must(t, os.WriteFile(ballast, make([]byte, 6<<20), 0o600))
	b, _ := open(t, bus.Options{Dir: filepath.Join(disk, "nats")})

	var acknowledged []string
	send := func() error {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		body := fmt.Sprintf("%016000d", len(acknowledged))
		err := b.Publish(ctx, "telemd.v1.keep.r", []byte(body))
		if err == nil {
			acknowledged = append(acknowledged, body)
		}
		return err
	}
	err := send()
	for err == nil {
		err = send()
	}
	if state, _ := b.Queue(t.Context()); !errors.Is(err, bus.ErrQueueFull) || !state.Full {
		t.Fatalf("on a full disk: error %v, queue %+v", err, state)
	}
	testenv.WantError(t, b.Blocked(), "free some room")

	must(t, os.Remove(ballast))
	testenv.Eventually(t, "the queue to take batches again", func() bool { return b.Conn().IsConnected() && send() == nil })
	takeOver(t, b, bus.PartitionOf("r"), acknowledged...)
}
