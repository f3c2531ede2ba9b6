package analysis

import (
	"strings"

	"github.com/telemd/telemd/telemetry"
)

// Recording is a run held in memory: its timeline, and stats that have a
// value, or NaN, at each of the timeline's indexes.
type Recording struct {
	Run telemetry.Run
	Timeline
	Stats []telemetry.Stat
}

// Append adds a batch as Timeline.Append does, with its stats. The run's
// description becomes the batch's.
func (r *Recording) Append(b *telemetry.Batch) {
	held := len(r.Frame)
	skipped := r.Timeline.Append(b)
	r.Run = b.Run

	known := make(map[string]int, len(r.Stats))
	for i, stat := range r.Stats {
		known[strings.ToLower(stat.Name)] = i
	}
	for _, stat := range b.Stats {
		values := stat.Values[skipped:]
		if i, ok := known[strings.ToLower(stat.Name)]; ok {
			r.Stats[i].Values = append(r.Stats[i].Values, values...)
			continue
		}
		stat.Values = append(padAbsent(nil, held), values...)
		r.Stats = append(r.Stats, stat)
	}
	for i := range r.Stats {
		r.Stats[i].Values = padAbsent(r.Stats[i].Values, len(r.Frame))
	}
}

// Values returns a stat's values by its name in any letter case, or nil.
func (r *Recording) Values(name string) []float32 {
	if strings.EqualFold(name, telemetry.FrameStat) {
		return r.FrameMS
	}
	for _, stat := range r.Stats {
		if strings.EqualFold(stat.Name, name) {
			return stat.Values
		}
	}
	return nil
}

func padAbsent(values []float32, length int) []float32 {
	for len(values) < length {
		values = append(values, telemetry.Absent())
	}
	return values
}
