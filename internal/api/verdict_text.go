package api

import (
	"fmt"
	"math"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

// CauseLabel names a cause, telling more agents from dearer ones.
func CauseLabel(c analysis.Cause) string { return c.Name + plaintext.CauseNote(c.Name, c.Kind, c.MS) }

// OwnHistory is the Before of a build that was judged against the builds that came before it.
const OwnHistory = "its history"

// HasTwoSides says that only two sides were looked at, so a change may have come at any build between them.
func (v Verdict) HasTwoSides() bool { return v.Before != OwnHistory }

// LargestCause words what did most to move a zone's frame time the way that it
// went, or under a frame cap its thread's. It is empty if nothing did.
func (z ZoneComparison) LargestCause() string {
	const stillMS = 0.05
	direction := z.AddedMS + z.WaitingMS
	if math.Abs(direction) < stillMS && math.Abs(z.AddedMS) >= stillMS {
		direction = z.AddedMS
	}
	i := slices.IndexFunc(z.Causes, func(c analysis.Cause) bool { return c.MS*direction > 0 })
	switch {
	case i < 0:
		return ""
	case direction < 0:
		return fmt.Sprintf("saved %.2f ms in %s", -z.Causes[i].MS, CauseLabel(z.Causes[i]))
	}
	return fmt.Sprintf("%s %+.2f ms", CauseLabel(z.Causes[i]), z.Causes[i].MS)
}

// HopelessPct is the detectable rise beyond which its figure tells a reader nothing more.
const HopelessPct = 200

// Detectable writes the smallest rise that would show.
func (s SeriesVerdict) Detectable() string {
	if s.DetectablePct > HopelessPct {
		return fmt.Sprintf("over %d%%", HopelessPct)
	}
	return fmt.Sprintf("%.1f%%", s.DetectablePct)
}
