// Package daemontest runs a real daemon inside a test. The test's package
// calls testenv.Main from TestMain.
package daemontest

import (
	"context"
	"log/slog"
	"testing"

	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon"
	"github.com/telemd/telemd/internal/daemon/access"
	"github.com/telemd/telemd/internal/daemon/config"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// Daemon has a NATS of its own, and a database of its own on the engine that
// the test binary shares. It stops when the test ends.
type Daemon struct {
	*daemon.Daemon
	Client *client.Client
	// Options is what Restart starts it with.
	Options daemon.Options
	t       testing.TB
}

// Start starts a daemon, with the options as each adjust leaves them.
func Start(t testing.TB, adjust ...func(*daemon.Options)) *Daemon {
	t.Helper()
	dsn := testenv.ClickHouse(t)
	d := &Daemon{t: t, Options: daemon.Options{
		DataDir: t.TempDir(), Listen: testenv.FreeAddr(t), NATSListen: testenv.FreeAddr(t),
		ClickHouse: dsn, ClickHouseReader: testenv.Reader(t, dsn), Config: config.Default(),
		Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	}}
	for _, change := range adjust {
		change(&d.Options)
	}
	d.Restart()
	t.Cleanup(func() {
		if err := d.Stop(); err != nil {
			t.Errorf("stopping the daemon: %v", err)
		}
	})
	return d
}

// WithConfig is an adjustment that gives the daemon a config file's text.
func WithConfig(t testing.TB, yaml string) func(*daemon.Options) {
	t.Helper()
	cfg, err := config.Parse([]byte(yaml))
	if err != nil {
		t.Fatal(err)
	}
	return func(opts *daemon.Options) { opts.Config = cfg }
}

// Restart stops the daemon if it runs, and starts it on the same data and addresses.
func (d *Daemon) Restart() {
	d.t.Helper()
	if d.Daemon != nil {
		d.check(d.Stop())
	}
	started, err := daemon.Start(d.t.Context(), d.Options)
	d.check(err)
	d.Daemon = started
	d.Client, err = client.New(client.Options{URL: d.URL(), Token: d.Access.Tokens[access.Admin]})
	d.check(err)
}

// Send posts batches, and waits until they are stored.
func (d *Daemon) Send(batches ...*telemetry.Batch) {
	d.t.Helper()
	ctx, cancel := context.WithTimeout(d.t.Context(), testenv.Patience)
	defer cancel()
	sink := d.Client.Sink(ctx)
	for _, b := range batches {
		d.check(sink.Send(b))
	}
	d.check(d.Client.Flush(ctx))
}

// WaitFinal waits until the runs are ended or lost, and returns them.
func (d *Daemon) WaitFinal(ids ...string) []model.Run {
	d.t.Helper()
	ctx, cancel := context.WithTimeout(d.t.Context(), testenv.Patience)
	defer cancel()
	runs, err := d.Client.WaitFinal(ctx, ids...)
	d.check(err)
	return runs
}

// Findings lists the findings that match.
func (d *Daemon) Findings(filter model.FindingFilter) []model.Finding {
	d.t.Helper()
	findings, err := d.Client.Findings(d.t.Context(), filter)
	d.check(err)
	return findings
}

// SQL returns a query's rows; numbers are json.Number.
func (d *Daemon) SQL(query string) [][]any {
	d.t.Helper()
	result, err := d.Client.SQL(d.t.Context(), query)
	d.check(err)
	return result.Rows
}

func (d *Daemon) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}
