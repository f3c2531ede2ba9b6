package measure

import (
	"math"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/experiment/command"
	"github.com/telemd/telemd/internal/experiment/speed"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func TestARiseIsConfinedOnlyIfThePairsAgree(t *testing.T) {
	run := func(hall, crypt float64) judge.Run {
		return judge.Run{Summary: analysis.Summary{Zones: []analysis.ZoneSummary{
			{Zone: "hall", FrameMS: analysis.Distribution{Count: 1, Mean: hall}},
			{Zone: "crypt", FrameMS: analysis.Distribution{Count: 1, Mean: crypt}},
		}}}
	}
	f := func(want bool, halls ...float64) {
		t.Helper()
		var a, b []judge.Run
		for _, hall := range halls {
			a, b = append(a, run(10, 10)), append(b, run(hall, 12))
		}
		l := New(nil, command.Metric{Stat: telemetry.FrameStat}, 0, nil)
		if got := l.keepsTo([]string{"crypt"}, a, b); got != want {
			t.Errorf("with the hall at %v, confined = %v", halls, got)
		}
	}
	f(true, 10.1, 9.8, 10, 10.2, 9.9)
	// The average is the same, but the hall may as well have risen.
	f(false, 12, 8, 11.5, 8.5, 10)
}

func TestARecordHasTheValuesThatWereJudged(t *testing.T) {
	l := New(nil, command.Metric{Stat: telemetry.FrameStat}, 0, nil)
	l.runs = []model.ExperimentRun{{Value: 50}}
	for _, slowdown := range []float64{1, 2, 1} {
		l.Series.Runs = append(l.Series.Runs, speed.Run{Value: 10 * slowdown, Measured: map[string]float64{"calibration/cpu": slowdown}})
		l.Series.Refs, l.runs = append(l.Series.Refs, len(l.runs)), append(l.runs, model.ExperimentRun{Value: 10 * slowdown})
	}
	if runs := l.Record("calibration/cpu").Runs; runs[0].Adjusted != 0 || runs[2].Value != 20 || math.Abs(runs[2].Adjusted-10) > 1e-9 {
		t.Errorf("by the gauge: %+v", runs)
	}
	if runs := l.Record("").Runs; runs[2].Adjusted != 0 {
		t.Errorf("by the clock: %+v", runs)
	}
}
