package bus_test

import (
	"errors"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/telemd/telemd/internal/bus"
	"github.com/telemd/telemd/internal/dev/testenv"
)

var tokens = bus.Tokens{Send: "send-token", Read: "read-token", Admin: "admin-token"}

func connect(t *testing.T, b *bus.Bus, token string) (*nats.Conn, jetstream.JetStream) {
	t.Helper()
	conn, err := nats.Connect(b.URL(), nats.Token(token), nats.Timeout(testenv.Patience), nats.PermissionErrOnSubscribe(true),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(testenv.Patience))
	if err != nil {
		t.Fatal(err)
	}
	return conn, js
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func wantViolation(t *testing.T, conn *nats.Conn, subject string, err error) {
	t.Helper()
	must(t, err, conn.FlushTimeout(testenv.Patience))
	testenv.WantError(t, conn.LastError(), `"`+subject+`"`)
}

func TestOnlyTokensGetIn(t *testing.T) {
	b, _ := open(t, bus.Options{Tokens: tokens})
	for _, option := range []nats.Option{nats.Token(""), nats.Token("send-toke"), nats.UserInfo("send-token", "")} {
		if _, err := nats.Connect(b.URL(), option, nats.Timeout(testenv.Patience)); !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("connect = %v, want a refusal", err)
		}
	}
	conn, err := nats.Connect(b.URL(), nats.UserInfo("game", tokens.Send), nats.Timeout(testenv.Patience))
	must(t, err)
	conn.Close()
	_, admin := connect(t, b, tokens.Admin)
	_, err = admin.Stream(t.Context(), "TELEMD")
	must(t, err)
}

func TestSenderSendsAndReadsNothing(t *testing.T) {
	b, _ := open(t, bus.Options{Tokens: tokens})
	conn, js := connect(t, b, tokens.Send)
	_, err := js.Publish(t.Context(), "telemd.v1.keep.r", []byte("acknowledged"))
	must(t, err, conn.Publish("telemd.v1.keep.r", []byte("plain")))
	wantQueued(t, b, 2)

	for _, subject := range []string{">", "telemd.v1.>", "telemd.>", "_TELEMD_INBOX.>", "$JS.>", "$KV.>"} {
		_, err := conn.SubscribeSync(subject)
		wantViolation(t, conn, subject, err)
	}
	for _, subject := range []string{"$JS.API.STREAM.MSG.GET.TELEMD", "$JS.API.STREAM.PURGE.TELEMD", "$KV.telemd-leases.lease.leader", "_INBOX.x"} {
		wantViolation(t, conn, subject, conn.Publish(subject, nil))
	}

	inboxes, err := conn.SubscribeSync("_INBOX.>")
	must(t, err, conn.Flush())
	takeOver(t, b, bus.PartitionOf("r"), "acknowledged", "plain")
	must(t, conn.Flush())
	if heard, _, _ := inboxes.Pending(); heard != 0 {
		t.Errorf("the sender overheard %d of the daemon's messages", heard)
	}
}

func TestSendersReplySubjectReachesNothing(t *testing.T) {
	b, _ := open(t, bus.Options{Tokens: tokens})
	conn, js := connect(t, b, tokens.Send)
	own, err := b.Conn().SubscribeSync("telemd.internal")
	must(t, err, b.Conn().Flush())
	replies := []string{"telemd.internal", "$KV.telemd-leases.member.x"}
	for _, reply := range replies {
		must(t, conn.PublishRequest("telemd.v1.keep.r", reply, nil))
	}
	// NATS itself drops this one.
	must(t, conn.PublishRequest("telemd.v1.keep.r", "$JS.API.STREAM.PURGE.TELEMD", nil))
	// Acknowledgements go out in order, so the others have been sent when this one arrives.
	_, err = js.Publish(t.Context(), "telemd.v1.keep.r", nil)
	must(t, err, b.Conn().Flush())
	wantQueued(t, b, uint64(len(replies)+1))
	if heard, _, _ := own.Pending(); heard != 0 {
		t.Error("an acknowledgement reached one of the daemon's subjects")
	}
	_, admin := connect(t, b, tokens.Admin)
	leases, err := admin.KeyValue(t.Context(), "telemd-leases")
	must(t, err)
	if _, err := leases.Get(t.Context(), "member.x"); !errors.Is(err, jetstream.ErrKeyNotFound) {
		t.Errorf("a forged member: %v", err)
	}
}

func TestReaderListensAndCannotSend(t *testing.T) {
	b, _ := open(t, bus.Options{Tokens: tokens})
	conn, _ := connect(t, b, tokens.Read)
	batches, err := conn.SubscribeSync("telemd.v1.keep.*")
	must(t, err)
	wantViolation(t, conn, "telemd.v1.keep.r", conn.Publish("telemd.v1.keep.r", []byte("forged")))
	_, sender := connect(t, b, tokens.Send)
	_, err = sender.Publish(t.Context(), "telemd.v1.keep.r", []byte("real"))
	must(t, err)
	if msg, err := batches.NextMsg(testenv.Patience); err != nil || string(msg.Data) != "real" {
		t.Errorf("heard %v, %v", msg, err)
	}
}

func TestQueueSurvivesTurningOnTokens(t *testing.T) {
	opts := bus.Options{Dir: t.TempDir()}
	b, closeBus := open(t, opts)
	publish(t, b, "telemd.v1.keep.r", "a")
	closeBus()
	opts.Tokens = tokens
	b, _ = open(t, opts)
	takeOver(t, b, bus.PartitionOf("r"), "a")
}
