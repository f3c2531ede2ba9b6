package benchrig

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/lib/wait"
	"github.com/telemd/telemd/internal/store/engine"
	"github.com/telemd/telemd/telemetry"
)

// Daemon is a telemd process with its own NATS and engine.
type Daemon struct {
	*client.Client
	NATSAddr, DSN string
	// PID is the daemon's, and PIDs has the engine's too.
	PID  int
	PIDs []int
	Stop func()
}

// StartDaemon serves a data folder on free ports, and waits until it is ready.
func StartDaemon(ctx context.Context, binary, dir string, flags ...string) (d *Daemon, err error) {
	d = new(Daemon)
	httpAddr, err := FreeAddr(ctx)
	if err != nil {
		return nil, err
	}
	if d.NATSAddr, err = FreeAddr(ctx); err != nil {
		return nil, err
	}
	if d.Client, err = client.New(client.Options{URL: httpAddr}); err != nil {
		return nil, err
	}
	args := append([]string{"serve", "--data", dir, "--listen", httpAddr, "--nats-listen", d.NATSAddr, "--log-level", "warn"}, flags...)
	if d.PID, d.Stop, err = StartServer(ctx, d.URL()+"/readyz", binary, args...); err != nil {
		return nil, err
	}
	if d.DSN, _, err = engine.Logins(filepath.Join(dir, "clickhouse")); err != nil {
		d.Stop()
		return nil, err
	}
	d.PIDs = append(children(d.PID), d.PID)
	return d, nil
}

// CPUSeconds is what daemon and engine have used since they started.
func (d *Daemon) CPUSeconds() float64 { return CPUSeconds(d.PIDs...) }

// Cost is the CPU seconds that daemon and engine use during some work.
func (d *Daemon) Cost(work func() error) (float64, error) {
	before := d.CPUSeconds()
	err := work()
	return d.CPUSeconds() - before, err
}

// Settle returns once daemon and engine have used under an eighth of a core for two seconds.
func (d *Daemon) Settle(ctx context.Context) error {
	const span, most = 2 * time.Second, 0.25
	return WaitFor(ctx, func() (bool, error) {
		used, err := d.Cost(func() error { return wait.For(ctx, span) })
		return used < most, err
	})
}

// Publish sends a batch, and waits for its acknowledgement.
func Publish(ctx context.Context, stream jetstream.JetStream, batch *telemetry.Batch) error {
	body, err := batch.Marshal()
	if err != nil {
		return err
	}
	if _, err := stream.Publish(ctx, batch.Run.Subject(), body); err != nil {
		return fmt.Errorf("run %s: %w", batch.Run.ID, err)
	}
	return nil
}
