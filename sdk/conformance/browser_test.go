package conformance_test

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/telemd/telemd/internal/dev/browsertest"
	"github.com/telemd/telemd/internal/dev/testenv"
)

func init() { drivers["browser"] = browserDriver }

func browserDriver(t *testing.T) launcher {
	listener, err := net.Listen("tcp", pageAddr)
	testenv.Check(t, err)
	server := &http.Server{Handler: http.FileServer(http.Dir(".."))}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	browser := browsertest.Start(t, chromedp.DisableGPU)
	return func(env map[string]string) game {
		query := url.Values{}
		for name, value := range env {
			query.Set(name, value)
		}
		tab, closeTab := chromedp.NewContext(browser)
		t.Cleanup(closeTab)
		testenv.Check(t, chromedp.Do(tab, chromedp.Navigate("http://"+pageAddr+"/conformance/testdata/driver.html?"+query.Encode())))
		return page{t, tab, closeTab}
	}
}

// page is a game in a tab, which exits by being closed.
type page struct {
	t        *testing.T
	tab      context.Context
	closeTab func()
}

func (p page) play(script string) {
	quoted, err := json.Marshal(script)
	testenv.Check(p.t, err)
	_, err = chromedp.Run(p.tab, chromedp.Evaluate[bool]("play("+string(quoted)+"), true"))
	testenv.Check(p.t, err)
}

func (p page) exit() { p.closeTab() }
