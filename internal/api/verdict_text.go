package api

import (
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
)

// CauseLabel names a cause, telling more agents from dearer ones.
func CauseLabel(cause analysis.Cause) string {
	switch {
	case cause.Kind == analysis.CauseCount && cause.MS < 0:
		return cause.Name + " (fewer agents)"
	case cause.Kind == analysis.CauseCount:
		return cause.Name + " (more agents)"
	case !strings.HasPrefix(strings.ToLower(cause.Name), "tier_ms/"):
		return cause.Name
	case cause.MS < 0:
		return cause.Name + " (cheaper agents)"
	}
	return cause.Name + " (dearer agents)"
}

// FigureNumber is model.FigureNumber.
func FigureNumber(value float64) string { return model.FigureNumber(value) }
