package analysis

import (
	"slices"

	"github.com/telemd/telemd/analysis/internal/quantile"
	"github.com/telemd/telemd/telemetry"
)

// method is raised whenever a formula changes what a summary holds.
const (
	method               = 3
	firstMethodWithLoads = 3
)

// SummaryOptions say how to read a timeline.
type SummaryOptions struct {
	// Sampled says that the timeline holds samples rather than every frame.
	Sampled bool
	// TargetFPS gives a zone's target, or the run's for "". Without it, that is 60.
	TargetFPS func(zone string) float64
	// AllPhases covers loading, warm-up and menus as well as play.
	AllPhases bool
}

func (o SummaryOptions) target(zone string) float64 {
	if o.TargetFPS != nil {
		if fps := o.TargetFPS(zone); fps > 0 {
			return max(fps, slowestFPS)
		}
	}
	return desktopFPS
}

// Summarize returns the frame figures of a run and of each of its zones.
// AddStat adds the stats.
func Summarize(t *Timeline, opts SummaryOptions) Summary {
	s := Summary{Method: method, AllPhases: opts.AllPhases}
	for _, span := range t.Spans {
		if s.covers(span) {
			continue
		}
		if s.LeftOut == nil {
			s.LeftOut = map[string]int{}
		}
		s.LeftOut[span.Phase] += span.To - span.From
	}
	s.Zones = s.summarizeZones(t, opts)
	s.findLoads(t, opts.Sampled)
	return s
}

func (s *Summary) summarizeZones(t *Timeline, opts SummaryOptions) []ZoneSummary {
	covered := slices.DeleteFunc(slices.Clone(t.Spans), func(span Span) bool { return !s.covers(span) })
	frames := frameSummarizer{timeline: t, opts: opts, hitches: t.Hitches()}
	zones := []ZoneSummary{frames.summarize("", covered)}
	for _, spans := range s.spansByZone(t) {
		if zone := spans[0].Zone; zone != "" {
			zones = append(zones, frames.summarize(zone, spans))
		}
	}
	return zones
}

// AddStat adds a stat to every zone in which it has a value. Its values share
// their index with t, which is the timeline that was summarized.
func (s *Summary) AddStat(t *Timeline, stat telemetry.Stat) {
	set := borrowSet()
	defer sets.Put(set)
	info := stat.Info()
	var whole quantile.Part
	var figures Distribution
	zone := 0
	for _, spans := range s.spansByZone(t) {
		var part quantile.Part
		for _, span := range spans {
			part = part.Join(set.Add(stat.Values[min(span.From, len(stat.Values)):min(span.To, len(stat.Values))]))
		}
		whole = whole.Join(part)
		if spans[0].Zone == "" {
			continue
		}
		zone++
		if part.Count() > 0 {
			figures = distribution(set, part)
			s.Zones[zone].Stats = append(s.Zones[zone].Stats, StatSummary{info, figures})
		}
	}
	if whole.Count() == 0 {
		return
	}
	// A run that stays in one zone has that zone's figures.
	if figures.Count != whole.Count() {
		figures = distribution(set, whole)
	}
	s.Zones[0].Stats = append(s.Zones[0].Stats, StatSummary{info, figures})
	s.judgeByDisplay(t, stat)
}

// Summarize returns the recording's figures, with every stat's. What the
// options leave unset comes from its run.
func (r *Recording) Summarize(opts SummaryOptions) Summary {
	opts.Sampled = opts.Sampled || r.Run.Sampled
	if opts.TargetFPS == nil {
		opts.TargetFPS = func(string) float64 { return TargetFPS(r.Run) }
	}
	s := Summarize(&r.Timeline, opts)
	for _, stat := range r.Stats {
		s.AddStat(&r.Timeline, stat)
	}
	return s
}

func (s *Summary) covers(span Span) bool { return s.AllPhases || span.Phase == telemetry.PhasePlay }

// maxZones bounds a summary, which holds every stat for every zone, against a
// game that puts an id in its zone names.
const maxZones = 256

// spansByZone groups the covered spans, zones in order of first visit. Those
// beyond maxZones count as no zone.
func (s *Summary) spansByZone(t *Timeline) [][]Span {
	var groups [][]Span
	index := map[string]int{}
	for _, span := range t.Spans {
		if !s.covers(span) {
			continue
		}
		i, visited := index[span.Zone]
		if !visited && span.Zone != "" && len(groups) >= maxZones {
			span.Zone, s.ZonesLeftOut = "", true
			i, visited = index[""]
		}
		if !visited {
			i, index[span.Zone] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], span)
	}
	return groups
}
