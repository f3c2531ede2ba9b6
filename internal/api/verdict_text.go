package api

import (
	"fmt"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

// CauseLabel names a cause, telling more agents from dearer ones.
func CauseLabel(c analysis.Cause) string { return c.Name + plaintext.CauseNote(c.Name, c.Kind, c.MS) }

// HopelessPct is the detectable rise beyond which its figure tells a reader nothing more.
const HopelessPct = 200

// Detectable writes the smallest rise that would show.
func (s SeriesVerdict) Detectable() string {
	if s.DetectablePct > HopelessPct {
		return fmt.Sprintf("over %d%%", HopelessPct)
	}
	return fmt.Sprintf("%.1f%%", s.DetectablePct)
}
