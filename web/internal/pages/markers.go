package pages

import (
	"slices"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
)

// mostMarkers bounds those on a run's page. Notes are kept first.
const mostMarkers = 1000

func markersOf(run string) api.MarkersRequest {
	return api.MarkersRequest{RunFilter: model.RunFilter{ID: []string{run}, Limit: mostMarkers}, All: true}
}

// Notes are the markers that testers left.
func (d *runData) Notes() []api.Marker {
	return slices.DeleteFunc(slices.Clone(d.markers), func(m api.Marker) bool { return !m.Noted })
}

// MarkersCut says that the timeline may lack some.
func (d *runData) MarkersCut() bool { return len(d.markers) == mostMarkers }

// pin is a marker as markers.js draws it. Frame is the one that a click selects.
type pin struct {
	TimeMS float64 `json:"time_ms"`
	Label  string  `json:"label"`
	Noted  bool    `json:"noted"`
	Frame  uint64  `json:"frame"`
}

// Pins are the run's markers, in order.
func (d *runData) Pins() []pin {
	return lists.Map(d.markers, func(m api.Marker) pin {
		if m.Noted {
			m.Frame = m.Worst.Frame
		}
		return pin{m.TimeMS, m.Label, m.Noted, m.Frame}
	})
}
