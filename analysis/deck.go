package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/telemd/telemd/internal/lib/hw"
	"github.com/telemd/telemd/telemetry"
)

// The outcomes of a DeckVerdict.
const (
	DeckPass         = "pass"
	DeckFail         = "fail"
	DeckInconclusive = "inconclusive"
)

const (
	deckP95MS            = (1 + BudgetMargin) * 1000 / handheldFPS
	deckHitchesPerMinute = 1
)

// IsDeckClient reports whether the run gets a Deck verdict. A server has no
// screen, so it gets none, even on a Deck.
func IsDeckClient(run telemetry.Run) bool { return IsDeck(run) && run.Role != telemetry.RoleServer }

// DeckVerdict says whether a run holds 30 fps on a Steam Deck. Valve names no
// percentile, so the test is telemd's own, and Basis says so.
type DeckVerdict struct {
	Verdict string `json:"verdict"`
	Basis   string `json:"basis"`
	// Reasons say what failed, or why there is no telling.
	Reasons []string `json:"reasons,omitempty"`
	// Watts is the whole Deck's mean draw on its battery, BatteryHours how long a full one would last
	// at that, and ChipWatts the APU's draw. Each is 0 without its sensor. None of them decides the verdict.
	Watts        float64 `json:"watts,omitempty"`
	BatteryHours float64 `json:"battery_hours,omitempty"`
	ChipWatts    float64 `json:"chip_watts,omitempty"`
	// Power says those in words.
	Power string `json:"power,omitempty"`
}

// DeckVerdict judges every zone against 30 fps, whatever the run's target.
func (s Summary) DeckVerdict() DeckVerdict {
	v := DeckVerdict{
		Verdict: DeckPass,
		Basis:   fmt.Sprintf("telemd's test, not Valve's: in every zone, p95 within %.1f ms and at most one hitch a minute", deckP95MS),
	}
	if len(s.Zones) == 0 || s.Zones[0].FrameMS.Count == 0 {
		v.Verdict, v.Reasons = DeckInconclusive, []string{"the run has no frames of play"}
		return v
	}
	v.addPower(s.Zones[0])
	for _, zone := range s.JudgedZones() {
		for _, breach := range zone.DeckBreaches() {
			format := "%s: %.1f hitches a minute"
			if breach.Unit == "ms" {
				format = "%s: p95 is %.1f ms"
			}
			v.Reasons = append(v.Reasons, fmt.Sprintf(format, cmp.Or(zone.Zone, "the run"), breach.Value))
		}
	}
	switch {
	case len(v.Reasons) > 0:
		v.Verdict = DeckFail
	case s.Zones[0].Metrics.Pacing == nil:
		v.Verdict, v.Reasons = DeckInconclusive, []string{"samples cannot show hitches; record every frame"}
	}
	return v
}

func (v *DeckVerdict) addPower(whole ZoneSummary) {
	// A sensor that saw little of the run does not speak for it.
	mean := func(name string) float64 {
		if stat, _ := whole.Stat(name); 2*stat.Count >= whole.FrameMS.Count {
			return max(stat.Mean, 0)
		}
		return 0
	}
	v.Watts, v.ChipWatts = mean(hw.BatteryDraw), mean(hw.Power)
	switch {
	case v.Watts > 0:
		v.Power = fmt.Sprintf("%.1f W", v.Watts)
		if v.BatteryHours = mean(hw.BatteryFull) / v.Watts; v.BatteryHours > 0 {
			v.Power += fmt.Sprintf(", %.1f h of battery", v.BatteryHours)
		}
	case v.ChipWatts > 0:
		v.Power = fmt.Sprintf("%.1f W at the chip; unplug it for hours of battery", v.ChipWatts)
	}
}

// DeckBreach is a figure that is past its limit in the Deck verdict.
type DeckBreach struct {
	// Metric is frame_ms.p95 or hitches_per_minute.
	Metric, Unit string
	Limit, Value float64
}

// DeckBreaches returns the limits of the Deck verdict that the zone is past, p95 first.
func (z ZoneSummary) DeckBreaches() []DeckBreach {
	figures := []DeckBreach{{telemetry.FrameStat + ".p95", "ms", deckP95MS, z.FrameMS.P95}}
	if pacing := z.Metrics.Pacing; pacing != nil {
		figures = append(figures, DeckBreach{"hitches_per_minute", "", deckHitchesPerMinute, pacing.HitchesPerMinute})
	}
	return slices.DeleteFunc(figures, func(b DeckBreach) bool { return b.Value <= b.Limit })
}

// JudgedZones returns the zones that are held to limits: each that has frames,
// and the whole run too if some of its frames are in no zone.
func (s Summary) JudgedZones() []ZoneSummary {
	unzoned := 0
	for _, zone := range s.Zones {
		if zone.Zone == "" {
			unzoned += zone.FrameMS.Count
		} else {
			unzoned -= zone.FrameMS.Count
		}
	}
	return slices.DeleteFunc(slices.Clone(s.Zones), func(z ZoneSummary) bool {
		return z.FrameMS.Count == 0 || z.Zone == "" && unzoned <= 0
	})
}
