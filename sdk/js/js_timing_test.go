package js_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/telemd/telemd/internal/dev/testenv"
)

// BenchmarkFrameOf64Stats plays two pages at 60 fps side by side, of which one reports. It gives the
// CPU time that this adds to a frame of the main thread, the encoding and sending included.
func BenchmarkFrameOf64Stats(b *testing.B) {
	const frameUS = 1e6 / 60
	s := startSite(b)
	// Pages of two sites are in two processes.
	bare, reporting := s.open(b, strings.Replace(s.url, "127.0.0.1", "localhost", 1), "benchmark"), s.open(b, s.url, "benchmark")
	for _, tab := range []context.Context{bare, reporting} {
		await(b, tab, "play")
		// A player has no debugger that follows each request and timer.
		for _, disable := range []cdp.Command[cdp.Empty, cdp.Empty]{network.Disable, runtime.Disable} {
			_, err := chromedp.Call(tab, disable, cdp.Empty{})
			testenv.Check(b, err)
		}
	}
	eval[bool](b, reporting, "startReporting(), true")
	time.Sleep(10 * time.Second)
	bareUS, reportingUS := startMeter(b, bare), startMeter(b, reporting)
	for b.Loop() {
		time.Sleep(10 * time.Second)
	}
	without := bareUS()
	added := reportingUS() - without
	// The figures mean nothing unless the page reported.
	testenv.Eventually(b, "the last stat", func() bool {
		return len(s.daemon.SQL(fmt.Sprint("SELECT 1 FROM stats WHERE name = 'game/stat_63' HAVING count() >= ", 300*b.N))) > 0
	})
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(without, "bare-µs/frame")
	b.ReportMetric(added, "added-µs/frame")
	b.ReportMetric(100*added/frameUS, "added-%")
}

// startMeter returns what gives the main thread's µs of CPU for each frame since.
func startMeter(b *testing.B, tab context.Context) func() float64 {
	_, err := chromedp.Call(tab, performance.Enable, performance.EnableParams{})
	testenv.Check(b, err)
	read := func() (threadUS, frames float64) {
		result, err := chromedp.Call(tab, performance.GetMetrics, cdp.Empty{})
		testenv.Check(b, err)
		at := slices.IndexFunc(result.Metrics, func(m *performance.Metric) bool { return m.Name == "ThreadTime" })
		return result.Metrics[at].Value * 1e6, eval[float64](b, tab, "frame")
	}
	fromUS, from := read()
	return func() float64 {
		toUS, to := read()
		return (toUS - fromUS) / (to - from)
	}
}
