package analysis

import "github.com/telemd/telemd/telemetry"

// maxLoads bounds a summary against a game whose phase flaps.
const maxLoads = 256

// Load is an unbroken stretch of the phase loading.
type Load struct {
	// Zone is the zone that follows it or, if the run ends in it, any that was entered in it.
	Zone       string `json:"zone"`
	FirstFrame uint64 `json:"first_frame"`
	Frames     int    `json:"frames"`
	// StartMS is on the run's own clock.
	StartMS float64 `json:"start_ms"`
	Seconds float64 `json:"seconds"`
	// WorstMS is its longest frame, for which the loading screen stood still.
	WorstMS float64 `json:"worst_ms"`
	// Partial says that its length is not known: the run ends in it, or frames are missing in it or beside it.
	Partial bool `json:"partial,omitempty"`
}

// LoadsKnown reports whether Loads can be believed. It is false for no
// summary, and for one made before loads were measured, of a run that has some.
func (s Summary) LoadsKnown() bool {
	return s.Method >= firstMethodWithLoads || s.Method > 0 && !s.AllPhases && s.LeftOut[telemetry.PhaseLoading] == 0
}

func (s *Summary) findLoads(t *Timeline, sampled bool) {
	var to int
	for from := 0; from < len(t.Spans); from = max(to, from+1) {
		for to = from; to < len(t.Spans) && t.Spans[to].Phase == telemetry.PhaseLoading; to++ {
		}
		switch {
		case to == from:
		case len(s.Loads) == maxLoads:
			s.LoadsLeftOut++
		default:
			load := measureLoad(t, t.Spans[from].From, t.Spans[to-1].To, sampled)
			load.Zone = t.Spans[min(to, len(t.Spans)-1)].Zone
			if to == len(t.Spans) && from > 0 && load.Zone == t.Spans[from-1].Zone {
				// It leads out of that zone, and must not stand for the load into it.
				load.Zone = ""
			}
			s.Loads = append(s.Loads, load)
		}
	}
}

// measureLoad describes the timeline's indexes from up to to.
func measureLoad(t *Timeline, from, to int, sampled bool) Load {
	load := Load{FirstFrame: t.Frame[from], Frames: to - from, StartMS: t.TimeMS[from]}
	for _, ms := range t.FrameMS[from:to] {
		load.WorstMS = max(load.WorstMS, float64(ms))
	}
	before, after := max(from-1, 0), min(to, len(t.Frame)-1)
	load.Partial = to == len(t.Frame) || t.Frame[after]-t.Frame[before] != uint64(after-before)
	endMS := t.TimeMS[to-1] + float64(t.FrameMS[to-1])
	if sampled {
		// A sample lasts until the next.
		endMS = t.TimeMS[after]
	}
	load.Seconds = max(endMS-load.StartMS, 0) / 1000
	return load
}
