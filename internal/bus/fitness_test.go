package bus_test

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/telemd/telemd/internal/bus"
	"github.com/telemd/telemd/internal/dev/testenv"
)

func admin(t *testing.T, url string) jetstream.JetStream {
	t.Helper()
	conn, err := nats.Connect(url, nats.Timeout(testenv.Patience))
	must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(testenv.Patience))
	must(t, err)
	return js
}

func TestAnOldServerIsRefusedBeforeAnythingIsMade(t *testing.T) {
	opts := bus.Options{URL: testenv.OldNATS(t)}
	js := admin(t, opts.URL)
	want := "version " + js.Conn().ConnectedServerVersion() + ", and telemd needs 2.10"
	for range 2 {
		_, err := bus.Open(t.Context(), opts)
		testenv.WantError(t, err, want)
	}
	_, err := bus.Probe(t.Context(), opts)
	testenv.WantError(t, err, want)
	if account, err := js.AccountInfo(t.Context()); err != nil || account.Streams != 0 {
		t.Errorf("the account is %+v (%v), want no streams", account, err)
	}
}

func TestAQueueThatWouldLoseBatchesIsRefused(t *testing.T) {
	opts := bus.Options{URL: testenv.NATS(t)}
	js := admin(t, opts.URL)
	_, closeBus := open(t, opts)
	closeBus()
	stream, err := js.Stream(t.Context(), "TELEMD")
	must(t, err)
	for want, spoil := range map[string]func(*jetstream.StreamConfig){
		"not a work queue": func(c *jetstream.StreamConfig) { c.Retention = jetstream.InterestPolicy },
		"subjects":         func(c *jetstream.StreamConfig) { c.Subjects = []string{"telemd.v1.*.*"} },
		"not telemd's": func(c *jetstream.StreamConfig) {
			c.SubjectTransform = &jetstream.SubjectTransformConfig{Source: "telemd.v1.>", Destination: "elsewhere.>"}
		},
		"discard to new":       func(c *jetstream.StreamConfig) { c.Discard = jetstream.DiscardOld },
		"max_age":              func(c *jetstream.StreamConfig) { c.MaxAge = time.Hour },
		"max_msgs_per_subject": func(c *jetstream.StreamConfig) { c.MaxMsgsPerSubject = 10 },
		"16 consumers":         func(c *jetstream.StreamConfig) { c.MaxConsumers = bus.Partitions },
		"in memory":            func(c *jetstream.StreamConfig) { c.Storage, c.MaxBytes = jetstream.MemoryStorage, 1<<20 },
		"before it has":        func(c *jetstream.StreamConfig) { c.PersistMode = jetstream.AsyncPersistMode },
		"no_ack":               func(c *jetstream.StreamConfig) { c.NoAck = true },
	} {
		config := stream.CachedInfo().Config
		spoil(&config)
		must(t, js.DeleteStream(t.Context(), config.Name))
		_, err := js.CreateStream(t.Context(), config)
		must(t, err)
		_, err = bus.Open(t.Context(), opts)
		testenv.WantError(t, err, want)
		_, err = bus.Probe(t.Context(), opts)
		testenv.WantError(t, err, want)
	}
}
