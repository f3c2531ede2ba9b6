package runqueue

import (
	"fmt"
	"math"
	"testing"
)

// game plays frames on made-up threads, whose waits a test sets.
type game struct {
	meter   Meter
	clockMS float64
	waited  map[uint32]float64
}

// play ends frames on a thread that waited so long meanwhile, and then collects them together.
func (g *game) play(thread int, waitedMS float64, frames ...float32) string {
	g.waited[uint32(thread)] += waitedMS
	startMS := g.clockMS
	for _, ms := range frames {
		g.clockMS += float64(ms)
		g.meter.endFrameOn(thread, g.clockMS)
	}
	var waits []float32
	for _, ms := range frames {
		waits = append(waits, g.meter.wait(startMS, ms, func(thread uint32) float64 { return g.waited[thread] }))
		startMS += float64(ms)
	}
	return fmt.Sprint(waits)
}

func settled(thread int) *game {
	g := &game{waited: map[uint32]float64{0: math.NaN()}}
	for range settledFrames {
		g.play(thread, 500, 16)
	}
	return g
}

func want(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFramesShareAReadingByTheirLength(t *testing.T) {
	g := settled(7)
	want(t, g.play(7, 0, 16), "[0]")
	want(t, g.play(7, 4, 16), "[4]")
	want(t, g.play(7, 8, 4, 0, 12), "[2 0 6]")
}

func TestAWaitTooLongForItsFrameGoesToTheNextAndNoFurther(t *testing.T) {
	g := settled(7)
	want(t, g.play(7, 48, 16), "[16]")
	want(t, g.play(7, 0, 64), "[32]")
	want(t, g.play(7, 1000, 16), "[16]")
	want(t, g.play(7, 0, 16), "[16]")
	want(t, g.play(7, 0, 16), "[0]")
}

func TestNoFigureUntilTheGoroutineStaysOnAThread(t *testing.T) {
	g := settled(7)
	for frame := range 5 * settledFrames {
		want(t, g.play(8+frame/3%2, 4, 16), "[NaN]")
	}
	for range settledFrames {
		want(t, g.play(7, 4, 16), "[NaN]")
	}
	want(t, g.play(7, 4, 16), "[4]")

	// It left and settled again between two readings.
	g.meter.endFrameOn(8, g.clockMS)
	want(t, g.play(7, 4, 2, 2, 2, 2, 2, 2, 2, 2), "[NaN NaN NaN NaN NaN NaN NaN NaN]")
}

func TestAbsentWhereTheKernelDoesNotCount(t *testing.T) {
	for text, ms := range map[string]string{"81 2500000 3\n": "2.5", "0 0 1\n": "0", "0 0 0\n": "NaN", "": "NaN", "81 25": "NaN"} {
		want(t, fmt.Sprint(parseSchedstat(text)), ms)
	}
	g := settled(7)
	want(t, g.play(7, math.NaN(), 16), "[NaN]")
	want(t, settled(0).play(0, 0, 16), "[NaN]")
	want(t, fmt.Sprint(new(Meter).Wait(0, 0)), "NaN")
}
