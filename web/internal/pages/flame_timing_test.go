package pages_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/telemd/telemd/internal/daemon/daemontest"
)

// zoomInAndOut turns the wheel once in each of the browser's frames, from the whole chart to
// a 300th of it and back. A frame's work lasts until a message that was posted in it is handled,
// which is after the browser has drawn it.
const zoomInAndOut = `(async (canvas) => {
	const box = canvas.getBoundingClientRect(), channel = new MessageChannel(), times = {Gaps: [], Work: []};
	for (let step = 0, last; step < 120; step++) {
		const begun = new Promise((done) => requestAnimationFrame(() => done(performance.now())));
		canvas.dispatchEvent(new WheelEvent("wheel", {ctrlKey: true, deltaY: step < 60 ? -32 : 32, clientX: box.x + box.width / 2}));
		const start = await begun;
		await new Promise((done) => { channel.port1.onmessage = done; channel.port2.postMessage(0); });
		times.Work.push(performance.now() - start);
		if (last) times.Gaps.push(start - last);
		last = start;
	}
	window.times = times;
})($("#flame canvas"))`

func BenchmarkFlameChart(b *testing.B) {
	browser, d := startBrowser(b), daemontest.Start(b)
	counts := []int{200, 20_000}
	d.Send(crowdedRun("crowded", counts...))
	d.WaitFinal("crowded")
	page := openTab(b, browser, d.URL())
	gaps, work := make([][]float64, len(counts)), make([][]float64, len(counts))
	for b.Loop() {
		for frame := range counts {
			page.visit(fmt.Sprint("/runs/crowded?frame=", frame))
			page.awaitFlame(frame)
			page.await(timelineDrawn)
			page.press("c")
			page.await("%s", zoomInAndOut)
			page.await("window.times")
			times, err := eval[struct{ Gaps, Work []float64 }](page, "window.times")
			if err != nil {
				b.Fatal(err)
			}
			gaps[frame], work[frame] = append(gaps[frame], times.Gaps...), append(work[frame], times.Work...)
		}
	}
	b.ReportMetric(0, "ns/op")
	for frame, count := range counts {
		var totalMS float64
		for _, gap := range gaps[frame] {
			totalMS += gap
		}
		slices.Sort(work[frame])
		b.ReportMetric(1000*float64(len(gaps[frame]))/totalMS, fmt.Sprint("fps@", count))
		b.ReportMetric(work[frame][len(work[frame])/2], fmt.Sprint("p50-ms@", count))
		b.ReportMetric(work[frame][len(work[frame])*99/100], fmt.Sprint("p99-ms@", count))
	}
}
