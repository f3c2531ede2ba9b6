package analysis

import (
	"cmp"
	"fmt"
)

// The outcomes of a DeckVerdict.
const (
	DeckPass         = "pass"
	DeckFail         = "fail"
	DeckInconclusive = "inconclusive"
)

const deckHitchesPerMinute = 1

// DeckVerdict says whether a run holds 30 fps on a Steam Deck. Valve names no
// percentile, so the test is telemd's own, and Basis says so.
type DeckVerdict struct {
	Verdict string `json:"verdict"`
	Basis   string `json:"basis"`
	// Reasons say what failed, or why there is no telling.
	Reasons []string `json:"reasons,omitempty"`
}

// DeckVerdict judges every zone against 30 fps, whatever the run's target.
func (s Summary) DeckVerdict() DeckVerdict {
	limit := overBudgetMS(handheldFPS)
	v := DeckVerdict{
		Verdict: DeckPass,
		Basis:   fmt.Sprintf("telemd's test, not Valve's: in every zone, p95 within %.1f ms and at most one hitch a minute", limit),
	}
	if len(s.Zones) == 0 || s.Zones[0].FrameMS.Count == 0 {
		v.Verdict, v.Reasons = DeckInconclusive, []string{"the run has no frames of play"}
		return v
	}
	for _, zone := range s.judgedZones() {
		name := cmp.Or(zone.Zone, "the run")
		if zone.FrameMS.P95 > limit {
			v.Reasons = append(v.Reasons, fmt.Sprintf("%s: p95 is %.1f ms", name, zone.FrameMS.P95))
		}
		if pacing := zone.Metrics.Pacing; pacing != nil && pacing.HitchesPerMinute > deckHitchesPerMinute {
			v.Reasons = append(v.Reasons, fmt.Sprintf("%s: %.1f hitches a minute", name, pacing.HitchesPerMinute))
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

// judgedZones includes the whole run only if some of its frames are in no zone.
func (s Summary) judgedZones() []ZoneSummary {
	zoned := 0
	for _, zone := range s.Zones[1:] {
		zoned += zone.FrameMS.Count
	}
	if zoned < s.Zones[0].FrameMS.Count {
		return s.Zones
	}
	return s.Zones[1:]
}
