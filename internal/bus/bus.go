// Package bus is telemd's use of NATS: the queue of batches, and the leases by
// which daemons divide the work. The server is built in, or the team's own.
package bus

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// inboxPrefix keeps deliveries out of _INBOX.>, which every sender may read.
	inboxPrefix    = "_TELEMD_INBOX"
	requestTimeout = 10 * time.Second
	repairInterval = 3 * time.Second
)

// Options says which NATS to use, and how large a queue to keep on it.
type Options struct {
	// URL names outside servers, separated by commas. Empty runs the built-in one.
	URL string
	// Credentials is the path of a NATS credentials file for URL.
	Credentials string
	// CAFile holds the authorities that sign URL's certificates, if the system does not know them.
	CAFile string

	// Listen is the built-in server's address, and Dir its folder. Port 0 picks a free one.
	Listen, Dir string
	// Fsync makes the built-in server put each batch on the disk before acknowledging it.
	Fsync bool
	// Tokens, if set, are required by the built-in server.
	Tokens Tokens
	TLS    *tls.Config

	// MaxBytes and Replicas shape the queue. At zero, a queue on an outside server
	// keeps what it has; a new one gets DefaultMaxBytes, and three replicas on a cluster.
	MaxBytes int64
	Replicas int
	// LeaseTTL is how long a dead daemon's work waits for another. Zero is ten seconds.
	LeaseTTL time.Duration
	Log      *slog.Logger
}

// Bus is a connection that repairs itself, to a queue that exists.
type Bus struct {
	opts     Options
	id       string
	embedded *embedded
	conn     *nats.Conn
	js       jetstream.JetStream
	leases   jetstream.KeyValue

	reconnected chan struct{}
	cancel      context.CancelFunc
	stopped     chan struct{}

	mu sync.Mutex // guards the epoch and the faults
	// epoch ends whenever deliveries or leases may have been lost.
	epoch    context.Context
	endEpoch context.CancelFunc
	// queueFault is what is wrong with the stream's settings, and consumerFaults why a partition of ours has no consumer.
	queueFault     error
	consumerFaults [Partitions + 1]error
}

// Open connects, and creates the queue if need be. The context bounds only the opening.
func Open(ctx context.Context, opts Options) (_ *Bus, err error) {
	b := newBus(opts)
	defer func() {
		if err != nil {
			b.disconnect()
		}
	}()
	if opts.URL == "" {
		if b.embedded, err = startEmbedded(b.opts); err != nil {
			return nil, err
		}
	}
	if err := b.connect(); err != nil {
		return nil, err
	}
	if b.leases, err = b.prepare(ctx); err != nil {
		return nil, err
	}
	ctx, b.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go b.maintain(ctx)
	return b, nil
}

// Probe checks that an outside server would do, and returns its address and version. It creates nothing.
func Probe(ctx context.Context, opts Options) (server string, err error) {
	b := newBus(opts)
	defer b.disconnect()
	if err := b.connect(); err != nil {
		return "", err
	}
	if _, err := b.js.AccountInfo(ctx); err != nil {
		return "", b.explain(err)
	}
	if err := b.probeQueue(ctx); err != nil {
		return "", b.explain(err)
	}
	return b.URL() + ", version " + b.conn.ConnectedServerVersion(), nil
}

func newBus(opts Options) *Bus {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	opts.LeaseTTL = cmp.Or(opts.LeaseTTL, defaultLeaseTTL)
	b := &Bus{opts: opts, id: rand.Text(), reconnected: make(chan struct{}, 1), stopped: make(chan struct{})}
	b.epoch, b.endEpoch = context.WithCancel(context.Background())
	return b
}

func (b *Bus) connect() (err error) {
	options := []nats.Option{
		nats.Name("telemd"),
		nats.CustomInboxPrefix(inboxPrefix),
		nats.Timeout(requestTimeout),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(250 * time.Millisecond),
		nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(10 * time.Second),
		// Unbuffered, a publish fails at once while NATS is away, and its sender tries again.
		nats.ReconnectBufSize(-1),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			b.opts.Log.Warn("lost the connection to NATS; trying again", "error", err)
			b.newEpoch()
		}),
		nats.ReconnectHandler(func(*nats.Conn) {
			b.opts.Log.Info("connected to NATS again")
			select {
			case b.reconnected <- struct{}{}:
			default:
			}
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			b.opts.Log.Warn("NATS reported an error", "error", err)
		}),
	}
	if b.embedded != nil {
		options = append(options, nats.InProcessServer(b.embedded), nats.Token(b.embedded.ownToken))
	} else {
		if b.opts.Credentials != "" {
			options = append(options, nats.UserCredentials(b.opts.Credentials))
		}
		if b.opts.CAFile != "" {
			options = append(options, nats.RootCAs(b.opts.CAFile))
		}
		// The client's own complaint would quote the URL, password and all.
		if _, ok := withoutSecrets(b.opts.URL); !ok {
			return fmt.Errorf("--nats is not a URL like nats://host:%d; percent-encode any special characters in its password", nats.DefaultPort)
		}
	}
	if b.conn, err = nats.Connect(b.opts.URL, options...); err != nil {
		return fmt.Errorf("cannot connect to NATS at %s: %w; check --nats and its credentials, or leave it out to use the built-in server", b.URL(), err)
	}
	if err := b.checkVersion(); err != nil {
		return err
	}
	b.js, err = jetstream.New(b.conn, jetstream.WithDefaultTimeout(requestTimeout))
	return err
}

// maintain puts back what a server that lost its data, or its disk, no longer has.
func (b *Bus) maintain(ctx context.Context) {
	defer close(b.stopped)
	tick := time.NewTicker(repairInterval)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-b.reconnected:
		case <-tick.C:
		}
		if err := b.repair(ctx); err != nil && ctx.Err() == nil {
			b.opts.Log.Warn("the queue is not available", "error", err)
		}
	}
}

func (b *Bus) currentEpoch() context.Context {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.epoch
}

func (b *Bus) newEpoch() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.endEpoch()
	b.epoch, b.endEpoch = context.WithCancel(context.Background())
}

// Conn is the connection, for messages of telemd's own.
func (b *Bus) Conn() *nats.Conn { return b.conn }

// URL is where games publish. It holds no secret.
func (b *Bus) URL() string {
	if b.embedded != nil {
		return b.embedded.url
	}
	clean, _ := withoutSecrets(b.opts.URL)
	return clean
}

func withoutSecrets(urls string) (clean string, ok bool) {
	var servers []string
	for server := range strings.SplitSeq(urls, ",") {
		server = strings.TrimSpace(server)
		if !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		u, err := url.Parse(server)
		if err != nil || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return "", false
		}
		servers = append(servers, u.Scheme+"://"+u.Host)
	}
	return strings.Join(servers, ","), true
}

// Close sends the last acknowledgements and stops the built-in server. Let
// OwnPartitions and Lead return first, so that other daemons take over at once.
func (b *Bus) Close() {
	b.cancel()
	<-b.stopped
	if b.conn.IsConnected() {
		_ = b.conn.FlushTimeout(2 * time.Second) // An acknowledgement lost here costs one redelivery.
	}
	b.disconnect()
}

func (b *Bus) disconnect() {
	b.newEpoch()
	if b.conn != nil {
		b.conn.Close()
	}
	if b.embedded != nil {
		b.embedded.stop()
	}
}
