package bus_test

import (
	"crypto/tls"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"github.com/telemd/telemd/internal/bus"
	"github.com/telemd/telemd/internal/dev/testenv"
)

// configured starts a stock server from a configuration file's text, and returns its address.
func configured(t *testing.T, config string) string {
	t.Helper()
	address, opts := testenv.FreeAddr(t), &server.Options{NoSigs: true}
	must(t, opts.ProcessConfigString(fmt.Sprintf("listen: %q\n%s", address, config)))
	s, err := server.NewServer(opts)
	must(t, err)
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(testenv.Patience) {
		t.Fatal("NATS did not start")
	}
	return address
}

func withJetStream(t *testing.T) string {
	return fmt.Sprintf("jetstream {store_dir: %q, max_file_store: 100G}\n", t.TempDir())
}

func TestTheManualsAccountsKeepSendersApart(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "security.md"))
	must(t, err)
	_, accounts, _ := strings.Cut(string(page), "```conf\n")
	accounts, _, _ = strings.Cut(accounts, "```")
	t.Setenv("TELEMD_NATS_PASSWORD", "one")
	t.Setenv("GAME_NATS_PASSWORD", "two")
	address := configured(t, withJetStream(t)+accounts)

	b, _ := open(t, bus.Options{URL: "nats://telemd:one@" + address})
	own, err := b.Conn().SubscribeSync("telemd.internal")
	must(t, err, b.Conn().Flush())
	game, err := nats.Connect("nats://game:two@"+address, nats.Timeout(testenv.Patience))
	must(t, err)
	defer game.Close()
	must(t, game.PublishRequest("telemd.v1.keep.r", "telemd.internal", []byte("a")))
	js, _ := jetstream.New(game)
	_, err = js.Publish(t.Context(), "telemd.v1.keep.r", []byte("b"))
	must(t, err)
	takeOver(t, b, bus.PartitionOf("r"), "a", "b")
	if heard, _, _ := own.Pending(); heard != 0 {
		t.Error("an acknowledgement reached one of the daemon's subjects")
	}
}

func TestCredentialsFileAndPrivateAuthority(t *testing.T) {
	user, _ := nkeys.CreateUser()
	account, _ := nkeys.CreateAccount()
	public, _ := user.PublicKey()
	seed, _ := user.Seed()
	operator, _ := nkeys.CreateOperator()
	system, _ := nkeys.CreateAccount()
	name := func(key nkeys.KeyPair) string { public, _ := key.PublicKey(); return public }
	sign := func(claims jwt.Claims, by nkeys.KeyPair) string {
		token, err := claims.Encode(by)
		must(t, err)
		return token
	}
	rights := jwt.NewAccountClaims(name(account))
	rights.Limits.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: -1, Streams: -1, Consumer: -1}
	creds, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(public), account), seed)
	credsFile := filepath.Join(t.TempDir(), "telemd.creds")
	must(t, err, os.WriteFile(credsFile, creds, 0o600))

	cert, key, _ := testenv.Certificate(t, time.Now().Add(time.Hour))
	address := configured(t, withJetStream(t)+fmt.Sprintf(`
		tls {cert_file: %q, key_file: %q, timeout: 30}
		operator: %q
		system_account: %q
		resolver: MEMORY
		resolver_preload {%[4]s: %[5]q, %[6]s: %[7]q}`,
		cert, key, sign(jwt.NewOperatorClaims(name(operator)), operator),
		name(system), sign(jwt.NewAccountClaims(name(system)), operator), name(account), sign(rights, operator)))

	_, err = bus.Probe(t.Context(), bus.Options{URL: address, Credentials: credsFile})
	testenv.WantError(t, err, "certificate")
	_, err = bus.Probe(t.Context(), bus.Options{URL: address, CAFile: cert})
	testenv.WantError(t, err, "uthorization")
	b, _ := open(t, bus.Options{URL: address, Credentials: credsFile, CAFile: cert})
	publish(t, b, "telemd.v1.keep.r", "a")
	takeOver(t, b, bus.PartitionOf("r"), "a")
}

func TestServerWithoutJetStreamIsExplained(t *testing.T) {
	opts := bus.Options{URL: configured(t, "")}
	_, err := bus.Open(t.Context(), opts)
	testenv.WantError(t, err, "start it with -js")
	_, err = bus.Probe(t.Context(), opts)
	testenv.WantError(t, err, "start it with -js")
}

func TestBuiltInServerInsistsOnTLS(t *testing.T) {
	cert, key, _ := testenv.Certificate(t, time.Now().Add(time.Hour))
	pair, err := tls.LoadX509KeyPair(cert, key)
	must(t, err)
	b, _ := open(t, bus.Options{TLS: &tls.Config{Certificates: []tls.Certificate{pair}}})
	conn, err := nats.Connect(strings.Replace(b.URL(), "tls:", "nats:", 1), nats.RootCAs(cert), nats.Timeout(testenv.Patience))
	must(t, err)
	defer conn.Close()
	if !conn.TLSRequired() {
		t.Error("TLS is optional")
	}
	must(t, conn.Publish("telemd.v1.keep.r", nil))
	wantQueued(t, b, 1)
}
