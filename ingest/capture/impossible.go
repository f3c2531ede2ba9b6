package capture

import (
	"math"

	"github.com/telemd/telemd/telemetry"
)

// longTimerMS is the most that a timer is believed without a long frame to account for it.
const longTimerMS = 3 * 60e3

// bounds hold the values of a stat that need no second look.
type bounds struct {
	low, high float64
	unit      string
	// last is the latest value that was believed.
	last float64
}

func boundsOf(info telemetry.StatInfo) bounds {
	info = telemetry.Stat{Name: info.Name, Unit: info.Unit, Better: info.Better, Parent: info.Parent}.Info()
	b := bounds{low: -1e9, high: 1e9, unit: info.Unit}
	switch isCost := info.Better == telemetry.BetterLower; {
	case b.unit == "ms" && isCost && info.Parent == "":
		b.low, b.high = -0.1, longTimerMS
	case b.unit == "ms" && isCost:
		// A remainder, such as GPU/Unaccounted, can fall below 0.
		b.low, b.high = -1000, longTimerMS
	case b.unit == "ms":
		b.low, b.high = -longTimerMS, longTimerMS
	case b.unit == "%":
		// Power is given as a share of its limit, which it can pass.
		b.low, b.high = 0, 250
	case b.unit == "°C":
		b.low, b.high = -273, 250
	}
	return b
}

func (r *rows) noteImpossible(line int, example string) {
	r.note(line, "%s read as absent for holding an impossible value, as from a timer that wrapped", "cell", example)
}

// excuses reports whether a value out of bounds can be true, in or just after a frame of the given length.
func (b *bounds) excuses(v, frameMS float64) bool {
	switch b.unit {
	case "ms":
		// A sum over worker threads is many times the frame.
		inLongFrame := v <= 100*frameMS && !isWrapped(v)
		isRunningClock := v >= b.last && v-b.last < 60e3
		return v > 0 && (inLongFrame || isRunningClock)
	case "%", "°C", "MB":
		return false
	}
	return math.Abs(v) < 1<<63 && !isWrapped(v)
}

// isWrapped reports whether ms is what a difference just below 0 becomes in an
// unsigned counter: one of 64 bits in any decimal unit, or one of 31 or 32
// bits that counts 100 ns, microseconds or milliseconds.
func isWrapped(ms float64) bool {
	ms = math.Abs(ms)
	if ms < longTimerMS {
		return false
	}
	for _, span := range [...]float64{1 << 31, 1 << 32} {
		if math.Abs(ms-span/1e4) <= 1000 || math.Abs(ms-span/1e3) <= 1000 || math.Abs(ms-span) <= 5000 {
			return true
		}
	}
	decades := math.Log10(1 << 64 / ms)
	return decades < 9.5 && math.Abs(decades-math.Round(decades)) < 1e-5
}
