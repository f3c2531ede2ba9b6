package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func connect(t *testing.T, opts client.Options) *client.Client {
	t.Helper()
	c, err := client.New(opts)
	testenv.Check(t, err)
	return c
}

// serve returns a client of a server that gives each answer in turn, and then repeats the last.
func serve(t *testing.T, answers ...http.HandlerFunc) (c *client.Client, calls *atomic.Int64) {
	calls = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answers[min(int(calls.Add(1)), len(answers))-1](w, r)
	}))
	t.Cleanup(server.Close)
	return connect(t, client.Options{URL: server.URL}), calls
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func batch(id string, last bool) *telemetry.Batch {
	return &telemetry.Batch{Run: telemetry.Run{ID: id, Game: "keep"}, FrameMS: []float32{16, 17}, Last: last}
}

func TestAddresses(t *testing.T) {
	for given, want := range map[string]string{
		"perf:7470": "http://perf:7470", "https://perf/telemd//": "https://perf/telemd", "[::1]:7470": "http://[::1]:7470",
		"": "", "http://": "", "nats://perf:4222": "", "http://perf:port": "", "http://me:secret@perf": "",
	} {
		switch c, err := client.New(client.Options{URL: given}); {
		case want != "" && (err != nil || c.URL() != want):
			t.Errorf("%q: got %v, %v, want %s", given, c, err, want)
		case want == "" && (err == nil || strings.Contains(err.Error(), "secret")):
			t.Errorf("%q: error = %v, want one that quotes no password", given, err)
		}
	}
}

func TestARequestCarriesItsTokenAndEscapesItsText(t *testing.T) {
	seen := make(chan string, 2)
	plain, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		seen <- fmt.Sprint(r.Method, " ", r.RequestURI, " ", r.Header.Get("Authorization"))
		_, _ = io.WriteString(w, "null")
	})
	c := connect(t, client.Options{URL: plain.URL() + "/proxied/", Token: "pasted\n"})
	_, deleteErr := c.DeleteRun(t.Context(), "a/b?c")
	_, listErr := c.Runs(t.Context(), model.RunFilter{Build: []string{"x&y"}})
	testenv.Check(t, errors.Join(deleteErr, listErr))
	for _, want := range []string{"DELETE /proxied/api/v1/runs/a%2Fb%3Fc Bearer pasted", "GET /proxied/api/v1/runs?build=x%26y Bearer pasted"} {
		if got := <-seen; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFailuresNameTheWayOut(t *testing.T) {
	fails := func(c *client.Client, unreachable bool, want string) {
		t.Helper()
		_, err := c.Status(t.Context())
		testenv.WantError(t, err, want)
		if errors.Is(err, client.ErrUnreachable) != unreachable {
			t.Errorf("%v: want unreachable = %t", err, unreachable)
		}
	}
	c, _ := serve(t, answer(http.StatusForbidden, `{"error": "needs the admin token"}`), answer(http.StatusBadGateway, "<html>"), answer(http.StatusOK, "<html>"))
	fails(c, false, "needs the admin token")
	fails(c, false, "answered 502 Bad Gateway, and not as telemd does")
	fails(c, false, "did not answer as telemd does")
	fails(connect(t, client.Options{URL: strings.Replace(c.URL(), "http", "https", 1)}), true, "start its address with http://")
	fails(connect(t, client.Options{URL: testenv.FreeAddr(t)}), true, "telemd serve")
	c, _ = serve(t, hangUp)
	fails(c, true, "start its address with https://")

	secure := httptest.NewUnstartedServer(answer(http.StatusOK, "{}"))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	fails(connect(t, client.Options{URL: secure.URL}), true, "SSL_CERT_FILE")
}

func TestTheSinkRetriesOnlyWhatMayPass(t *testing.T) {
	ok, busy := answer(http.StatusOK, "{}"), answer(http.StatusServiceUnavailable, `{"error": "full"}`)
	c, calls := serve(t, hangUp, busy, ok, hangUp, busy, ok, answer(http.StatusConflict, `{"error": "another game's"}`))
	sink := c.Sink(t.Context())
	if err := sink.Send(batch("r", false)); !errors.Is(err, client.ErrUnreachable) || calls.Load() != 1 {
		t.Errorf("a server that never answered: %v after %d calls", err, calls.Load())
	}
	for _, want := range []int64{3, 6} {
		if err := sink.Send(batch("r", false)); err != nil || calls.Load() != want {
			t.Errorf("got %v after %d calls, want success after %d", err, calls.Load(), want)
		}
	}
	if err := sink.Send(batch("r", false)); !client.IsStatus(err, http.StatusConflict) || calls.Load() != 7 {
		t.Errorf("a refusal: %v after %d calls", err, calls.Load())
	}

	ctx, cancel := context.WithCancel(t.Context())
	c, _ = serve(t, busy, func(w http.ResponseWriter, r *http.Request) { cancel(); busy(w, r) })
	if err := c.Sink(ctx).Send(batch("r", false)); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}
