package analysis

import (
	"fmt"
	"testing"

	"github.com/telemd/telemd/internal/lib/hw"
	"github.com/telemd/telemd/telemetry"
)

func TestOnlyAClientOnADeckIsADeckClient(t *testing.T) {
	for _, c := range []struct {
		run  telemetry.Run
		want bool
	}{
		{telemetry.Run{Device: "deck"}, true},
		{telemetry.Run{Hardware: telemetry.Hardware{GPU: "VANGOGH"}}, true},
		{telemetry.Run{Device: "deck", Role: telemetry.RoleServer}, false},
		{telemetry.Run{Device: "pc"}, false},
	} {
		if got := IsDeckClient(c.run); got != c.want {
			t.Errorf("%+v: got %v", c.run, got)
		}
	}
}

func TestDeckBreaches(t *testing.T) {
	breaches := func(p95, hitches float64) string {
		return fmt.Sprint(ZoneSummary{FrameMS: Distribution{P95: p95}, Metrics: FrameMetrics{Pacing: &Pacing{HitchesPerMinute: hitches}}}.DeckBreaches())
	}
	if got := breaches(35, 1); got != "[]" {
		t.Errorf("at the limits: %s", got)
	}
	if got := breaches(36, 2); got != "[{frame_ms.p95 ms 35 36} {hitches_per_minute  1 2}]" {
		t.Errorf("past the limits: %s", got)
	}
}

func TestTheWholeRunIsJudgedOnlyIfSomeFramesAreInNoZone(t *testing.T) {
	for frames, want := range map[int]int{10: 1, 12: 2} {
		s := Summary{Zones: []ZoneSummary{{FrameMS: Distribution{Count: frames}}, {Zone: "crypt", FrameMS: Distribution{Count: 10}}, {Zone: "empty"}}}
		if got := s.JudgedZones(); len(got) != want || got[want-1].Zone != "crypt" {
			t.Errorf("with 10 of %d frames in a zone: %+v", frames, got)
		}
	}
}

func TestTheDeckVerdictGivesWattsAndHours(t *testing.T) {
	f := func(want string, frames int, means map[string]float64) {
		t.Helper()
		whole := ZoneSummary{FrameMS: Distribution{Count: 100, P95: 30}}
		for name, mean := range means {
			whole.Stats = append(whole.Stats, StatSummary{telemetry.Describe(name), Distribution{Count: frames, Mean: mean}})
		}
		if got := (Summary{Zones: []ZoneSummary{whole}}).DeckVerdict().Power; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	unplugged := map[string]float64{hw.Power: 12, hw.BatteryDraw: 20, hw.BatteryFull: 40}
	f("20.0 W, 2.0 h of battery", 90, unplugged)
	f("", 10, unplugged)
	f("12.0 W at the chip; unplug it for hours of battery", 100, map[string]float64{hw.Power: 12, hw.BatteryFull: 40})
}
