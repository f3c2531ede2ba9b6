// Package runformat writes a run's frames as a trace that Perfetto opens, or as CSV.
// Package capture reads both back.
package runformat

import (
	"io"

	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// Header is what is known of a run before its frames.
type Header struct {
	Run   telemetry.Run        `json:"run"`
	Stats []telemetry.StatInfo `json:"stats"`
}

// Frame is one frame of a run. A Writer keeps none of its slices.
type Frame struct {
	Number uint64
	// TimeMS is its start on the run's own clock.
	TimeMS      float64
	MS          float32
	Zone, Phase string
	// Values has an entry for each of the header's stats.
	Values []float32
	Events []telemetry.Event
	Scopes []telemetry.Scope
}

// Writer takes a run's frames in order, and is then closed.
type Writer interface {
	Write(*Frame) error
	io.Closer
}

// Format is a kind of file.
type Format struct {
	MediaType, Extension string
	NewWriter            func(io.Writer, Header) Writer
}

// Named returns a format. The default is the trace.
func Named(name string) (Format, error) {
	switch name {
	case "", "trace":
		return Format{"application/json", ".trace.json", newTraceWriter}, nil
	case "csv":
		return Format{"text/csv; charset=utf-8", ".csv", newCSVWriter}, nil
	}
	return Format{}, model.Invalid("unknown format %.40q; use trace or csv", name)
}

const bufferBytes = 64 << 10
