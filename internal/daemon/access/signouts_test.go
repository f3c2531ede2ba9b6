package access_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/telemd/telemd/internal/daemon"
	"github.com/telemd/telemd/internal/daemon/access"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
)

// signIn returns a Cookie header. Its name is that of a cluster behind one address.
func (c caller) signIn(token string, headers ...string) string {
	c.t.Helper()
	headers = append(headers, "Host", "telemd")
	cookie, err := http.ParseSetCookie(c.want(303, "POST /signin", url.Values{"token": {token}}.Encode(), headers...).Get("Set-Cookie"))
	testenv.Check(c.t, err)
	return cookie.Name + "=" + cookie.Value
}

func TestSigningOutEndsThatSessionEverywhere(t *testing.T) {
	const token = "the-admin-token-of-both"
	natsURL := testenv.NATS(t)
	first := daemontest.Start(t, func(o *daemon.Options) { o.NATS, o.Access.Tokens = natsURL, access.Tokens{access.Admin: token} })
	second := daemontest.Start(t, func(o *daemon.Options) {
		o.NATS, o.Access, o.ClickHouse, o.ClickHouseReader = natsURL, first.Options.Access, first.Options.ClickHouse, first.Options.ClickHouseReader
	})
	one, other := caller{t, first.URL(), http.DefaultTransport}, caller{t, second.URL(), http.DefaultTransport}
	leaving, staying, replaced := one.signIn(token), one.signIn(token), one.signIn(token)
	wantEverywhere := func(status int, cookie string) {
		t.Helper()
		for _, c := range []caller{other, one} {
			c.want(status, "GET /api/v1/runs", "", "Cookie", cookie, "Host", "telemd")
		}
	}
	wantEverywhere(200, leaving)
	for _, request := range []string{"GET /runs", "GET /api/v1/runs"} {
		if caching := one.want(200, request, "", "Cookie", leaving, "Host", "telemd").Get("Cache-Control"); caching != "no-store" {
			t.Errorf("%s may be cached: %q", request, caching)
		}
	}

	one.want(303, "POST /signin", "out=", "Cookie", leaving, "Host", "telemd")
	wantEverywhere(401, leaving)
	other.want(401, "DELETE /api/v1/runs/r1", "", "Cookie", leaving, "Host", "telemd")
	wantEverywhere(200, one.signIn(token, "Cookie", replaced))
	wantEverywhere(401, replaced)

	first.Restart()
	wantEverywhere(401, leaving)
	wantEverywhere(200, staying)
}

func TestRefusalsNameTheSender(t *testing.T) {
	d := daemontest.Start(t, func(o *daemon.Options) { o.Access.RequireTokens = true })
	c := caller{t, d.URL(), http.DefaultTransport}
	as := func(role access.Role) []string { return []string{"Authorization", "Bearer " + d.Access.Tokens[role]} }
	c.want(200, "POST /api/v1/batches", batch, as(access.Send)...)
	c.want(409, "POST /api/v1/batches", strings.Replace(batch, `"keep"`, `"other", "machine": "deck-07"`, 1), as(access.Send)...)
	c.want(400, "POST /api/v1/batches", "{", as(access.Send)...)
	c.want(403, "POST /api/v1/batches", batch, as(access.Read)...)
	c.want(401, "POST /api/v1/batches", batch, "Authorization", "Bearer a-wrong-token")
	if _, err := nats.Connect(d.NATSURL(), nats.Timeout(testenv.Patience)); err == nil {
		t.Error("NATS let a stranger in")
	}

	var listed string
	testenv.Eventually(t, "five refusals", func() bool {
		status := d.Query.Status(t.Context())
		listed = ""
		for _, r := range status.Refused {
			listed += fmt.Sprintf("%s %s: %s\n", r.Subject, r.Sender, r.Reason)
		}
		return status.RefusedTotal >= 5
	})
	for _, want := range []string{
		"telemd.v1.other.r1 deck-07 at 127.0.0.1: run r1 belongs",
		"(HTTP) 127.0.0.1: the read token may not POST /api/v1/batches",
		"(HTTP) 127.0.0.1: this daemon does not know that token",
		"(NATS) 127.0.0.1: this daemon needs a token",
	} {
		if !strings.Contains(listed, want) || strings.Contains(listed, "a-wrong-token") {
			t.Errorf("want %q, and no token, in:\n%s", want, listed)
		}
	}
}
