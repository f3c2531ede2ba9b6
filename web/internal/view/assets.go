package view

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"sync"
	"time"

	"github.com/telemd/telemd/internal/lib/npmpkg"
)

// Asset is a style, script or icon.
type Asset struct {
	Body []byte
	// Type is its media type, and Tag its entity tag.
	Type, Tag string
}

func newAsset(name string, body []byte) Asset {
	// The system's own table would not do: on Windows it may call .js plain text.
	types := map[string]string{".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}
	sum := sha256.Sum256(body)
	return Asset{Body: body, Type: types[path.Ext(name)], Tag: fmt.Sprintf(`"%x"`, sum[:8])}
}

// Static returns one of our own assets.
func Static(name string) (Asset, bool) {
	body, err := files.ReadFile("static/" + name)
	return newAsset(name, body), err == nil
}

// Charts is uPlot, which is fetched rather than embedded.
type Charts struct {
	// settled is closed when the fetch has ended, either way, and err then says how.
	settled chan struct{}
	err     error

	// mu guards assets, which is nil until uPlot is found.
	mu     sync.Mutex
	assets map[string]Asset
}

// FetchCharts gets uPlot in the background, so that a daemon starts without it.
func FetchCharts(ctx context.Context) *Charts {
	charts := &Charts{settled: make(chan struct{})}
	go func() {
		defer close(charts.settled)
		_, charts.err = npmpkg.UPlot().Dir(ctx, nil)
	}()
	return charts
}

// Missing says why there are no charts, or nothing. It gives a first fetch a moment to finish.
func (c *Charts) Missing() string {
	const moment = 2 * time.Second
	select {
	case <-c.settled:
	case <-time.After(moment):
		return "the chart library is still being fetched; reload in a moment"
	}
	switch {
	case c.load() != nil:
		return ""
	case c.err != nil:
		return c.err.Error() + ", then restart the daemon"
	}
	return "the chart library's files cannot be read; restart the daemon to fetch them again"
}

// Asset returns one of uPlot's files.
func (c *Charts) Asset(name string) (Asset, bool) {
	asset, found := c.load()[name]
	return asset, found
}

// load looks again each time until it succeeds, since another process may fetch the files.
func (c *Charts) load() map[string]Asset {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.assets != nil {
		return c.assets
	}
	dir, installed := npmpkg.UPlot().Installed()
	if !installed {
		return nil
	}
	assets := map[string]Asset{}
	for _, name := range []string{"uPlot.esm.js", "uPlot.min.css"} {
		body, err := os.ReadFile(filepath.Join(dir, "dist", name))
		if err != nil {
			return nil
		}
		assets[name] = newAsset(name, body)
	}
	c.assets = assets
	return assets
}
