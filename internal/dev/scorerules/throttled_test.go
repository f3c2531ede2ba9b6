package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/internal/lib/hw"
	"github.com/telemd/telemd/telemetry"
)

// No real capture here was throttled, so any finding is a false alarm. A high target makes their frames
// slow, and added heat leaves only the wander of their real clocks between them and a finding.
func TestRealCapturesAreNotThrottled(t *testing.T) {
	for _, file := range []string{
		"presentmon/frameview-aw2-cap30.csv", "capframex/judgment-170.json", "mangohud/overwatch-run1.csv", "mangohud/overwatch-run2.csv",
	} {
		r := loadCapture(t, file, "pc")
		whole := r.Summarize(analysis.SummaryOptions{}).Zones[0]
		for _, sensor := range []string{hw.GPUClock, hw.GPUTemp, hw.GPULoad, hw.CPUClock, hw.CPUTemp} {
			at := slices.IndexFunc(whole.Stats, func(s analysis.StatSummary) bool { return spells(sensor, s.Name) })
			if at >= 0 {
				t.Logf("%s, %.0f s: %s from %.0f to %.0f", file, whole.Seconds, whole.Stats[at].Name, whole.Stats[at].Min, whole.Stats[at].Max)
			} else if sensor != hw.CPUClock {
				t.Errorf("%s: no column is read as %s", file, sensor)
			}
		}
		for _, addedC := range []float32{0, 50} {
			b := &telemetry.Batch{FrameMS: r.FrameMS, TimeMS: r.TimeMS}
			for _, stat := range r.Stats {
				if spells(hw.GPUTemp, stat.Name) || spells(hw.CPUTemp, stat.Name) {
					stat.Values = slices.Clone(stat.Values)
					for i := range stat.Values {
						stat.Values[i] += addedC
					}
				}
				b.Stats = append(b.Stats, stat)
			}
			for _, harder := range []float64{0.9, 1, 1.05, 1.1, 1.25, 2} {
				r.Run.TargetFPS = harder * whole.Metrics.AverageFPS
				evaluator := rules.New(r.Run, nil)
				evaluator.Observe(b)
				for _, f := range evaluator.Finish(false) {
					if f.Rule == "throttled" {
						t.Errorf("%s, %v °C hotter, at %.0f fps: %s. %s", file, addedC, r.Run.TargetFPS, f.Title, f.Detail)
					}
				}
			}
		}
	}
}

func spells(sensor, name string) bool {
	return slices.Contains(hw.Spellings(sensor), strings.ToLower(name))
}
