// Package runqueue measures how long the game's thread waits for a CPU. The
// game's side only says which thread it is on; the kernel's count is read in the background.
package runqueue

import (
	"fmt"
	"math"
	"os"
	"sync/atomic"

	"github.com/telemd/telemd/telemetry"
)

// Stat is the name that the figure is sent under.
const Stat = "sched/run_queue"

// settledFrames is how many frames in a row must end on one thread before its
// waits count. A goroutine that moves often may leave and return within a frame.
const settledFrames = 8

// Meter is shared by the game's goroutine, which calls EndFrame and Stop, and
// one other, which calls Wait and Stopped.
type Meter struct {
	// stay holds a count of the moves between threads in its high half, and the
	// thread's id, or 0 until it has settled, in its low half.
	stay    atomic.Uint64
	endMS   atomic.Uint64 // the bits of the run's clock at the newest frame's end
	stopped atomic.Bool

	// The game's own.
	thread, frames int
	moves          uint64

	// The reader's own.
	last reading
	// share is the part of each frame up to last.endMS that was spent waiting, or NaN.
	share, carriedMS float64
}

type reading struct {
	stay uint64
	// waitedMS is NaN if the kernel did not say.
	endMS, waitedMS float64
}

// EndFrame notes the thread of a frame that ends at endMS on the run's clock.
// Call it before the frame is handed over.
func (m *Meter) EndFrame(endMS float64) {
	if !m.Stopped() {
		m.endFrameOn(currentThread(), endMS)
	}
}

func (m *Meter) endFrameOn(thread int, endMS float64) {
	if thread != m.thread {
		m.thread, m.frames, m.moves = thread, 0, m.moves+1
		m.stay.Store(m.moves << 32)
	}
	m.frames++
	if m.frames == settledFrames {
		m.stay.Store(m.moves<<32 | uint64(thread))
	}
	m.endMS.Store(math.Float64bits(endMS))
}

// Stop ends the measuring for good.
func (m *Meter) Stop() { m.stopped.Store(true) }

// Stopped reports whether Stop was called.
func (m *Meter) Stopped() bool { return m.stopped.Load() }

// Wait returns the ms that a frame waited, or absent. Frames come in order, and
// those that ended between two readings share the wait by their length.
func (m *Meter) Wait(startMS float64, ms float32) float32 { return m.wait(startMS, ms, waitedMS) }

func (m *Meter) wait(startMS float64, ms float32, waitedMS func(thread uint32) float64) float32 {
	if m.Stopped() {
		return telemetry.Absent()
	}
	if startMS+float64(ms) > m.last.endMS {
		// The clock is loaded first, so that a move during its frames is seen.
		now := reading{endMS: math.Float64frombits(m.endMS.Load()), stay: m.stay.Load()}
		now.waitedMS = waitedMS(uint32(now.stay))
		m.advance(now)
	}
	if m.last.stay == 0 {
		return telemetry.Absent()
	}
	return float32(m.share) * ms
}

func (m *Meter) advance(now reading) {
	waited, span := now.waitedMS-m.last.waitedMS, now.endMS-m.last.endMS
	if now.stay == m.last.stay && waited >= 0 {
		// A reading may include waits of the frame being played. What cannot fit is carried over to it.
		owed := waited + m.carriedMS
		m.share, m.carriedMS = min(owed/span, 1), min(max(owed-span, 0), waited)
	} else {
		m.share, m.carriedMS = math.NaN(), 0
	}
	m.last = now
}

// waitedMS returns how long a thread of this process has ever waited, or NaN.
func waitedMS(thread uint32) float64 {
	if thread == 0 {
		return math.NaN()
	}
	text, _ := os.ReadFile(fmt.Sprintf("/proc/self/task/%d/schedstat", thread))
	return parseSchedstat(string(text))
}

func parseSchedstat(text string) float64 {
	var runningNS, waitedNS, timeSlices uint64
	// A kernel that is not counting says "0 0 0".
	if _, err := fmt.Sscan(text, &runningNS, &waitedNS, &timeSlices); err != nil || timeSlices == 0 {
		return math.NaN()
	}
	return float64(waitedNS) / 1e6
}
