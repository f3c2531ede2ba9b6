package measure

import (
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/experiment/command"
	"github.com/telemd/telemd/internal/judge"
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
