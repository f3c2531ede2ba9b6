package main

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/genproto/pluginv2"

	"github.com/telemd/telemd/internal/dev/testenv"
)

func testHealth(t *testing.T, w fixture) {
	f := func(s settings, healthy bool, want string) {
		t.Helper()
		got := must(w.with(s).health(t.Context()))(t)
		if (got.Status == pluginv2.CheckHealthResponse_OK) != healthy || !strings.Contains(got.Message, want) || strings.Contains(got.Message, "--") {
			t.Errorf("%+v: %s, %q; want %q, and no flag", s, got.Status, got.Message, want)
		}
	}
	answering := func(body string) settings {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
		t.Cleanup(server.Close)
		return settings{URL: server.URL}
	}
	f(w.settings(readToken), true, "Connected to telemd")
	f(w.settings(""), false, "give the read token")
	f(w.settings("a-token-that-is-wrong"), false, "give the read token")
	f(settings{}, false, "the URL is empty")
	f(settings{URL: "ftp://" + testenv.FreeAddr(t)}, false, "bad server address")
	f(settings{URL: "http://" + testenv.FreeAddr(t)}, false, "connection refused); check that telemd runs")
	f(settings{URL: w.url, JSONData: json.RawMessage(`{"publicUrl": "javascript:alert(1)"}`)}, false, "URL for links")
	f(answering("<html>"), false, "as telemd does")
	f(answering("{}"), false, "as telemd does")
	f(answering(`{"started": "2026-03-02T00:00:00Z", "problems": ["the queue is full"]}`), false, "reports: the queue is full")
	f(answering(`{"started": "2026-03-02T00:00:00Z"}`), true, "no runs yet")

	front := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(must(url.Parse(w.url))(t)))
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	front.StartTLS()
	defer front.Close()
	secure := w.settings(readToken)
	secure.URL = front.URL
	f(secure, false, "give its CA certificate")
	secure.SecureJSONData["tlsCACert"] = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}))
	f(secure, true, "Connected to telemd")

	if refused := w.with(w.settings("")).ask(t, last(time.Hour), `{}`); refused.Error == nil || refused.Status == http.StatusUnauthorized {
		t.Errorf("a query with no token: status %d, error %v; a 401 would sign the user out of Grafana", refused.Status, refused.Error)
	}
}
