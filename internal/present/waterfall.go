package present

import (
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// leastRestMS is the least that does not round to nothing.
const leastRestMS = 0.005

// Step is a bar of a waterfall, which runs From where the one before it ended.
type Step struct {
	analysis.Cause
	From, To float64
}

// Waterfall lays end to end the causes, what is unexplained, and any rests that are
// large enough to read. The last ends on the total. Low and high bound every bar.
func Waterfall(causes []analysis.Cause, unexplainedMS float64, rests ...analysis.Cause) (steps []Step, low, high float64) {
	sum := 0.0
	rests = slices.DeleteFunc(slices.Clone(rests), func(rest analysis.Cause) bool { return math.Abs(rest.MS) < leastRestMS })
	for _, cause := range slices.Concat(causes, []analysis.Cause{{Name: "unexplained", MS: unexplainedMS}}, rests) {
		steps = append(steps, Step{cause, sum, sum + cause.MS})
		sum += cause.MS
		low, high = min(low, sum), max(high, sum)
	}
	return steps, low, high
}

// Waiting is the rest that takes a thread's change to the frame's.
func Waiting(ms float64) analysis.Cause {
	if ms < 0 {
		return analysis.Cause{Name: "less waiting (it had time to spare)", MS: ms}
	}
	return analysis.Cause{Name: "more waiting (the frame cannot use it)", MS: ms}
}

// ShiftTotal names what a shift's waterfall adds up to: its own figure if that
// is a frame time, and otherwise the thread that its causes split.
func ShiftTotal(s model.Shift) string {
	if strings.HasPrefix(s.Metric, telemetry.FrameStat) {
		return s.Metric
	}
	return s.Bound
}

// ShiftRest takes a shift's causes to the change in its figure, if that is their total.
func ShiftRest(s model.Shift) analysis.Cause {
	if !strings.EqualFold(ShiftTotal(s), s.Metric) {
		return analysis.Cause{}
	}
	ms := s.After - s.Before - s.UnexplainedMS
	for _, cause := range s.Causes {
		ms -= cause.MS
	}
	switch {
	case strings.EqualFold(s.Metric, s.Bound):
		return analysis.Cause{Name: "rest (causes use the nearest builds)", MS: ms}
	case s.Metric != telemetry.FrameStat:
		return analysis.Cause{Name: "rest (causes split the mean)", MS: ms}
	}
	return analysis.Cause{Name: "rest (waiting, or outside " + s.Bound + ")", MS: ms}
}
