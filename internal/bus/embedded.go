package bus

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// startTimeout is long because a large queue is checked first.
const startTimeout = 5 * time.Minute

// embedded is the NATS server inside this process.
type embedded struct {
	opts Options
	host string
	port int
	url  string
	// ownToken is how the daemon itself logs in.
	ownToken string
	server   atomic.Pointer[server.Server]
	// diskFailed is set when a write failed, after which NATS refuses more until it is restarted.
	diskFailed atomic.Bool
}

func startEmbedded(opts Options) (*embedded, error) {
	if opts.Listen == "" {
		opts.Listen = "127.0.0.1:0"
	}
	// NATS would find a busy port only after it has opened the queue, and only tell its log.
	probe, err := net.Listen("tcp", opts.Listen)
	if err != nil {
		if opErr, ok := errors.AsType[*net.OpError](err); ok {
			err = opErr.Err
		}
		return nil, fmt.Errorf("NATS cannot listen on %s: %w; choose another address with --nats-listen, or use a running server with --nats", opts.Listen, err)
	}
	e := &embedded{opts: opts, port: probe.Addr().(*net.TCPAddr).Port, ownToken: rand.Text()}
	e.host, _, _ = net.SplitHostPort(opts.Listen)
	if e.host == "" {
		e.host = "0.0.0.0"
	}
	scheme := "nats://"
	if opts.TLS != nil {
		scheme = "tls://"
	}
	e.url = scheme + net.JoinHostPort(e.host, strconv.Itoa(e.port))
	if err := errors.Join(probe.Close(), os.MkdirAll(opts.Dir, 0o700)); err != nil {
		return nil, fmt.Errorf("cannot create the queue's folder: %w", err)
	}
	return e, e.start()
}

func (e *embedded) start() error {
	options := &server.Options{
		ServerName: "telemd",
		Host:       e.host,
		Port:       e.port,
		NoSigs:     true,
		JetStream:  true,
		StoreDir:   e.opts.Dir,
		SyncAlways: e.opts.Fsync,
		// The queue has its own limit. By default NATS would refuse to open it on a disk that has filled up.
		JetStreamMaxStore:  1 << 50,
		JetStreamMaxMemory: 64 << 20,
		AuthTimeout:        requestTimeout.Seconds(),
		TLSTimeout:         requestTimeout.Seconds(),
		TLSConfig:          e.opts.TLS,
	}
	auth := &authenticator{tokens: e.opts.Tokens, ownToken: e.ownToken, ready: make(chan struct{})}
	if t := e.opts.Tokens; t.Send+t.Read+t.Admin != "" {
		options.CustomClientAuthentication = auth
	}
	s, err := server.NewServer(options)
	if err != nil {
		return fmt.Errorf("configure NATS: %w", err)
	}
	log := &serverLog{log: e.opts.Log, fatal: make(chan string, 1), diskFailed: &e.diskFailed}
	s.SetLogger(log, false, false)
	e.server.Store(s)
	s.Start()
	if err := auth.addSendersAccount(s); err != nil {
		e.stop()
		return fmt.Errorf("configure NATS: %w", err)
	}
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); {
		select {
		case reason := <-log.fatal:
			e.stop()
			return fmt.Errorf("NATS did not start: %s", reason)
		default:
		}
		if s.ReadyForConnections(100 * time.Millisecond) {
			return nil
		}
	}
	e.stop()
	return fmt.Errorf("NATS did not start within %s", startTimeout)
}

// restartIfFailed restarts a server that gave up on its disk, once the disk takes writes again.
func (e *embedded) restartIfFailed() error {
	if s := e.server.Load(); s.Running() && s.JetStreamEnabled() && !e.diskFailed.Load() {
		return nil
	}
	if err := canWrite(e.opts.Dir); err != nil {
		return err
	}
	e.opts.Log.Warn("starting NATS again after a failed write")
	e.stop()
	e.diskFailed.Store(false)
	return e.start()
}

func canWrite(dir string) error {
	file, err := os.CreateTemp(dir, "probe")
	if err != nil {
		return err
	}
	_, err = file.Write(make([]byte, 2<<20))
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}

func (e *embedded) stop() {
	if s := e.server.Load(); s != nil {
		s.Shutdown()
		s.WaitForShutdown()
	}
}

// InProcessConn connects the daemon to whichever server is running now.
func (e *embedded) InProcessConn() (net.Conn, error) { return e.server.Load().InProcessConn() }

// serverLog passes NATS's warnings and errors to the daemon's log.
type serverLog struct {
	log        *slog.Logger
	fatal      chan string
	diskFailed *atomic.Bool
}

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}

func (l *serverLog) Warnf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	// After purgeHead, a consumer's own record is already ahead of the one that the purge offers it.
	if !strings.HasSuffix(message, "from purge: "+server.ErrStoreOldUpdate.Error()) {
		l.log.Warn("NATS warns", "message", message)
	}
}

func (l *serverLog) Errorf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	// NATS answers no publish after this, and tells nobody but its log.
	if strings.Contains(strings.ToLower(message), "critical write error") {
		l.diskFailed.Store(true)
	}
	l.log.Warn("NATS reports an error", "message", message)
}

func (l *serverLog) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Sprintf(format, args...):
	default:
	}
}
