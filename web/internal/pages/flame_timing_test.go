package pages_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"

	"github.com/telemd/telemd/internal/daemon/daemontest"
)

const zoomSteps = 120

// zoomInAndOut turns the wheel once in each of the browser's frames, from the whole chart to a 300th of it and back.
const zoomInAndOut = `(async (canvas, steps) => {
	const box = canvas.getBoundingClientRect(), start = performance.now();
	for (let step = 0; step < steps; step++) {
		canvas.dispatchEvent(new WheelEvent("wheel", {ctrlKey: true, deltaY: step < steps / 2 ? -32 : 32, clientX: box.x + box.width / 2}));
		await new Promise(requestAnimationFrame);
	}
	window.zoomedMS = performance.now() - start;
})($("#flame canvas"), %d)`

// cpuMS is the CPU time of the page's own thread so far. With no GPU, that thread also fills the canvas's pixels.
func (b *tab) cpuMS() float64 {
	result, err := chromedp.Call(b.ctx, performance.GetMetrics, cdp.Empty{})
	if err != nil {
		b.t.Fatal(err)
	}
	return 1000 * result.Metrics[slices.IndexFunc(result.Metrics, func(m *performance.Metric) bool { return m.Name == "ThreadTime" })].Value
}

func BenchmarkFlameChart(b *testing.B) {
	browser, d := startBrowser(b), daemontest.Start(b)
	counts := []int{200, 20_000}
	d.Send(crowdedRun("crowded", counts...))
	d.WaitFinal("crowded")
	page := openTab(b, browser, d.URL())
	cpuMS, wallMS := make([]float64, len(counts)), make([]float64, len(counts))
	for b.Loop() {
		for frame := range counts {
			page.visit(fmt.Sprint("/runs/crowded?frame=", frame))
			page.awaitFlame(frame)
			page.await(timelineDrawn)
			page.press("c")
			if _, err := chromedp.Call(page.ctx, performance.Enable, performance.EnableParams{}); err != nil {
				b.Fatal(err)
			}
			before := page.cpuMS()
			page.await(zoomInAndOut, zoomSteps)
			page.await("window.zoomedMS")
			cpuMS[frame] += page.cpuMS() - before
			ms, err := eval[float64](page, "window.zoomedMS")
			if err != nil {
				b.Fatal(err)
			}
			wallMS[frame] += ms
		}
	}
	b.ReportMetric(0, "ns/op")
	for frame, count := range counts {
		steps := float64(b.N * zoomSteps)
		b.ReportMetric(cpuMS[frame]/steps, fmt.Sprint("cpu-ms@", count))
		b.ReportMetric(1000*steps/wallMS[frame], fmt.Sprint("fps@", count))
	}
}
