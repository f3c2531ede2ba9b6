package runs

import (
	"cmp"
	"maps"
	"time"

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
	if firstFrame >= h.Newest && sameRun(said, h.Run) {
		return header{Run: h.Run, Newest: firstFrame}, false
	}
	setAt := map[string]uint64{}
	run := overlay(telemetry.Run{ID: said.ID, Game: said.Game}, h.Run, func(field string) bool {
		frame, older := h.Older[field]
		if !older {
			frame = h.Newest
		}
		setAt[field] = frame
		return true
	})
	run = overlay(run, said, func(field string) bool {
		if setAt[field] > firstFrame {
			return false
		}
		setAt[field] = firstFrame
		return true
	})
	newest := max(h.Newest, firstFrame)
	maps.DeleteFunc(setAt, func(_ string, frame uint64) bool { return frame == newest })
	return header{Run: run, Newest: newest, Older: setAt}, !sameRun(run, h.Run)
}

// overlay returns base with each field that top sets and take accepts. It
// keeps base's id and game, and changes neither's maps.
func overlay(base, top telemetry.Run, take func(field string) bool) telemetry.Run {
	into := textFields(&base)
	for i, from := range textFields(&top) {
		set(into[i].value, *from.value, from.name, take)
	}
	set(&base.BuildTime, top.BuildTime, "build_time", take)
	set(&base.Started, top.Started, "started", take)
	set(&base.TargetFPS, top.TargetFPS, "target_fps", take)
	set(&base.Sampled, top.Sampled, "sampled", take)
	base.Labels = overlayMap(base.Labels, top.Labels, "labels.", take)
	base.Settings = overlayMap(base.Settings, top.Settings, "settings.", take)
	return base
}

func everyField(string) bool { return true }

func set[T comparable](into *T, value T, field string, take func(string) bool) {
	var unset T
	if value != unset && take(field) {
		*into = value
	}
}

func overlayMap(base, top map[string]string, prefix string, take func(string) bool) map[string]string {
	if len(top) == 0 {
		return base
	}
	merged := make(map[string]string, max(len(base), len(top)))
	maps.Copy(merged, base)
	for key, value := range top {
		if take(prefix + key) {
			merged[key] = value
		}
	}
	return merged
}

type textField struct {
	name  string
	value *string
}

func textFields(r *telemetry.Run) [16]textField {
	return [...]textField{
		{"build", &r.Build}, {"branch", &r.Branch}, {"commit", &r.Commit}, {"build_config", &r.BuildConfig},
		{"kind", &r.Kind}, {"device", &r.Device}, {"machine", &r.Machine}, {"scenario", &r.Scenario},
		{"config", &r.Config}, {"match", &r.Match}, {"role", &r.Role}, {"source", &r.Source},
		{"cpu", &r.Hardware.CPU}, {"gpu", &r.Hardware.GPU}, {"driver", &r.Hardware.Driver}, {"os", &r.Hardware.OS},
	}
}

func sameRun(a, b telemetry.Run) bool {
	others := textFields(&b)
	for i, field := range textFields(&a) {
		if *field.value != *others[i].value {
			return false
		}
	}
	return a.ID == b.ID && a.Game == b.Game && a.BuildTime.Equal(b.BuildTime) && a.Started.Equal(b.Started) &&
		a.TargetFPS == b.TargetFPS && a.Sampled == b.Sampled && maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Settings, b.Settings)
}

// withDefaults fills in what the wire leaves optional.
func withDefaults(r telemetry.Run, arrived time.Time) telemetry.Run {
	r.Kind = cmp.Or(r.Kind, telemetry.KindPlaytest)
	r.Role = cmp.Or(r.Role, telemetry.RoleClient)
	r.Source = cmp.Or(r.Source, "sdk")
	r.Started = cmp.Or(r.Started, arrived)
	return r
}
