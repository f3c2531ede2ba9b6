package api

import (
	"testing"

	"github.com/telemd/telemd/analysis"
)

func TestTheLargestCauseGoesTheFramesWay(t *testing.T) {
	cost, saving := analysis.Cause{Name: "gpu/Water", MS: 1}, analysis.Cause{Name: "gpu/Fog", MS: -3}
	for want, zone := range map[string]ZoneComparison{
		"gpu/Water +1.00 ms":       {AddedMS: 0.5, Causes: []analysis.Cause{saving, cost}},
		"saved 3.00 ms in gpu/Fog": {AddedMS: -2, Causes: []analysis.Cause{cost, saving}},
		"gpu/Water +0.04 ms":       {AddedMS: -0.02, WaitingMS: 0.04, Causes: []analysis.Cause{saving, {Name: "gpu/Water", MS: 0.04}}},
		"":                         {AddedMS: 2, Causes: []analysis.Cause{saving}},
	} {
		if got := zone.LargestCause(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
