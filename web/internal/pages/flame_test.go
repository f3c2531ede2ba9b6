package pages_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

const (
	stalledFrame = 200
	// The chart's measures, in pixels.
	flameAxis, flameLine = 22, 19
)

// stalledRun has 400 frames of 20 ms, with scopes in every tenth. In stalledFrame the game waits 100 ms longer for a worker.
func stalledRun(id string) *telemetry.Batch {
	b := &telemetry.Batch{Run: newWalk(id).run, Last: true}
	for frame := range uint64(400) {
		var stall float32
		if frame == stalledFrame {
			stall = 100
		}
		b.FrameMS = append(b.FrameMS, 20+stall)
		if frame%10 != 0 {
			continue
		}
		for _, s := range []telemetry.Scope{
			{Name: "World::Tick", MS: 18 + stall},
			{Name: "Physics::Step", StartMS: 1, MS: 8},
			{Name: "Think", Subject: "Goblin", StartMS: 9, MS: 0.004},
			{Name: "Think", Subject: hostile, StartMS: 9.5, MS: 0.002},
			{Name: "Jobs::Wait", StartMS: 10, MS: 6 + stall},
			{Thread: "worker 10", Name: hostile, StartMS: 2, MS: 1},
			{Thread: "worker 2", Name: "Jobs::Run", StartMS: 10.5, MS: 5 + stall},
			{Thread: "worker 2", Name: "Nav::RebuildTile", Subject: "crypt_3_7", StartMS: 11, MS: 4 + stall},
		} {
			s.Frame = frame
			b.Scopes = append(b.Scopes, s)
		}
	}
	return b
}

func (b *tab) awaitFlame(frame int) {
	b.t.Helper()
	b.await(`$("#flame").dataset.frame === "%d" && $("#flame").ariaBusy === "false" && !$("#flame").hidden`, frame)
}

// awaitRange waits until the address has the chart's range.
func (b *tab) awaitRange(fromMS, toMS, withinMS float64) {
	b.t.Helper()
	b.await(`(q => q.has("scope_to_ms") && Math.abs(q.get("scope_from_ms") - %g) <= %[3]g && Math.abs(q.get("scope_to_ms") - %[2]g) <= %[3]g)(new URLSearchParams(location.search))`,
		fromMS, toMS, withinMS)
}

// onFlame is the point in the window of a time in the stalled frame, on a line of the chart.
func (b *tab) onFlame(ms float64, line int) (x, y float64) {
	b.t.Helper()
	x, _ = b.spot("#flame canvas", ms/120)
	top, err := eval[float64](b, `$("#flame canvas").getBoundingClientRect().top`)
	if err != nil {
		b.t.Fatal(err)
	}
	return x, top + flameAxis + (float64(line)+0.5)*flameLine
}

// isPainted is JavaScript that says whether the chart has a colour of the theme, a share of the way across a line.
func isPainted(across float64, line int, colour string) string {
	return fmt.Sprintf(`((canvas, probe) => {
		probe.style.color = "var(--%s)";
		const copy = new OffscreenCanvas(1, 1).getContext("2d");
		copy.drawImage(canvas, -Math.round(canvas.width * %g), -%d);
		return getComputedStyle(probe).color === "rgb(" + copy.getImageData(0, 0, 1, 1).data.slice(0, 3).join(", ") + ")";
	})($("#flame canvas"), $("#flame canvas"))`, colour, across, flameAxis+line*flameLine+2)
}

func TestTheFlameChart(t *testing.T) {
	browser, d := startBrowser(t), daemontest.Start(t)
	crowded := crowdedRun("crowded", 20_000, 200)
	d.Send(stalledRun("stalled"), crowded, newWalk("plain").whole())
	d.WaitFinal("stalled", "crowded", "plain")
	inTab := func(name string, test func(*tab)) {
		t.Run(name, func(t *testing.T) { test(openTab(t, browser, d.URL())) })
	}
	// The lines are the game's title and two rows, then worker 2's title and two rows, and then worker 10's.
	const stallLine = 5
	const selected = "#flame-selected"

	inTab("a finding opens on its cause", func(b *tab) {
		b.visit("/findings/" + d.Findings(model.FindingFilter{Run: []string{"stalled"}})[0].ID)
		b.awaitFlame(stalledFrame)
		b.awaitText(selected, "worker 2: Jobs::Run › Nav::RebuildTile (crypt_3_7) 104 ms")
		b.await(`$("#flame").offsetTop < $("#timeline").getBoundingClientRect().top`)
		b.await(`[...$("#self-times [aria-current]").cells].map(cell => cell.textContent).join() === "Nav::RebuildTile,worker 2,1,104,4,+100"`)
		b.awaitText("#self-times tbody tr", "Nav::RebuildTile")
		for range 2 {
			b.await("%s && %s", isPainted(0.5, stallLine, "bad"), isPainted(0.985, stallLine, "panel"))
			b.press("t")
		}
		b.do(chromedp.EmulateViewport(360, 740))
		b.await(`$("#flame canvas").width < 360 && $("#flame").scrollWidth < 360 && %s`, isPainted(0.9, stallLine, "bad"))
	})

	inTab("keys", func(b *tab) {
		b.visit("/runs/stalled")
		b.awaitFlame(stalledFrame)
		b.press("c")
		for _, step := range [][2]string{
			{kb.ArrowUp, "worker 2: Jobs::Run 105 ms"},
			{kb.ArrowUp, "game: World::Tick 118 ms"},
			{kb.ArrowDown, "Jobs::Wait"},
			{kb.ArrowLeft + kb.ArrowLeft, "Think (Goblin) 4 µs"},
			{kb.ArrowLeft + kb.ArrowLeft + "f", "Physics::Step"},
		} {
			b.press(step[0])
			b.awaitText(selected, step[1])
		}
		b.awaitRange(0.6, 9.4, 0.01)
		b.press("wd")
		b.awaitRange(3.9, 8.3, 0.01)
		b.await(`!new URLSearchParams(location.search).has("from_ms") && $("#inspector").dataset.frame === "%d"`, stalledFrame)

		b.do(chromedp.Reload())
		b.awaitFlame(stalledFrame)
		b.press("cd")
		b.awaitRange(5, 9.4, 0.01)
		b.press("0")
		b.await(`!location.search.includes("scope_to_ms")`)

		b.press("]")
		b.awaitFlame(stalledFrame + 10)
		b.await(`$("#inspector").dataset.frame === "%d" && !$(%q).textContent`, stalledFrame+10, selected)
		b.click(`#inspector [aria-label="Next frame"]`)
		b.awaitFlame(stalledFrame + 11)
		b.click(`#flame .empty button`)
		b.awaitFlame(stalledFrame + 10)
	})

	inTab("search and the table", func(b *tab) {
		b.visit("/runs/stalled")
		b.awaitFlame(stalledFrame)
		b.click(`#self-times [data-column="calls"] button`)
		b.awaitText("#self-times tbody tr", "Think")
		b.awaitText("#self-times tbody tr:last-child", "unmeasured")
		b.click("#self-times tbody button")
		b.awaitText(selected, "Think (Goblin)")
		b.awaitRange(8.992, 9.012, 0.001)

		b.press("0/SCRIPT>")
		b.awaitText("#flame-found", "2 scopes")
		b.await(`$("#self-times tbody").rows.length === 2 && !%s && %s`, isPainted(0.5, stallLine, "bad"), isPainted(9.5/120, 2, "accent"))
		b.press(kb.Enter)
		b.awaitText(selected, "worker 10: "+hostile)
		b.press(kb.Escape + "n")
		b.awaitText(selected, "Think ("+hostile+")")
		b.await(`new URLSearchParams(location.search).get("scope").endsWith("SCRIPT>") && !window.hacked`)
		b.typeIn("#flame-search", "x")
		b.awaitText("#flame-found", "none found")
	})

	inTab("the mouse", func(b *tab) {
		b.visit("/runs/stalled")
		b.awaitFlame(stalledFrame)
		x, y := b.onFlame(5, 2)
		b.do(chromedp.MouseEvent("mouseMoved", x, y))
		b.awaitText("#flame-tip:not([hidden])", "Physics::Step 8 ms")
		b.do(chromedp.MouseClickXY(x, y))
		b.awaitText(selected, "Physics::Step")

		b.do(chromedp.MouseClickXY(b.onFlame(60, 0)))
		b.await("%s", isPainted(0.5, stallLine-1, "bad"))

		from, y := b.onFlame(30, 1)
		to, _ := b.onFlame(60, 1)
		left := chromedp.ButtonType("left")
		b.do(chromedp.MouseEvent("mousePressed", from, y, left), chromedp.MouseEvent("mouseMoved", to, y, left), chromedp.MouseEvent("mouseReleased", to, y, left))
		b.awaitRange(30, 60, 0.5)
	})

	inTab("20,000 scopes", func(b *tab) {
		b.visit("/runs/crowded?frame=0")
		b.awaitFlame(0)
		b.awaitText("#flame-frame", "20,000 scopes")
		b.awaitText("#self-times p", "more rows")
		// The last thread's last scope is out of sight, and far thinner than a pixel.
		b.typeIn("#flame-search", "agent 19999"+kb.Enter)
		b.awaitText(selected, "(agent 19999)")
		b.await(`$("#flame-chart").scrollTop > 0 && location.search.includes("scope_to_ms")`)
	})

	inTab("a run with no scopes", func(b *tab) {
		b.visit("/runs/plain")
		b.await(`%s && $("#flame").hidden && $("[data-flame=c]").hidden`, timelineDrawn)
		b.press(kb.ArrowRight)
		b.await(`location.search.includes("frame=") && !performance.getEntriesByType("resource").some(e => e.name.includes("scopes"))`)
	})
}

// crowdedRun has a frame of 100 ms for each count of scopes. They are spread over four
// threads, in stacks of five with names that vary, so that neighbours differ in colour.
func crowdedRun(id string, counts ...int) *telemetry.Batch {
	const threads, depth = 4, 5
	b := &telemetry.Batch{Run: newWalk(id).run, Last: true}
	for frame, count := range counts {
		b.FrameMS = append(b.FrameMS, 100)
		perThread := count / threads
		stackMS := 100 / float32(perThread/depth)
		for i := range count {
			stack, level := i%perThread/depth, float32(i%depth)
			scope := telemetry.Scope{
				Frame: uint64(frame), Thread: strings.Replace(fmt.Sprint("worker ", i/perThread), "worker 0", telemetry.GameThread, 1),
				Name: fmt.Sprintf("System%d::Update", i%301), StartMS: stackMS * (float32(stack) + level/20), MS: stackMS * (0.95 - level/10),
			}
			if i%depth == depth-1 {
				scope.Subject = fmt.Sprint("agent ", i)
			}
			b.Scopes = append(b.Scopes, scope)
		}
	}
	return b
}
