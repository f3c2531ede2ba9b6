package model

import (
	"maps"

	"github.com/telemd/telemd/telemetry"
)

// Overlay returns base with each field that top sets, and each of top's labels
// and settings. It keeps base's id and game, and changes neither's maps.
func Overlay(base, top telemetry.Run) telemetry.Run {
	return OverlayIf(base, top, func(string) bool { return true })
}

// OverlayIf is Overlay for the fields that take accepts. It names them as
// TextFields does, and a label or setting as in labels.KEY.
func OverlayIf(base, top telemetry.Run, take func(field string) bool) telemetry.Run {
	into := TextFields(&base)
	for i, from := range TextFields(&top) {
		set(into[i].Value, *from.Value, from.Name, take)
	}
	set(&base.BuildTime, top.BuildTime, "build_time", take)
	set(&base.Started, top.Started, "started", take)
	set(&base.TargetFPS, top.TargetFPS, "target_fps", take)
	set(&base.Sampled, top.Sampled, "sampled", take)
	base.Labels = overlayMap(base.Labels, top.Labels, "labels.", take)
	base.Settings = overlayMap(base.Settings, top.Settings, "settings.", take)
	return base
}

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

// TextField is one text field of a run. Names are stored, so they never change.
type TextField struct {
	Name  string
	Value *string
}

// TextFields lists a run's text fields, other than its id and game.
func TextFields(r *telemetry.Run) [16]TextField {
	return [...]TextField{
		{"build", &r.Build}, {"branch", &r.Branch}, {"commit", &r.Commit}, {"build_config", &r.BuildConfig},
		{"kind", &r.Kind}, {"device", &r.Device}, {"machine", &r.Machine}, {"scenario", &r.Scenario},
		{"config", &r.Config}, {"match", &r.Match}, {"role", &r.Role}, {"source", &r.Source},
		{"cpu", &r.Hardware.CPU}, {"gpu", &r.Hardware.GPU}, {"driver", &r.Hardware.Driver}, {"os", &r.Hardware.OS},
	}
}

// SameRun reports whether two descriptions agree in every field.
func SameRun(a, b telemetry.Run) bool {
	others := TextFields(&b)
	for i, field := range TextFields(&a) {
		if *field.Value != *others[i].Value {
			return false
		}
	}
	return a.ID == b.ID && a.Game == b.Game && a.BuildTime.Equal(b.BuildTime) && a.Started.Equal(b.Started) &&
		a.TargetFPS == b.TargetFPS && a.Sampled == b.Sampled && maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Settings, b.Settings)
}
