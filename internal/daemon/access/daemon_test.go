package access_test

import (
	"bytes"
	"crypto/tls"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/telemd/telemd/internal/daemon"
	"github.com/telemd/telemd/internal/daemon/access"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const batch = `{"run": {"id": "r1", "game": "keep"}, "frame_ms": [16], "last": true}`

// caller makes requests as they are written, and follows no redirect.
type caller struct {
	t         *testing.T
	base      string
	transport http.RoundTripper
}

// want sends "METHOD /path" with headers in pairs, and returns the response's headers.
func (c caller) want(status int, request, body string, headers ...string) http.Header {
	c.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(c.t.Context(), method, c.base+path, strings.NewReader(body))
	if err != nil {
		c.t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host, r.Close = r.Header.Get("Host"), true
	response, err := c.transport.RoundTrip(r)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	if text, _ := io.ReadAll(response.Body); response.StatusCode != status {
		c.t.Errorf("%s %v = %d, want %d: %.200s", request, headers, response.StatusCode, status, text)
	}
	return response.Header
}

func TestPagesFromElsewhereCannotReachLoopback(t *testing.T) {
	d := daemontest.Start(t, func(o *daemon.Options) { o.Access.Hosts = []string{"perf.example"} })
	c := caller{t, d.URL(), http.DefaultTransport}
	c.want(200, "GET /api/v1/runs", "")
	c.want(200, "POST /api/v1/batches", batch, "Origin", d.URL(), "Sec-Fetch-Site", "same-origin")
	c.want(200, "GET /api/v1/runs", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document")
	c.want(200, "GET /api/v1/runs", "", "Host", "perf.example", "Origin", "https://perf.example")
	for _, request := range []string{"GET /", "GET /api/v1/runs", "POST /api/v1/batches", "OPTIONS /api/v1/sql", "GET /metrics"} {
		c.want(403, request, "", "Host", "evil.example")
		c.want(403, request, "", "Host", "evil.example", "X-Forwarded-Host", "localhost")
		c.want(403, request, "", "Origin", "http://evil.example")
		c.want(403, request, "", "Origin", "null")
		c.want(403, request, "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "script")
		c.want(403, request, "", "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "iframe")
	}
}

func TestAnAllowedOriginPostsBatchesAndNothingElse(t *testing.T) {
	const game, local = "https://game.example", "http://localhost:5173"
	d := daemontest.Start(t, daemontest.WithConfig(t, "allow_origins: ["+local+"]"), func(o *daemon.Options) {
		o.Access = access.Options{RequireTokens: true, Origins: []string{"https://Game.example:443/"}}
	})
	c := caller{t, d.URL(), http.DefaultTransport}
	// from checks too that the page may read the answer only if it is meant to.
	from := func(origin string, readable bool, status int, request string, headers ...string) http.Header {
		t.Helper()
		answer := c.want(status, request, batch, append(headers, "Origin", origin, "Sec-Fetch-Site", "cross-site")...)
		if got := answer.Get("Access-Control-Allow-Origin"); (got == origin) != readable || answer.Get("Access-Control-Allow-Credentials") != "" {
			t.Errorf("%s from %s: the headers are %v", request, origin, answer)
		}
		return answer
	}
	send, admin := "Bearer "+d.Access.Tokens[access.Send], "Bearer "+d.Access.Tokens[access.Admin]
	for _, origin := range []string{game, local} {
		preflight := from(origin, true, 204, "OPTIONS /api/v1/batches", "Access-Control-Request-Method", "POST")
		if got := preflight.Get("Access-Control-Allow-Headers"); !strings.Contains(got, "Authorization") {
			t.Errorf("the preflight allows the headers %q", got)
		}
		from(origin, true, 200, "POST /api/v1/batches", "Authorization", send)
		from(origin, true, 401, "POST /api/v1/batches")
	}
	for _, request := range []string{"GET /", "GET /healthz", "GET /api/v1/runs", "GET /api/v1/batches", "POST /api/v1/sql", "POST /api/v1/flush", "OPTIONS /api/v1/sql"} {
		from(game, false, 403, request, "Authorization", admin, "Access-Control-Request-Method", "POST")
	}
	from(game, false, 403, "OPTIONS /api/v1/batches", "Access-Control-Request-Method", "DELETE")
	for _, origin := range []string{"http://game.example", "https://game.example:8443", "https://www.game.example", "null"} {
		from(origin, false, 403, "OPTIONS /api/v1/batches", "Access-Control-Request-Method", "POST")
		from(origin, false, 403, "POST /api/v1/batches", "Authorization", send)
	}
	testenv.Eventually(t, "the status to name the refused origin", func() bool {
		return len(d.SQL("SELECT 1 FROM refusals WHERE reason LIKE '%www.game.example%--allow-origin%'")) > 0
	})
}

func TestWhatIsNotAnOriginIsRefused(t *testing.T) {
	for address, want := range map[string]string{
		"*": "in full", "null": "in full", "localhost:5173": "in full", "https://*.example.com": "in full", "": "in full",
		"https://example.com/game/": "write https://example.com,", "https://example.com?a=b": "write https://example.com,",
	} {
		_, err := access.NewPolicy(t.TempDir(), access.Options{Origins: []string{address}})
		testenv.WantError(t, err, want)
	}
}

type syncBuffer struct {
	sync.Mutex
	bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.Write(p)
}

func TestEachTokenAllowsItsOwnRoutes(t *testing.T) {
	cert, key, trust := testenv.Certificate(t, time.Now().Add(time.Hour))
	var log syncBuffer
	d := daemontest.Start(t, func(o *daemon.Options) {
		o.Access = access.Options{RequireTokens: true, CertFile: cert, KeyFile: key}
		o.Log = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	})
	tokens := d.Access.Tokens
	c := caller{t, d.URL(), &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trust}}}
	statuses := func(request, body string, nobody, send, read, admin int) {
		t.Helper()
		c.want(nobody, request, body)
		c.want(nobody, request, body, "Authorization", "Bearer "+tokens[access.Admin]+"x")
		for role, status := range map[access.Role]int{access.Send: send, access.Read: read, access.Admin: admin} {
			c.want(status, request, body, "Authorization", "Bearer "+tokens[role], "Host", "telemd:7470")
		}
	}
	statuses("GET /healthz", "", 200, 200, 200, 200)
	statuses("GET /readyz", "", 200, 200, 200, 200)
	statuses("POST /api/v1/batches", batch, 401, 200, 403, 200)
	statuses("GET /api/v1/runs", "", 401, 403, 200, 200)
	statuses("GET /API/V1/RUNS/", "", 401, 403, 200, 200)
	statuses("POST /api/v1/sql", `{"query": "SELECT 1"}`, 401, 403, 200, 200)
	statuses("GET /metrics", "", 401, 403, 200, 200)
	statuses("DELETE /api/v1/runs/absent", "", 401, 403, 403, 404)
	statuses("GET /api/v1/experiments", "", 401, 403, 200, 200)
	statuses("PUT /api/v1/experiments/e", `{"kind": "ab", "state": "running", "ab": {}}`, 401, 403, 403, 200)
	statuses("GET /a-page-added-later", "", 401, 403, 404, 404)
	statuses("GET /api/v1/../../metrics", "", 401, 404, 404, 404)

	if _, err := nats.Connect(d.NATSURL(), nats.RootCAs(cert), nats.Token("a-wrong-token"), nats.Timeout(testenv.Patience)); err == nil {
		t.Error("NATS let a stranger in")
	}
	conn, err := nats.Connect(d.NATSURL(), nats.RootCAs(cert), nats.Token(tokens[access.Send]), nats.Timeout(testenv.Patience))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_ = conn.Publish("forbidden", nil)
	if reply, err := conn.Request("telemd.v1.keep.r1", []byte(batch), testenv.Patience); err != nil || !bytes.Contains(reply.Data, []byte(`"seq"`)) {
		t.Errorf("no acknowledgement over NATS: %v", err)
	}

	_ = d.Stop()
	login, _ := url.Parse(d.Options.ClickHouse)
	password, _ := login.User.Password()
	for _, secret := range []string{tokens[access.Send], tokens[access.Read], tokens[access.Admin], "a-wrong-token", password} {
		if strings.Contains(log.String(), secret) {
			t.Errorf("the log holds %s:\n%s", secret, log.String())
		}
	}
}

func TestSigningIn(t *testing.T) {
	d := daemontest.Start(t, func(o *daemon.Options) { o.Access.RequireTokens = true })
	c := caller{t, d.URL(), http.DefaultTransport}
	signIn := func(status int, token, next string) http.Header {
		t.Helper()
		return c.want(status, "POST /signin", url.Values{"token": {token}, "next": {next}}.Encode())
	}
	if to := c.want(303, "GET /runs?game=keep", "", "Accept", "text/html").Get("Location"); to != "/signin?next=%2Fruns%3Fgame%3Dkeep" {
		t.Errorf("a browser is sent to %s", to)
	}
	signIn(401, "guess", "/")
	signIn(403, d.Access.Tokens[access.Send], "/")

	read := d.Access.Tokens[access.Read]
	for next, want := range map[string]string{
		"/runs?game=keep": "/runs?game=keep", "": "/", "//evil.example": "/", `/\evil.example`: "/", "/\t/evil.example": "/", "https://evil.example": "/", "/a\r\nX: y": "/",
	} {
		if got := signIn(303, read, next).Get("Location"); got != want {
			t.Errorf("next %q leads to %q, want %q", next, got, want)
		}
	}
	cookie, err := http.ParseSetCookie(signIn(303, " "+read+"\n", "/").Get("Set-Cookie"))
	if err != nil || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
		t.Fatalf("cookie = %v (error %v)", cookie, err)
	}
	session := cookie.Name + "=" + cookie.Value
	c.want(200, "GET /api/v1/runs", "", "Cookie", session)
	c.want(403, "DELETE /api/v1/runs/r1", "", "Cookie", session)
	c.want(403, "POST /api/v1/sql", `{"query": "SELECT 1"}`, "Cookie", session, "Origin", "http://127.0.0.1:3000")
	if gone, err := http.ParseSetCookie(c.want(303, "POST /signin", "out=", "Cookie", session).Get("Set-Cookie")); err != nil || gone.Name != cookie.Name || gone.Value != "" {
		t.Errorf("after signing out: %v (error %v)", gone, err)
	}
}
