package gate

import (
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/internal/robust"
	"github.com/telemd/telemd/telemetry"
)

// table is a series' history: a cell for each metric in each zone.
type table struct {
	builds []Build
	opts   Options
	// zones has the whole run, if runs can be compared whole, then each zone.
	zones []*zone
	// swing is how far the machine is known to change speed by itself, or 0.
	swing float64
}

// zone is one zone's cells, and which runs were outliers there.
type zone struct {
	name string
	// cells are those that are judged. byID also has those that only inform.
	cells, calibrations []*cell
	byID                map[string]*cell
	// frames is the length of the usual run, and leastMS the least change of a time that counts.
	frames, leastMS float64
	// cpu and gpu are nil where there are too few timers.
	cpu, gpu *gauge
	// slowdowns and disturbance describe the machine in each build. measured
	// is the part of the disturbance that the wait for a CPU or a calibration shows.
	slowdowns, disturbance, measured []float64
	// summaries and outlier are indexed by build and run. A summary is nil if the run lacks the zone.
	summaries [][]*analysis.ZoneSummary
	outlier   [][]bool
}

// newTable judges every gated metric or, if one is followed, that and the key ones.
func newTable(builds []Build, opts Options, followed string) *table {
	adjust := followed == "" || opts.AtUsualSpeed
	wanted := func(m metric) bool { return m.id == followed || m.isKey() || adjust && (m.gated || m.timers() != nil) }
	t := &table{builds: builds, opts: opts}
	t.collectZones()
	for _, z := range t.zones {
		z.collectCells(wanted, opts)
		z.findNesting()
		z.markOutliers(opts.Baseline)
		z.measureMachine()
		t.swing = max(t.swing, swing(z.slowdowns), z.runSwing())
	}
	for _, z := range t.zones {
		z.measureDisturbance(t.swing)
		for _, c := range z.cells {
			if adjust {
				c.adjust()
			}
		}
		z.gatherNights(func(c *cell) bool { return c.id == followed || c.gated && (followed == "" || c.isKey()) })
	}
	t.shareFalseAlarms()
	t.judgeCells()
	return t
}

// judgeCells learns each cell's noise, and finds its changes.
func (t *table) judgeCells() {
	opts, pooled := t.opts, t.pooledRunVariance()
	for _, z := range t.zones {
		for _, c := range z.cells {
			c.learnNoise(pooled, opts)
			c.replay(opts)
		}
		// What the systems did tells the frame's noise from its regressions.
		for _, c := range z.cells {
			if (c.isKey() || len(c.events) > 0) && !opts.Lenient && c.refineNoise(opts) {
				c.replay(opts)
			}
		}
	}
}

func (z *zone) gatherNights(judged func(*cell) bool) {
	for _, c := range z.cells {
		c.findPrice()
	}
	z.cells = slices.DeleteFunc(z.cells, func(c *cell) bool { return !judged(c) })
	for _, c := range z.cells {
		c.gatherNights()
		if !c.isKey() {
			c.measureSpikes()
		}
	}
}

func (t *table) collectZones() {
	byName := map[string]*zone{}
	route, whole := t.route()
	for b, build := range t.builds {
		for r, run := range build {
			for i := range run.Zones {
				summary := &run.Zones[i]
				if summary.FrameMS.Count == 0 {
					continue
				}
				// A whole run's figures depend on where it went.
				if summary.Zone == "" && (!whole || route != "" && routeOf(run) != "" && routeOf(run) != route) {
					continue
				}
				z := byName[summary.Zone]
				if z == nil {
					z = t.newZone(summary.Zone)
					byName[z.name] = z
				}
				z.summaries[b][r] = summary
			}
		}
	}
	if i := slices.Index(t.zones, byName[""]); i > 0 {
		t.zones = slices.Insert(slices.Delete(t.zones, i, i+1), 0, byName[""])
	}
}

func (t *table) newZone(name string) *zone {
	z := &zone{name: name, byID: map[string]*cell{}}
	for _, build := range t.builds {
		z.summaries = append(z.summaries, make([]*analysis.ZoneSummary, len(build)))
		z.outlier = append(z.outlier, make([]bool, len(build)))
	}
	t.zones = append(t.zones, z)
	return z
}

// route returns the zones of the last build's fullest run, and whether whole
// runs mean anything: they do not if each run holds one room of a tour.
func (t *table) route() (route string, whole bool) {
	most, routes := 0, map[string]bool{}
	for _, run := range t.builds[len(t.builds)-1] {
		routes[routeOf(run)] = true
		if len(run.Zones) > most {
			most, route = len(run.Zones), routeOf(run)
		}
	}
	return route, most > 2 || len(routes) == 1 || routes[""]
}

func routeOf(run analysis.Summary) string {
	var names []string
	for _, zone := range run.Zones {
		if zone.Zone != "" && zone.FrameMS.Count > 0 {
			names = append(names, zone.Zone)
		}
	}
	slices.Sort(names)
	return strings.Join(names, "\x00")
}

func (z *zone) collectCells(wanted func(metric) bool, opts Options) {
	var frameMS, frames, seconds []float64
	for b, runs := range z.summaries {
		for r, summary := range runs {
			if summary == nil {
				continue
			}
			frameMS, seconds = append(frameMS, summary.FrameMS.Mean), append(seconds, summary.Seconds)
			frames = append(frames, float64(summary.FrameMS.Count))
			readings(*summary, func(m metric, read reading) {
				if !wanted(m) && !m.ofMachine() {
					return
				}
				c := z.byID[m.id]
				if c == nil {
					c = &cell{zone: z}
					z.byID[m.id], z.cells = c, append(z.cells, c)
				}
				c.metric, c.samples = m, append(c.samples, sample{RunIndex: RunIndex{b, r}, reading: read})
			})
		}
	}
	usual := typical{frameMS: robust.Median(frameMS), frames: robust.Median(frames), seconds: robust.Median(seconds)}
	z.frames, z.leastMS = usual.frames, opts.minMS(usual.frameMS)
	for _, c := range z.cells {
		usual.size, usual.count = 0, 0
		for _, s := range c.samples {
			usual.size += math.Abs(s.value) / float64(len(c.samples))
			usual.count += float64(s.count) / float64(len(c.samples))
		}
		c.size, c.floors = usual.size, c.metric.floors(usual, opts)
		c.rescore()
		if c.isCalibration() {
			z.calibrations = append(z.calibrations, c)
		}
	}
	z.cells = slices.DeleteFunc(z.cells, func(c *cell) bool { return !wanted(c.metric) })
}

// has reports whether a build has a run in the zone.
func (z *zone) has(build int) bool {
	return slices.ContainsFunc(z.summaries[build], func(s *analysis.ZoneSummary) bool { return s != nil })
}

// frameCell is the frame time of the whole run or, failing that, of the first
// zone in which the last build can be compared with an earlier one.
func (t *table) frameCell() *cell {
	for _, z := range t.zones {
		if c := z.byID[telemetry.FrameStat]; c != nil && len(c.against) > 0 {
			return c
		}
	}
	return nil
}
