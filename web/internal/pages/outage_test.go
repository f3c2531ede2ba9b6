package pages_test

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/telemd/telemd/internal/daemon"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
)

// valve is a proxy that can hold all traffic back, so that what is behind it takes connections and answers none.
type valve struct {
	address string
	shut    sync.RWMutex
}

func newValve(t *testing.T, to string) *valve {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	v := &valve{address: listener.Addr().String()}
	pass := func(into, from net.Conn) {
		_, _ = io.Copy(heldWriter{v, into}, from)
		_ = into.Close()
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", to)
			if err != nil {
				_ = near.Close()
				continue
			}
			go pass(near, far)
			go pass(far, near)
		}
	}()
	return v
}

// hold shuts the valve until release is called, or the test ends.
func (v *valve) hold(t *testing.T) (release func()) {
	v.shut.Lock()
	release = sync.OnceFunc(v.shut.Unlock)
	t.Cleanup(release)
	return release
}

type heldWriter struct {
	*valve
	into io.Writer
}

func (w heldWriter) Write(p []byte) (int, error) {
	w.shut.RLock()
	defer w.shut.RUnlock()
	return w.into.Write(p)
}

const allIsWell = `$("main").innerText.includes("All is well")`

func TestAnOutageIsNamed(t *testing.T) {
	t.Parallel()
	var store *valve
	browser, d := startBrowser(t), daemontest.Start(t, func(o *daemon.Options) {
		dsn, err := url.Parse(o.ClickHouse)
		testenv.Check(t, err)
		store = newValve(t, dsn.Host)
		o.ClickHouse = strings.Replace(o.ClickHouse, dsn.Host, store.address, 1)
		o.ClickHouseReader = strings.Replace(o.ClickHouseReader, dsn.Host, store.address, 1)
	})
	front := newValve(t, strings.TrimPrefix(d.URL(), "http://"))
	b := openTab(t, browser, "http://"+front.address)
	b.expectError("Failed to load resource")
	b.visit("/status")
	b.await(allIsWell)

	release := store.hold(t)
	var pages sync.WaitGroup
	for _, address := range []string{"/", "/runs", "/runs/r", "/findings", "/builds", "/sql", "/api/v1/runs"} {
		pages.Go(func() {
			status, _, body := fetch(t, d, address)
			triesAgain := strings.HasPrefix(address, "/api/") || strings.Contains(body, "data-refresh")
			if status != http.StatusServiceUnavailable || !strings.Contains(body, "ClickHouse is not answering") || !triesAgain {
				t.Errorf("%s: status %d: %.400s", address, status, mainOf(body))
			}
		})
	}
	b.awaitText("#outage", "ClickHouse is not answering")
	b.await("!" + allIsWell)
	b.awaitText("#refused", "Not known")
	pages.Wait()
	release()
	b.await(allIsWell + ` && !$("#outage").textContent`)

	front.hold(t)
	b.awaitText("#outage", "telemd does not answer")
	b.await("!" + allIsWell)
}
