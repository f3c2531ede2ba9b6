package analysis

import (
	"strings"

	"github.com/telemd/telemd/telemetry"
)

// BudgetMargin is how far a frame may pass its budget, as a share of it,
// before it counts as over. It absorbs the jitter of vsync.
const BudgetMargin = 0.05

const (
	desktopFPS  = 60
	handheldFPS = 30
	// slowestFPS keeps a budget finite, whatever target a run declares.
	slowestFPS = 0.001
)

// TargetFPS returns the run's own target or, without one, its device's: 30 on
// a Deck or a Switch, and 60 on anything else.
func TargetFPS(run telemetry.Run) float64 {
	switch {
	case run.TargetFPS > 0:
		return max(run.TargetFPS, slowestFPS)
	case IsDeck(run), strings.EqualFold(run.Device, "switch"):
		return handheldFPS
	}
	return desktopFPS
}

// IsDeck reports whether the run was played on a Steam Deck, going by its
// device's name or, if it has none, by its hardware.
func IsDeck(run telemetry.Run) bool {
	if run.Device != "" {
		return strings.Contains(strings.ToLower(run.Device), "deck")
	}
	chips := strings.ToLower(run.Hardware.CPU + " " + run.Hardware.GPU)
	return strings.Contains(chips, "vangogh") || strings.Contains(chips, "custom apu 0405") || strings.Contains(chips, "custom apu 0932")
}

// overBudgetMS is the time that a frame must pass to be over budget.
func overBudgetMS(targetFPS float64) float64 { return (1 + BudgetMargin) * 1000 / targetFPS }
