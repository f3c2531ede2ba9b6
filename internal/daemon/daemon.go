// Package daemon assembles telemd from its parts, and starts and stops them in order.
package daemon

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/telemd/telemd/internal/bus"
	"github.com/telemd/telemd/internal/daemon/access"
	"github.com/telemd/telemd/internal/daemon/config"
	"github.com/telemd/telemd/internal/daemon/services"
	"github.com/telemd/telemd/internal/runs/intake"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/internal/store/engine"
	"github.com/telemd/telemd/web"
)

// Options says how a daemon runs. DataDir and Listen are required.
type Options struct {
	DataDir string
	// Listen is the HTTP address, and NATSListen that of the built-in NATS.
	Listen, NATSListen string
	// NATS and ClickHouse name outside servers to use instead of the built-in ones.
	NATS, ClickHouse string
	// ClickHouseBinary is an official server to run in place of the built-in engine.
	ClickHouseBinary string
	// ClickHouseReader and ClickHouseCluster go with ClickHouse.
	ClickHouseReader, ClickHouseCluster string
	// NATSReplicas is the copies of the queue in a NATS cluster.
	NATSReplicas int
	// NATSCredentials and NATSCA are files that go with NATS.
	NATSCredentials, NATSCA string
	Access                  access.Options
	// Fsync puts each batch on the disk before it is acknowledged.
	Fsync bool
	// Config defaults to config.Default.
	Config *config.Config
	Log    *slog.Logger
	// Progress shows the first start's downloads.
	Progress io.Writer
	// OnBurst, if set, hears when finished runs begin to come faster than they are analysed, and when that is over.
	OnBurst func(begins bool)
}

// Check reports flags that do not go together.
func (o Options) Check() error {
	switch {
	case o.NATS == "" && (o.NATSCredentials != "" || o.NATSCA != ""):
		return errors.New("--nats-creds and --nats-ca need --nats")
	case o.ClickHouse == "" && (o.ClickHouseCluster != "" || o.ClickHouseReader != ""):
		return errors.New("--clickhouse-cluster and --clickhouse-reader need --clickhouse")
	case o.ClickHouse != "" && o.ClickHouseBinary != "":
		return errors.New("--clickhouse uses a running server, and --clickhouse-binary starts one; give only one of them")
	}
	return nil
}

// Engine describes the ClickHouse that the daemon runs, if it uses no outside one.
func (o Options) Engine() engine.Options {
	return engine.Options{Dir: engine.Folder(o.DataDir), Binary: o.ClickHouseBinary, Fsync: o.Fsync, Log: o.Log, Progress: o.Progress}
}

// Daemon is a running telemd.
type Daemon struct {
	*services.Services
	opts     Options
	listener net.Listener
	policy   access.Policy
	engine   *engine.Engine
	store    *store.Store
	bus      *bus.Bus
	signOuts *access.SignOuts
	// refusals hears from the bus, which opens before there is a store to save them in.
	refusals intake.Refusals

	// undo holds what Stop must close, in the order that it was opened.
	undo     []func() error
	work     sync.WaitGroup
	stopWork context.CancelFunc
	stop     func() error
	failed   chan error
}

// Start returns once the daemon serves. The context bounds only the start.
func Start(ctx context.Context, opts Options) (*Daemon, error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	opts.Config = cmp.Or(opts.Config, config.Default())
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	running, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	d := &Daemon{opts: opts, stopWork: stopWork, failed: make(chan error, 1)}
	d.stop = sync.OnceValue(d.shutDown)

	// What is quick to fail comes before the engine's download.
	for _, step := range []func(context.Context) error{d.lockFolder, d.listen, d.loadAccessPolicy, d.openBus, d.openStore, d.migrate, d.loadSignOuts} {
		if err := step(ctx); err != nil {
			_ = d.Stop()
			return nil, err
		}
	}
	d.assemble(running)
	d.work.Go(func() {
		if err := web.Serve(running, d.listener, d.Services); err != nil {
			d.failed <- err
		}
	})
	return d, nil
}

// URL is where the daemon's pages and API are.
func (d *Daemon) URL() string {
	host, port, _ := net.SplitHostPort(d.listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if d.policy.TLS != nil {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}

// NATSURL is where games publish.
func (d *Daemon) NATSURL() string { return d.bus.URL() }

// Wait blocks until ctx is done or the daemon can no longer serve, and stops it.
func (d *Daemon) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return d.Stop()
	case err := <-d.failed:
		return errors.Join(err, d.Stop())
	}
}

// Stop ends all work, and then the built-in servers. It may be called again.
func (d *Daemon) Stop() error { return d.stop() }

func (d *Daemon) shutDown() (err error) {
	d.stopWork()
	d.work.Wait()
	for _, undo := range slices.Backward(d.undo) {
		err = errors.Join(err, undo())
	}
	return err
}

func (d *Daemon) lockFolder(context.Context) error {
	if err := os.MkdirAll(d.opts.DataDir, 0o700); err != nil {
		return fmt.Errorf("cannot make the data folder (%w); choose another with --data", err)
	}
	lock := flock.New(filepath.Join(d.opts.DataDir, "telemd.lock"))
	held, err := lock.TryLock()
	if err != nil {
		return fmt.Errorf("cannot lock the data folder (%w); choose another with --data", err)
	}
	if !held {
		return fmt.Errorf("the data folder %s is in use by another telemd; stop that one, or choose another folder with --data", d.opts.DataDir)
	}
	d.undo = append(d.undo, lock.Unlock)
	return nil
}

func (d *Daemon) listen(ctx context.Context) (err error) {
	d.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", d.opts.Listen)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("the HTTP address %s is already in use; stop what listens there, or choose another with --listen", d.opts.Listen)
	case err != nil:
		return fmt.Errorf("cannot serve HTTP (%w); give --listen as HOST:PORT", err)
	}
	d.undo = append(d.undo, func() error {
		// Serving closes it too.
		_ = d.listener.Close()
		return nil
	})
	return nil
}

func (d *Daemon) loadAccessPolicy(context.Context) (err error) {
	listening := []string{d.listener.Addr().String()}
	if d.opts.NATS == "" && d.opts.NATSListen != "" {
		listening = append(listening, d.opts.NATSListen)
	}
	who := d.opts.Access
	who.Origins = slices.Concat(who.Origins, d.opts.Config.AllowOrigins)
	if d.policy, err = access.NewPolicy(d.opts.DataDir, who, listening...); err != nil {
		return err
	}
	if d.policy.TLS != nil {
		d.listener = tls.NewListener(d.listener, d.policy.TLS)
	}
	if len(d.policy.Tokens) > len(d.opts.Access.Tokens) {
		d.opts.Log.Info("callers need a token", "to_see_them", "telemd tokens --data "+d.opts.DataDir)
	}
	return nil
}

func (d *Daemon) openBus(ctx context.Context) (err error) {
	d.bus, err = bus.Open(ctx, bus.Options{
		URL: d.opts.NATS, Listen: d.opts.NATSListen, Dir: filepath.Join(d.opts.DataDir, "nats"),
		MaxBytes: int64(d.opts.Config.Limits.QueueMB) << 20, Replicas: d.opts.NATSReplicas, Fsync: d.opts.Fsync, Log: d.opts.Log,
		Credentials: d.opts.NATSCredentials, CAFile: d.opts.NATSCA, TLS: d.policy.TLS,
		Tokens: bus.Tokens{
			Send: d.policy.Tokens[access.Send], Read: d.policy.Tokens[access.Read], Admin: d.policy.Tokens[access.Admin],
			Refused: func(address string, showedOne bool) {
				d.refusals.AddToken(address, intake.OverNATS, access.WhyRefused(showedOne))
			},
		},
	})
	if err == nil {
		d.undo = append(d.undo, func() error { d.bus.Close(); return nil })
	}
	return err
}

func (d *Daemon) openStore(ctx context.Context) (err error) {
	login := store.Options{DSN: d.opts.ClickHouse, ReaderDSN: d.opts.ClickHouseReader, Cluster: d.opts.ClickHouseCluster}
	if login.DSN == "" {
		d.engine, err = engine.Start(ctx, d.opts.Engine())
		if err != nil {
			return err
		}
		d.undo = append(d.undo, d.engine.Stop)
		login = store.Options{DSN: d.engine.DSN(), ReaderDSN: d.engine.ReaderDSN()}
	}
	if d.store, err = store.Open(ctx, login); err != nil {
		return err
	}
	d.undo = append(d.undo, d.store.Close)
	if d.engine == nil {
		for _, fault := range d.store.ServerFaults(ctx) {
			d.opts.Log.Warn("ClickHouse is not set up as telemd needs", "fault", fault)
		}
	}
	return nil
}

func (d *Daemon) loadSignOuts(ctx context.Context) error {
	d.signOuts = &access.SignOuts{Store: d.store}
	if !d.policy.Locked() {
		return nil
	}
	if err := d.signOuts.Load(ctx); err != nil {
		return fmt.Errorf("cannot read which browsers have signed out: %w", err)
	}
	return nil
}

func (d *Daemon) migrate(ctx context.Context) error {
	if needed, err := d.store.NeedsMigration(ctx); err != nil || !needed {
		return err
	}
	return d.bus.Exclusive(ctx, "migrate", d.store.Migrate)
}
