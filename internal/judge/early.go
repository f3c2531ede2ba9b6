package judge

import (
	"fmt"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/model"
)

// A real machine can sit on another level for days. So if only the clock shows
// a rise, and only the series' first few builds came before it, they stop being
// the baseline once the series is mature.
const (
	fewestBaselineBuilds = 5
	// earlyRampBuilds is where a drift must have ended to count as such a rise.
	earlyRampBuilds = 8
	matureBuilds    = 20
	// A rise above mostLapsedPercent is more than a machine's two levels differ by, so it stays in doubt.
	mostLapsedPercent = 12
)

// lapse closes such a rise, or puts a large one in doubt.
func (h *seriesResult) lapse(t *TrackedShift, s gate.Shift, stored []model.ShiftRecord) {
	isEarly := s.First < fewestBaselineBuilds && s.Reached < earlyRampBuilds && len(h.nights) >= matureBuilds
	if !isEarly || !s.ClockOnly || t.State != analysis.StateOpen {
		return
	}
	// A shift also comes near the start as the window moves on.
	if h.isFull() && slices.ContainsFunc(stored, func(r model.ShiftRecord) bool {
		return r.Shift.Finding == t.Shift.Finding && r.State == analysis.StateOpen && !r.Shift.Unconfirmed
	}) {
		return
	}
	t.lapsed = true
	if percent, ok := t.Shift.Percent(); ok && percent <= mostLapsedPercent {
		t.State = analysis.StateClosed
	} else {
		t.Shift.Unconfirmed = true
	}
}

const lapsedReason = "too few builds came before it to tell it from a change in the machine"

func (t TrackedShift) lapsedMessage() string {
	if t.State == analysis.StateClosed {
		return fmt.Sprintf("No longer held against builds, as %s: %s", lapsedReason, t.Shift.Title)
	}
	return fmt.Sprintf("%s; %s. Run %s again beside this build and compare them, or mark the finding as expected",
		t.Shift.Title, lapsedReason, t.Shift.LastGood.Build)
}
