package sdk_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/telemd/telemd/sdk"
	"github.com/telemd/telemd/telemetry"
)

var background = context.Background()

// receiver answers each batch with the status that a test picks, and keeps those that it accepts.
type receiver struct {
	status  func(*telemetry.Batch) int
	mu      sync.Mutex
	batches []*telemetry.Batch
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	batch, err := telemetry.Decode(body)
	if err != nil || request.URL.Path != "/api/v1/batches" || request.Header.Get("Authorization") != "Bearer s3cret" {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	if status := r.status(batch); status != http.StatusAccepted {
		http.Error(w, `{"error": "not this one"}`, status)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.batches = append(r.batches, batch)
	_, _ = fmt.Fprintf(w, `{"run": %q}`, batch.Run.ID)
}

func (r *receiver) spans() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return spans(r.batches)
}

func overHTTPS(t *testing.T, opts sdk.Options, status func(*telemetry.Batch) int) (*sdk.Recorder, *receiver) {
	t.Helper()
	daemon := &receiver{status: status}
	listener := httptest.NewTLSServer(daemon)
	t.Cleanup(listener.Close)
	opts.URL, opts.TLS = listener.URL+"/", listener.Client().Transport.(*http.Transport).TLSClientConfig
	return connect(t, opts), daemon
}

func connect(t *testing.T, opts sdk.Options) *sdk.Recorder {
	t.Helper()
	opts.Run.Game = "keep"
	if opts.Token == "" {
		opts.Token = "s3cret"
	}
	rec, err := sdk.Connect(opts)
	if err != nil {
		t.Fatal(err)
	}
	return rec
}

func closeRun(rec *sdk.Recorder) error {
	ctx, cancel := context.WithTimeout(background, time.Minute)
	defer cancel()
	return rec.Close(ctx)
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func accept(*telemetry.Batch) int { return http.StatusAccepted }

func TestRetriesUntilAcknowledged(t *testing.T) {
	t.Parallel()
	// The 200 has no acknowledgement in it, as from a captive portal.
	answers, calls := []int{503, 200, 429, 302, 202, 202}, atomic.Int32{}
	rec, daemon := overHTTPS(t, sdk.Options{}, func(*telemetry.Batch) int { return answers[calls.Add(1)-1] })
	endFrames(rec, 1000, 5)
	if err := closeRun(rec); err != nil || daemon.spans() != "0+1@0 1+1@1000" || rec.Dropped() != 0 {
		t.Fatalf("got %v, %s and %d dropped", err, daemon.spans(), rec.Dropped())
	}
	if run := daemon.batches[0].Run; run.ID != rec.RunID() || time.Since(run.Started) > time.Hour || run.Source != "sdk" {
		t.Errorf("the run lacks its defaults: %+v", run)
	}
}

func TestRefusedBatchIsTriedOnce(t *testing.T) {
	t.Parallel()
	var refusals atomic.Int32
	rec, daemon := overHTTPS(t, sdk.Options{}, func(b *telemetry.Batch) int {
		if b.FirstFrame != 1 {
			return http.StatusAccepted
		}
		refusals.Add(1)
		return http.StatusBadRequest
	})
	endFrames(rec, 1000, 500, 500, 5)
	err := closeRun(rec)
	if !strings.Contains(fmt.Sprint(err), "not this one") || refusals.Load() != 1 || rec.Dropped() != 2 || daemon.spans() != "0+1@0 3+1@2000" {
		t.Errorf("got %v after %d refusals, %s and %d dropped", err, refusals.Load(), daemon.spans(), rec.Dropped())
	}
}

func TestEventsBeyondAFramesRoomDropIt(t *testing.T) {
	t.Parallel()
	rec, daemon := overHTTPS(t, sdk.Options{}, accept)
	for range 10_000 {
		rec.Event("spawn", "enemy", 1)
	}
	endFrames(rec, 10, 10)
	if err := closeRun(rec); err != nil || daemon.spans() != "1+1@10" || rec.Dropped() != 1 {
		t.Errorf("got %v, %s and %d dropped", err, daemon.spans(), rec.Dropped())
	}
}

func TestFramesBeforeAHangAreSent(t *testing.T) {
	t.Parallel()
	rec, daemon := overHTTPS(t, sdk.Options{}, accept)
	endFrames(rec, 10, 10)
	eventually(t, "the open batch", func() bool { return daemon.spans() == "0+2@0" })
	if err := closeRun(rec); err != nil {
		t.Error(err)
	}
}

func TestCloseGivesUpWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(background)
	rec, _ := overHTTPS(t, sdk.Options{OnError: func(error) { cancel() }}, func(*telemetry.Batch) int { return http.StatusBadGateway })
	endFrames(rec, 1000, 1000, 5)
	if err := rec.Close(ctx); !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "502") || rec.Dropped() != 3 {
		t.Errorf("got %v and %d dropped", err, rec.Dropped())
	}
}

func TestBadOptions(t *testing.T) {
	for _, opts := range []sdk.Options{{}, {URL: "localhost:7470"}, {URL: "ftp://127.0.0.1"}, {URL: "http://127.0.0.1:1", BufferBytes: -1}} {
		opts.Run = testRun
		if _, err := sdk.Connect(opts); err == nil {
			t.Errorf("%+v was accepted", opts)
		}
	}
}

// startNATS runs a server with a token and TLS, and returns its stream of batches.
func startNATS(t *testing.T, dir string, port int) (*server.Server, jetstream.Stream, *tls.Config) {
	t.Helper()
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	trust := certified.Client().Transport.(*http.Transport).TLSClientConfig
	s, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: port, JetStream: true, StoreDir: dir, Authorization: "s3cret", NoSigs: true, MaxPayload: 8 << 10,
		TLSConfig: &tls.Config{Certificates: certified.TLS.Certificates}, TLSTimeout: 60, AuthTimeout: 60,
	})
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	t.Cleanup(s.Shutdown)
	s.ReadyForConnections(time.Minute)
	conn, err := nats.Connect(s.ClientURL(), nats.Token("s3cret"), nats.Secure(trust), nats.Timeout(time.Minute), nats.NoReconnect())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	js, _ := jetstream.New(conn)
	stream, err := js.CreateOrUpdateStream(background, jetstream.StreamConfig{Name: "batches", Subjects: []string{"telemd.v1.keep.*"}})
	if err != nil {
		t.Fatal(err)
	}
	return s, stream, trust
}

func storedFrames(stream jetstream.Stream) map[uint64]bool {
	frames := map[uint64]bool{}
	for sequence := uint64(1); ; sequence++ {
		message, err := stream.GetMsg(background, sequence)
		if err != nil {
			return frames
		}
		if batch, err := telemetry.Decode(message.Data); err == nil && len(batch.FrameMS) > 0 {
			frames[batch.FirstFrame] = true
		}
	}
}

func TestNATSAcrossARestart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, stream, trust := startNATS(t, dir, server.RANDOM_PORT)
	port := s.Addr().(*net.TCPAddr).Port
	var failures atomic.Int32
	rec := connect(t, sdk.Options{URL: s.ClientURL(), TLS: trust, OnError: func(error) { failures.Add(1) }})
	endFrames(rec, 1000)
	eventually(t, "the first batch", func() bool { return storedFrames(stream)[0] })

	s.Shutdown()
	s.WaitForShutdown()
	endFrames(rec, 1000, 1000)
	eventually(t, "a failure", func() bool { return failures.Load() > 0 })
	_, stream, _ = startNATS(t, dir, port)
	for range 3 { // over this server's payload limit
		rec.Event("marker", "", 0, "text", strings.Repeat("x", 4000))
	}
	endFrames(rec, 1000, 5)

	err := closeRun(rec)
	if got := fmt.Sprint(storedFrames(stream)); got != "map[0:true 1:true 2:true 4:true]" || !errors.Is(err, nats.ErrMaxPayload) || rec.Dropped() != 1 {
		t.Errorf("stored %s; got %v and %d dropped", got, err, rec.Dropped())
	}
}

func TestWrongTokenDoesNotHoldUpClose(t *testing.T) {
	t.Parallel()
	s, _, trust := startNATS(t, t.TempDir(), server.RANDOM_PORT)
	overHTTP, _ := overHTTPS(t, sdk.Options{Token: "stale"}, accept)
	for _, rec := range []*sdk.Recorder{overHTTP, connect(t, sdk.Options{URL: s.ClientURL(), TLS: trust, Token: "stale"})} {
		endFrames(rec, 1000, 5)
		if err := closeRun(rec); !strings.Contains(fmt.Sprint(err), "token was not accepted") || errors.Is(err, context.DeadlineExceeded) || rec.Dropped() != 2 {
			t.Errorf("got %v and %d dropped", err, rec.Dropped())
		}
	}
}
