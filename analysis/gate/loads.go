package gate

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
)

// Loads are judged as frame time is, but apart from it: a cold cache spoils a
// load and not the frames after it, and a longer load is a change of its own.

const (
	// metricLoad is a zone's longest load, which more laps of a route do not change.
	// metricRepeat is its longest after the first, which a long first one would hide.
	metricLoad   = "load_s"
	metricRepeat = metricLoad + ".repeat"
	unitSeconds  = "s"
	// noZone stands for what follows a load where the game names no zone.
	noZone = "(no zone)"

	defaultMinLoadSeconds = 1
	// loadShare is the loads' part of the false alarms.
	loadShare = 0.1
	// loadNightNoise is what a night's loads are assumed to share.
	loadNightNoise = 0.02
	// coldChance is how unlikely it must be that all the runs of a rise met a cold cache.
	coldChance = 0.004
)

func (m metric) isLoad() bool { return m.id == metricLoad || m.id == metricRepeat }

// ReadRun is Read for any metric, those of loads too.
func ReadRun(run analysis.Summary, zone, name string) (value float64, ok bool) {
	if m := (metric{id: strings.ToLower(name)}); m.isLoad() {
		lengths, _ := loadsInto(run, zone)
		return readLoad(m.id, lengths, hasPlayed(run, zone))
	}
	summary, _ := run.Zone(zone)
	return Read(summary, name)
}

// loadsInto returns the seconds of a run's loads into a zone, or into any for "", if all are known.
func loadsInto(run analysis.Summary, zone string) (lengths []float64, known bool) {
	if !run.LoadsKnown() || run.LoadsLeftOut > 0 {
		return nil, false
	}
	for i, load := range run.Loads {
		switch {
		case zone != "" && cmp.Or(load.Zone, noZone) != zone:
		case !load.Partial:
			lengths = append(lengths, load.Seconds)
		case i < len(run.Loads)-1 || len(lengths) == 0:
			return nil, false
		}
	}
	// It is never nil, which tells no loads from unknown ones.
	return append([]float64{}, lengths...), true
}

// readLoad gives a zone that was played, and not loaded, a load of 0 s.
func readLoad(id string, lengths []float64, played bool) (seconds float64, ok bool) {
	if id == metricRepeat {
		lengths, played = lengths[min(len(lengths), 1):], false
	}
	if len(lengths) == 0 {
		return 0, played && lengths != nil
	}
	return slices.Max(lengths), true
}

func hasPlayed(run analysis.Summary, zone string) bool {
	if zone == noZone {
		return routeOf(run) == ""
	}
	summary, _ := run.Zone(zone)
	return summary.FrameMS.Count > 0
}

// loadedZones names what the builds' loads lead into. If they name no zone, the whole run stands for them.
func loadedZones(builds []Build) (zones []string) {
	for _, run := range slices.Concat(builds...) {
		for _, load := range run.Loads {
			if name := cmp.Or(load.Zone, noZone); !slices.Contains(zones, name) {
				zones = append(zones, name)
			}
		}
	}
	if slices.Equal(zones, []string{noZone}) {
		return []string{""}
	}
	return zones
}

// judgeLoads judges each zone's loads.
func (t *table) judgeLoads() (shifts []Shift, doubts []LoadDoubt) {
	zones := loadedZones(t.builds)
	for _, name := range zones {
		loads, rose := t.loadTable(name, len(zones)), false
		for _, g := range loads.groups() {
			if !g.isNews() {
				continue
			}
			if s := g.describeLoad(); s.Confirmed || s.Undone == 0 {
				shifts = append(shifts, s)
				rose = rose || s.Worse && s.Undone == 0 && (!s.Confirmed || s.Reached == len(t.builds)-1)
			}
		}
		if doubt, ok := loads.zones[0].doubtLoads(t.builds, t.opts); ok && !rose {
			doubts = append(doubts, doubt)
		}
	}
	return shifts, doubts
}

// loadTable holds the loads into one of some zones. The frames' table says when the machine was not itself.
func (t *table) loadTable(name string, zones int) *table {
	loads := &table{builds: t.builds, opts: t.opts}
	z := loads.newZone(name)
	z.disturbance = make([]float64, len(t.builds))
	if len(t.zones) > 0 {
		z.disturbance = t.zones[0].disturbance
	}
	z.collectLoads(t.builds, t.opts)
	for _, c := range z.cells {
		// However many they are: the first run of every night may be cold.
		c.markSlowRuns(t.opts.Baseline)
	}
	z.keepSomeRun()
	for _, c := range z.cells {
		c.alpha = falseAlarms * loadShare / float64(max(t.opts.Series, 1)*zones*len(z.cells))
		c.gatherNights()
	}
	loads.judgeCells()
	return loads
}

func loadFloors(opts Options) floors {
	return floors{relative: 2.5 * opts.minPercent() / 100, absolute: cmp.Or(opts.MinLoadSeconds, defaultMinLoadSeconds)}
}

func (z *zone) collectLoads(builds []Build, opts Options) {
	hasLoads := func(run analysis.Summary) bool { return len(run.Loads) > 0 }
	isPlayed := slices.ContainsFunc(slices.Concat(builds...), func(run analysis.Summary) bool { return hasPlayed(run, z.name) })
	// Before a game first reports a load, none does not mean 0 s.
	first := slices.IndexFunc(builds, func(b Build) bool { return slices.ContainsFunc(b, hasLoads) })
	for _, id := range []string{metricLoad, metricRepeat} {
		c := &cell{zone: z, metric: metric{id: id, name: id, unit: unitSeconds, sign: 1, gated: true}}
		c.floors = loadFloors(opts)
		var size mean
		for b := first; b >= 0 && b < len(builds); b++ {
			for r, run := range builds[b] {
				lengths, known := loadsInto(run, z.name)
				played := hasPlayed(run, z.name)
				if known && (played || !isPlayed || len(lengths) > 0) {
					z.summaries[b][r] = &analysis.ZoneSummary{}
				}
				if seconds, ok := readLoad(id, lengths, played); ok {
					c.samples = append(c.samples, sample{RunIndex: RunIndex{b, r}, reading: reading{seconds, 1}})
					size.add(seconds, 1)
				}
			}
		}
		if len(c.samples) > 0 {
			c.size = size.value()
			c.rescore()
			z.byID[id], z.cells = c, append(z.cells, c)
		}
	}
}

func (g *group) describeLoad() Shift {
	s, events := g.outline()
	shown := events[max(slices.IndexFunc(events, func(e *event) bool { return e.cell.id == metricLoad }), 0)]
	c, f := shown.cell, shown.fit
	if g.isDrift() {
		f = g.measure(shown)
	}
	s.Figure, s.Zone = Figure{c.name, c.unit, roundSeconds(f.before), roundSeconds(f.after)}, c.zone.name
	s.Low, s.High = c.interval(f)
	if s.Zone != "" && s.Zone != noZone {
		s.Zones = []string{s.Zone}
	}
	s.Explanation.Causes = []analysis.Cause{}
	if s.Confirmed && s.Worse && !g.isDrift() && g.lead().chanceAllCold() > coldChance {
		s.Confirmed, s.MoreRuns = false, 1
	}
	return s
}

// roundSeconds rounds seconds, so that a load that is gone is 0 and not the dust of a fit.
func roundSeconds(seconds float64) float64 { return max(math.Round(1000*seconds)/1000, 0) }

// chanceAllCold is how often every run of a rise would be as slow by chance, going by the earlier runs that were.
// A build's first run is counted apart, since it is often the only cold one.
func (e *event) chanceAllCold() float64 {
	const mostOfTheWay = 0.75
	var first, later, all mean
	for _, s := range e.cell.samples {
		if !slices.ContainsFunc(e.earlier, func(n night) bool { return n.build == s.Build }) {
			continue
		}
		cold := 0.0
		if s.value > e.before+mostOfTheWay*(e.after-e.before) {
			cold = 1
		}
		all.add(cold, 1)
		if s.Run == 0 {
			first.add(cold, 1)
		} else {
			later.add(cold, 1)
		}
	}
	if all.value() == 0 {
		return 0
	}
	// One run of the other kind has a say, so that never seen is not impossible.
	first.add(all.value(), 1)
	later.add(all.value(), 1)
	nights := float64(len(e.later))
	return math.Pow(first.value(), nights) * math.Pow(later.value(), float64(countRuns(e.later))-nights)
}
