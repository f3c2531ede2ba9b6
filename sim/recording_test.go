package sim_test

import (
	"math"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

// recordings is a sink that keeps each run, in the order that they first report.
type recordings []*recording

type recording struct {
	analysis.Recording
	batches []*telemetry.Batch
}

func (all *recordings) Send(b *telemetry.Batch) error {
	if b.FirstFrame == 0 {
		*all = append(*all, &recording{})
	}
	for _, r := range *all {
		if r.Run.ID == b.Run.ID || r.batches == nil {
			r.Append(b)
			r.batches = append(r.batches, b)
			break
		}
	}
	return b.Validate()
}

func playAll(t *testing.T, opts sim.Options) (all recordings) {
	t.Helper()
	if err := sim.Run(t.Context(), opts, &all); err != nil {
		t.Fatal(err)
	}
	return all
}

func play(t *testing.T, opts sim.Options) *recording {
	t.Helper()
	return playAll(t, opts)[0]
}

// set reads settings from NAME=VALUE words.
func set(words string) map[string]string {
	settings := map[string]string{}
	for word := range strings.FieldsSeq(words) {
		name, value, _ := strings.Cut(word, "=")
		settings[name] = value
	}
	return settings
}

func (r *recording) ended() bool { return r.batches[len(r.batches)-1].Last }

// figures describes a stat over the play frames of a zone, or of the run for "".
func (r *recording) figures(zone, stat string) analysis.Distribution {
	var played []float32
	values := r.Values(stat)
	for _, span := range r.Spans {
		if values != nil && span.Phase == telemetry.PhasePlay && (zone == "" || span.Zone == zone) {
			played = append(played, values[span.From:span.To]...)
		}
	}
	return analysis.Distribute(played)
}

func (r *recording) mean(stat string) float64 { return r.figures("", stat).Mean }

func (r *recording) perSecond(stat string) float64 { return 1000 * r.mean(stat) / r.mean("frame_ms") }

func (r *recording) seconds() float64 {
	last := len(r.Frame) - 1
	return (r.TimeMS[last] + float64(r.FrameMS[last])) / 1000
}

func within(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	t.Logf("%s: %.4g", what, got)
	if math.IsNaN(got) || got < low || got > high {
		t.Errorf("%s is %.4g, want %v to %v", what, got, low, high)
	}
}
