package daemon_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/telemd/telemd/internal/daemon"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
)

// outsideQueue makes the stream as a NATS before 2.10 left it: without its subject transform.
func outsideQueue(t *testing.T) (url string, js jetstream.JetStream, stream jetstream.Stream) {
	t.Helper()
	url = testenv.NATS(t)
	conn, err := nats.Connect(url, nats.Timeout(testenv.Patience))
	testenv.Check(t, err)
	t.Cleanup(conn.Close)
	js, _ = jetstream.New(conn, jetstream.WithDefaultTimeout(testenv.Patience))
	stream, err = js.CreateStream(t.Context(), jetstream.StreamConfig{
		Name: "TELEMD", Subjects: []string{"telemd.v1.>"}, Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew,
	})
	testenv.Check(t, err)
	return url, js, stream
}

func wantReadiness(t *testing.T, d *daemontest.Daemon, status int, text string) {
	t.Helper()
	testenv.Eventually(t, "/readyz to say "+text, func() bool {
		response, err := http.Get(d.URL() + "/readyz")
		testenv.Check(t, err)
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		return response.StatusCode == status && strings.Contains(string(body), text)
	})
}

func TestBatchesThatAnOldNATSAcknowledgedAreStoredAfterItsUpgrade(t *testing.T) {
	t.Parallel()
	url, js, _ := outsideQueue(t)
	for _, body := range []string{
		`{"run": {"id": "stranded", "game": "keep"}, "first_frame": 0, "frame_ms": [16, 17]}`,
		`{"run": {"id": "stranded", "game": "keep"}, "first_frame": 2, "frame_ms": [18], "last": true}`,
	} {
		_, err := js.Publish(t.Context(), "telemd.v1.keep.stranded", []byte(body))
		testenv.Check(t, err)
	}
	d := daemontest.Start(t, func(o *daemon.Options) { o.NATS = url })
	testenv.Eventually(t, "the stranded frames", func() bool { return len(d.SQL("SELECT frame FROM frames WHERE run_id = 'stranded'")) == 3 })
	if status, err := d.Client.Status(t.Context()); err != nil || status.RefusedTotal != 0 {
		t.Errorf("the status is %+v (%v)", status, err)
	}
}

func TestNotReadyWhileBatchesCannotReachAConsumer(t *testing.T) {
	t.Parallel()
	url, js, stream := outsideQueue(t)
	// A work queue lets no two consumers share a subject.
	_, err := stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "somebody", FilterSubject: "telemd.partition.3.>"})
	testenv.Check(t, err)
	d := daemontest.Start(t, func(o *daemon.Options) { o.NATS = url })
	wantReadiness(t, d, http.StatusServiceUnavailable, "refuses a consumer")
	if status, err := d.Client.Status(t.Context()); err != nil || !strings.Contains(strings.Join(status.Problems, ""), "refuses a consumer") {
		t.Errorf("the status is %+v (%v)", status, err)
	}
	testenv.Check(t, stream.DeleteConsumer(t.Context(), "somebody"))
	wantReadiness(t, d, http.StatusOK, "ready")

	info, err := stream.Info(t.Context())
	testenv.Check(t, err)
	info.Config.MaxAge = time.Hour
	_, err = js.UpdateStream(t.Context(), info.Config)
	testenv.Check(t, err)
	wantReadiness(t, d, http.StatusServiceUnavailable, "max_age")
}
