package analysis

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/telemd/telemd/analysis/internal/display"
	"github.com/telemd/telemd/analysis/internal/hitch"
	"github.com/telemd/telemd/analysis/internal/signal"
	"github.com/telemd/telemd/analysis/internal/steady"
	"github.com/telemd/telemd/telemetry"
)

// stutterRatio is how far over the moving average a frame stutters.
const stutterRatio = 2.5

// Hitches returns the indexes of the frames that are hitches, in every phase.
// They mean nothing in a sampled run, whose neighbours are not consecutive.
func (t *Timeline) Hitches() []int {
	rule := hitch.Rule{MinMS: hitch.DefaultMinMS, Ratio: hitch.DefaultRatio, QuietMS: hitch.DefaultQuietMS}
	var detector hitch.Detector
	var indexes []int
	for i, ms := range t.FrameMS {
		if i > 0 && t.Frame[i] != t.Frame[i-1]+1 {
			detector = hitch.Detector{}
		}
		if detector.Next(rule, t.TimeMS[i], float64(ms)) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// SteadyMS returns the time that consecutive frames keep to, as under a cap
// or vsync, or 0 if they keep to none.
func SteadyMS(frameMS []float32) float64 {
	var meter steady.Meter
	for _, ms := range frameMS {
		meter.Add(float64(ms))
	}
	return meter.MS()
}

// judgeByDisplay redoes the figures of smoothness by what the player saw, if
// the stat is the best display time so far.
func (s *Summary) judgeByDisplay(t *Timeline, stat telemetry.Stat) {
	rank := func(name string) int { return slices.Index(signal.DisplayTimes(), strings.ToLower(name)) }
	if held := rank(s.Zones[0].Metrics.DisplayStat); rank(stat.Name) < 0 || held >= 0 && held < rank(stat.Name) {
		return
	}
	opts := SummaryOptions{Sampled: s.Zones[0].Metrics.Pacing == nil, TargetFPS: func(name string) float64 {
		zone, _ := s.Zone(name)
		return cmp.Or(zone.TargetFPS, s.Zones[0].TargetFPS)
	}}
	for i, seen := range s.summarizeZones(t.asShown(stat.Values, opts), opts) {
		m := &s.Zones[i].Metrics
		m.DisplayStat, m.OverBudget = stat.Name, seen.Metrics.OverBudget
		if m.Pacing != nil && s.Zones[i].Seconds > 0 {
			m.Pacing.Hitches, m.Pacing.StutterPct = seen.Metrics.Pacing.Hitches, seen.Metrics.Pacing.StutterPct
			m.Pacing.HitchesPerMinute = float64(m.Pacing.Hitches) * 60 / s.Zones[i].Seconds
		}
	}
}

// asShown returns the timeline with each frame's time as the player saw it.
func (t *Timeline) asShown(displayMS []float32, opts SummaryOptions) *Timeline {
	shown, events := *t, t.Events
	shown.FrameMS = slices.Clone(t.FrameMS)
	var judge display.Judge
	for _, span := range t.Spans {
		slowMS := overBudgetMS(opts.target(span.Zone))
		for i := span.From; i < min(span.To, len(displayMS)); i++ {
			for ; len(events) > 0 && events[0].Frame <= t.Frame[i]; events = events[1:] {
				judge.Observe(&events[0], t.TimeMS[i])
			}
			shown.FrameMS[i] = float32(judge.ShownMS(t.TimeMS[i], float64(t.FrameMS[i]), float64(displayMS[i]), slowMS))
		}
	}
	return &shown
}

func (f frameSummarizer) pacing(spans []Span, frames []float32, z ZoneSummary) *Pacing {
	p := &Pacing{StutterPct: stutterPct(frames, z.FrameMS.Mean)}
	refreshes := 0.0
	for i, span := range spans {
		p.Hitches += sort.SearchInts(f.hitches, span.To) - sort.SearchInts(f.hitches, span.From)
		held := f.timeline.FrameMS[span.From:span.To]
		if i == len(spans)-1 {
			held = held[:len(held)-1]
		}
		refreshes += f.opts.target(span.Zone) * sum(held) / 1000
	}
	if z.Seconds > 0 {
		p.HitchesPerMinute = float64(p.Hitches) * 60 / z.Seconds
	}
	if expected := math.Floor(refreshes); expected > 0 {
		p.MissedVsyncPct = 100 * max(expected-float64(len(frames)), 0) / expected
	}
	return p
}

// stutterPct compares each frame with the average of a window that ends with it.
func stutterPct(frames []float32, meanMS float64) float64 {
	if meanMS <= 0 {
		return 0
	}
	window := max(1, int(math.Round(10*math.Sqrt(meanMS))))
	windowMS, stutterMS := 0.0, 0.0
	for i, ms := range frames {
		windowMS += float64(ms)
		if i >= window {
			windowMS -= float64(frames[i-window])
		}
		if float64(ms)*float64(min(i+1, window)) > stutterRatio*windowMS {
			stutterMS += float64(ms)
		}
	}
	return 100 * stutterMS / (meanMS * float64(len(frames)))
}
