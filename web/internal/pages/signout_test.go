package pages_test

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/telemd/telemd/internal/daemon"
	"github.com/telemd/telemd/internal/daemon/access"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
)

func TestSigningOut(t *testing.T) {
	t.Parallel()
	browser, d := startBrowser(t), daemontest.Start(t, func(o *daemon.Options) { o.Access.RequireTokens = true })
	token := d.Access.Tokens[access.Read]
	const signedOut = `location.pathname === "/signin" && $("#token")`

	t.Run("ends a stream", func(t *testing.T) {
		client := http.Client{Timeout: testenv.Patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		call := func(method, path, body string, cookies ...*http.Cookie) *http.Response {
			request, _ := http.NewRequestWithContext(t.Context(), method, d.URL()+path, strings.NewReader(body))
			for _, cookie := range cookies {
				request.AddCookie(cookie)
			}
			response, err := client.Do(request)
			testenv.Check(t, err)
			return response
		}
		in := call(http.MethodPost, "/signin", "token="+token)
		defer in.Body.Close()
		stream := call(http.MethodGet, "/api/v1/live/stream", "", in.Cookies()...)
		defer stream.Body.Close()
		defer call(http.MethodPost, "/signin", "out=", in.Cookies()...).Body.Close()
		if events, err := io.ReadAll(stream.Body); err != nil || !strings.HasPrefix(string(events), "data: ") {
			t.Errorf("the stream gave %.100q, and then %v", events, err)
		}
	})

	t.Run("leaves nothing to go back to, and a link survives signing in", func(t *testing.T) {
		b := openTab(t, browser, d.URL())
		b.expectError("Failed to load resource")
		b.expectError("Content Security Policy") // The form has no icon.
		b.visit("/sql#q=" + url.QueryEscape("SELECT 'from the link' -- "+strings.Repeat("long ", 9000)))
		b.typeIn("#token", token+kb.Enter)
		b.awaitText("#result", "from the link")
		b.await(`location.hash.length > 45000 && (location.hash = "q=SELECT+'another'")`)
		b.awaitText("#result", "another")

		b.click(`nav a[href="/runs"]`)
		b.awaitText("h1", "Runs")
		b.click(`a[href="/signin"]`)
		b.click("[name=out]")
		b.await(signedOut + ` && !$("[name=out]")`)
		b.await(`(history.go(-2), true)`)
		b.await(signedOut + ` && location.search.includes("runs")`)
	})

	t.Run("closes a page that is open", func(t *testing.T) {
		b := openTab(t, browser, d.URL())
		b.expectError("Failed to load resource")
		b.expectError("Content Security Policy")
		b.visit("/")
		b.typeIn("#token", token+kb.Enter)
		b.awaitText("#live-summary", "0 games playing")
		b.await(`fetch("/signin", {method: "POST", body: "out=", redirect: "manual"})`)
		b.await(signedOut)
	})
}
