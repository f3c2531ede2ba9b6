package runs

import (
	"cmp"
	"maps"
	"time"

	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// header is what a run's batches say about it. Where they disagree on a field,
// the highest first frame that sets it wins, whatever order they came in.
type header struct {
	Run telemetry.Run `json:"run"`
	// Newest is the highest first frame seen. Fields that were last set before
	// it are in Older, which for most runs is empty.
	Newest uint64            `json:"newest"`
	Older  map[string]uint64 `json:"older,omitempty"`
}

// merged returns the header after a batch, and whether any field changed.
func (h header) merged(said telemetry.Run, firstFrame uint64) (header, bool) {
	if firstFrame >= h.Newest && model.SameRun(said, h.Run) {
		return header{Run: h.Run, Newest: firstFrame}, false
	}
	setAt := map[string]uint64{}
	run := model.OverlayIf(telemetry.Run{ID: said.ID, Game: said.Game}, h.Run, func(field string) bool {
		frame, older := h.Older[field]
		if !older {
			frame = h.Newest
		}
		setAt[field] = frame
		return true
	})
	run = model.OverlayIf(run, said, func(field string) bool {
		if setAt[field] > firstFrame {
			return false
		}
		setAt[field] = firstFrame
		return true
	})
	newest := max(h.Newest, firstFrame)
	maps.DeleteFunc(setAt, func(_ string, frame uint64) bool { return frame == newest })
	return header{Run: run, Newest: newest, Older: setAt}, !model.SameRun(run, h.Run)
}

// withDefaults fills in what the wire leaves optional.
func withDefaults(r telemetry.Run, arrived time.Time) telemetry.Run {
	r.Kind = cmp.Or(r.Kind, telemetry.KindPlaytest)
	r.Role = cmp.Or(r.Role, telemetry.RoleClient)
	r.Source = cmp.Or(r.Source, model.SourceSDK)
	r.Started = cmp.Or(r.Started, arrived)
	return r
}
