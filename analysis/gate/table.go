package gate

import (
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/internal/robust"
	"github.com/telemd/telemd/telemetry"
)

const (
	// falseAlarms is the share of unchanged builds that may fail. Since
	// metrics move together and floors apply, far fewer do.
	falseAlarms = 0.01
	// leastMinorCells keeps a metric's threshold much the same whether it is
	// followed alone or judged with the rest.
	leastMinorCells = 100
)

// table is a series' history: a cell for each metric in each zone.
type table struct {
	builds []Build
	opts   Options
	// zones has the whole run, if runs can be compared whole, then each zone.
	zones []*zone
}

// zone is one zone's cells, and which runs were outliers there.
type zone struct {
	name  string
	cells []*cell
	byID  map[string]*cell
	// summaries and outlier are indexed by build and run. A summary is nil if the run lacks the zone.
	summaries [][]*analysis.ZoneSummary
	outlier   [][]bool
}

func newTable(builds []Build, opts Options, wanted func(metric) bool) *table {
	t := &table{builds: builds, opts: opts}
	t.collectZones()
	var keys, others int
	for _, z := range t.zones {
		z.collectCells(wanted, opts)
		z.markOutliers(opts.Baseline)
		for _, c := range z.cells {
			c.gatherNights()
			if c.isKey() {
				keys++
			} else {
				others++
				c.measureSpikes()
			}
		}
	}
	pooled := t.pooledRunVariance()
	share := falseAlarms / 2 / float64(max(opts.Series, 1))
	for _, z := range t.zones {
		for _, c := range z.cells {
			c.alpha = share / float64(max(others, leastMinorCells))
			if c.isKey() {
				c.alpha = share / float64(keys)
			}
			c.learnNoise(pooled)
			c.replay(opts)
			if (c.isKey() || len(c.events) > 0) && !opts.Lenient && c.widenNoise() {
				c.replay(opts)
			}
		}
	}
	return t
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
				if !wanted(m) {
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
	for _, c := range z.cells {
		usual.size, usual.count = 0, 0
		for _, s := range c.samples {
			usual.size += math.Abs(s.value) / float64(len(c.samples))
			usual.count += float64(s.count) / float64(len(c.samples))
		}
		c.size, c.floors = usual.size, c.metric.floors(usual, opts)
		for i, s := range c.samples {
			c.samples[i].score = c.score(s.value)
		}
	}
}

// has reports whether a build has a run in the zone.
func (z *zone) has(build int) bool {
	return slices.ContainsFunc(z.summaries[build], func(s *analysis.ZoneSummary) bool { return s != nil })
}

// frameCell is the frame time of the whole run or, failing that, of the first
// zone in which the last build can be compared with an earlier one.
func (t *table) frameCell() *cell {
	for _, z := range t.zones {
		if c := z.byID[telemetry.FrameStat]; c != nil && c.hasLastBuild() && len(c.nights) > 1 {
			return c
		}
	}
	return nil
}
