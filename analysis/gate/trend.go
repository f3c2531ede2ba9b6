package gate

import (
	"math"
	"strings"

	"github.com/telemd/telemd/analysis"
)

// Trend is one metric of one zone over the builds that have it.
type Trend struct {
	Metric, Unit string
	Points       []Point
	// Shifts are this metric's own confirmed changes, fixes among them.
	Shifts []Shift
}

// Point is one build's figure.
type Point struct {
	Build int
	// Value is the mean over the build's runs, outliers left out if it has others.
	Value float64
	// Level is where the series stood. Unchanged builds lie from Low to High 19 times in 20.
	Level, Low, High float64
}

// Follow returns a metric's trend. Besides that metric, the summaries need
// only hold game_ms, render_ms and gpu_ms, which tell the outliers, and the
// stats that describe the machine.
func Follow(builds []Build, zone, name string, opts Options) Trend {
	id := strings.ToLower(name)
	if len(builds) == 0 || id == "" {
		return Trend{Metric: name}
	}
	opts.Baseline = History
	t := newTable(builds, opts, id)
	if (metric{id: id}).isLoad() {
		t = t.loadTable(zone, max(len(loadedZones(builds)), 1))
	}
	for _, z := range t.zones {
		if c := z.byID[id]; z.name == zone && c != nil && len(c.nights) > 0 {
			return c.trend()
		}
	}
	return Trend{Metric: name}
}

// Read returns a metric's value in one zone of one run.
func Read(zone analysis.ZoneSummary, name string) (value float64, ok bool) {
	id := strings.ToLower(name)
	readings(zone, func(m metric, read reading) {
		if m.id == id {
			value, ok = read.value, true
		}
	})
	return value, ok
}

func (c *cell) trend() Trend {
	trend := Trend{Metric: c.name, Unit: c.unit}
	var fits []fit
	for _, e := range c.events {
		if e.confirmed {
			fits = append(fits, e.fit)
			trend.Shifts = append(trend.Shifts, Shift{
				Previous: e.previous, First: e.first, Reached: e.reached, Worse: e.rise > 0, Confirmed: true, Undone: e.undone,
				Figure: Figure{c.name, c.unit, e.before, e.after}, Zone: c.zone.name,
			})
		}
	}
	flat := 0.0
	settled := c.nights
	if len(c.against) > 0 {
		settled = c.against
	}
	for _, n := range settled {
		flat += n.value / float64(len(settled))
	}
	for _, runs := range c.byBuild() {
		build := runs[0].Build
		point := Point{Build: build, Value: runs[0].value, Level: flat}
		kept := 1
		if nights := c.within(Range{build, build + 1}); len(nights) > 0 {
			point.Value, kept = nights[0].value, len(nights[0].kept)
		}
		for len(fits) > 1 && fits[1].From <= build {
			fits = fits[1:]
		}
		if len(fits) > 0 {
			point.Level = fits[0].at(build)
		}
		margin := critical(0.025, c.noise.df(kept)) * math.Sqrt(c.noise.variance(kept)) * c.perScore(point.Level)
		point.Low, point.High = point.Level-margin, point.Level+margin
		if point.Level >= 0 {
			point.Low = max(point.Low, 0)
		}
		trend.Points = append(trend.Points, point)
	}
	return trend
}
