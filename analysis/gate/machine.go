package gate

import (
	"math"
	"slices"

	"github.com/telemd/telemd/analysis/internal/robust"
	"github.com/telemd/telemd/telemetry"
)

// A time that is judged by the clock says little on a night when the machine
// was not itself. Three things can show that: the wait for a CPU, a
// calibration, and all systems moving alike where that has come and gone before.

const (
	// usualBuilds is how many of the newest builds say what is usual for the machine.
	usualBuilds = 15
	// leastDisturbance is the noise of the signs themselves.
	leastDisturbance = 0.015
	// leastSwing is the least recovery of all systems alike that is put down to the machine.
	leastSwing = 0.05
	// swingMargin is how much further than before the machine may swing.
	swingMargin = 3
	// disturbanceDoubt turns a disturbance into a standard deviation. Waiting
	// understates it, up to mostUnderstated times, since a shared core also runs slower.
	disturbanceDoubt = 0.7
	mostUnderstated  = 2
	// tailDisturbance is enough to explain any change in the slowest frames.
	tailDisturbance = 0.03
)

// Machine describes the machine on the last build's night.
type Machine struct {
	// NoisePct is the standard deviation of mean frame time between its undisturbed nights.
	NoisePct float64
	// SlowerPct is how much longer than usual the systems took, all alike. It is 0 if that cannot be told.
	SlowerPct float64
	// WaitedPct is the share of the frame that was spent waiting for a CPU, if that is reported.
	WaitedPct float64
	// Disturbed means that it was far enough from its usual speed to hide a change.
	Disturbed bool
	// Measured means that the wait for a CPU or a calibration shows as much.
	// Otherwise it is inferred from the systems, which a build can slow too.
	Measured bool
}

// byNight averages a figure over each build's runs, outliers aside. It is NaN where they lack it.
func (z *zone) byNight(figure func(RunIndex) (float64, bool)) []float64 {
	nights := make([]float64, len(z.summaries))
	for b, runs := range z.summaries {
		var m mean
		for r := range runs {
			if value, ok := figure(RunIndex{b, r}); ok && !z.outlier[b][r] {
				m.add(value, 1)
			}
		}
		nights[b] = m.value()
	}
	return nights
}

// waited is the share of each build's frames that went on waiting for a CPU.
func (z *zone) waited() []float64 {
	const most = 0.95
	queue := z.byID[runQueue]
	if queue == nil {
		return nil
	}
	shares := map[RunIndex]float64{}
	for _, s := range queue.samples {
		shares[s.RunIndex] = min(max(s.value/max(z.summaries[s.Build][s.Run].FrameMS.Mean, z.leastMS), 0), most)
	}
	return z.byNight(func(run RunIndex) (float64, bool) {
		share, ok := shares[run]
		return share, ok
	})
}

// measureDisturbance notes, for each build, how far the machine is known to have been from its usual speed.
func (z *zone) measureDisturbance(swing float64) {
	z.disturbance = make([]float64, len(z.summaries))
	note := func(distances []float64, most float64) {
		for b, distance := range distances {
			if !math.IsNaN(distance) {
				z.disturbance[b] = max(z.disturbance[b], min(math.Abs(distance), most)-leastDisturbance)
			}
		}
	}
	stretched := z.waited()
	for b, share := range stretched {
		stretched[b] = -math.Log1p(-share)
	}
	note(fromUsualThen(stretched), math.Inf(1))
	for _, c := range z.calibrations {
		logs := c.logs()
		note(fromUsual(z.byNight(func(run RunIndex) (float64, bool) {
			return logs[run.Build][run.Run], !math.IsNaN(logs[run.Build][run.Run])
		})), math.Inf(1))
	}
	z.measured = slices.Clone(z.disturbance)
	note(fromUsualThen(z.slowdowns), swingMargin*swing)
}

// fromUsual is how much slower each build was than is usual now.
func fromUsual(slowdowns []float64) []float64 {
	distances, usual := make([]float64, len(slowdowns)), usualOf(slowdowns)
	for b, slowdown := range slowdowns {
		distances[b] = slowdown - usual
	}
	return distances
}

// fromUsualThen is fromUsual for a sign that a build can cause too. A slowdown
// that lasts becomes usual, and must not discredit the faster builds that show
// it up, so those are held to the nearest speed that has been usual since.
func fromUsualThen(slowdowns []float64) []float64 {
	distances := fromUsual(slowdowns)
	// The first few builds alone say too little of what is usual.
	for last := settledBuilds - 1; last < len(slowdowns); last++ {
		usual := usualOf(slowdowns[:last+1])
		for b, slowdown := range slowdowns[:last+1] {
			if distances[b] < 0 && math.Abs(slowdown-usual) < -distances[b] {
				distances[b] = -math.Abs(slowdown - usual)
			}
		}
	}
	return distances
}

func present(values []float64) []float64 { return slices.DeleteFunc(slices.Clone(values), math.IsNaN) }

func usualOf(values []float64) float64 {
	values = present(values)
	return robust.Median(values[max(len(values)-usualBuilds, 0):])
}

// swing is how far the machine is known to move by itself: the second largest
// recovery of all systems alike. One such recovery may be a fix.
func swing(slowdowns []float64) float64 {
	var largest, second float64
	slowdowns = present(slowdowns)
	for i := 1; i < len(slowdowns); i++ {
		if fall := slowdowns[i-1] - slowdowns[i]; fall >= leastSwing {
			largest, second = max(largest, fall), max(second, min(largest, fall))
		}
	}
	return second
}

// runSwing is how far the runs of one build swing, all systems alike, if that
// is more than a steady machine's do. It tells a busy one from its first nights.
func (z *zone) runSwing() float64 {
	var gaps []float64
	for b, runs := range z.summaries {
		for r := 1; r < len(runs); r++ {
			earlier, ok := z.slowdown(RunIndex{b, r - 1})
			if later, also := z.slowdown(RunIndex{b, r}); ok && also {
				gaps = append(gaps, math.Abs(later-earlier))
			}
		}
	}
	// A few outliers spoil most of a few gaps.
	const fewestGaps, sigmas = 6, 3
	if sigma := robust.Median(gaps) / robust.MedianGap; len(gaps) >= fewestGaps && sigma >= leastSwing {
		return sigmas * sigma
	}
	return 0
}

// doubtClock widens the nights of a cell that is judged by the clock by the machine's disturbance.
func (c *cell) doubtClock() {
	if len(c.nights) == 0 || slices.Max(c.zone.disturbance) == 0 {
		return
	}
	scores := make([]float64, len(c.nights))
	for i, n := range c.nights {
		scores[i] = n.score
	}
	// A time that has never moved, as under a frame cap, does not follow the machine.
	usual := usualOf(scores)
	reach := max(slices.Max(scores)-usual, usual-slices.Min(scores))
	for i := range c.nights {
		n := &c.nights[i]
		disturbance := c.zone.disturbance[n.build]
		if c.ofFrames() && !c.isKey() && disturbance > tailDisturbance {
			disturbance = max(disturbance, math.Abs(n.score-usual))
		}
		n.bias = disturbanceDoubt * min(disturbance, reach)
	}
}

// isDisturbed reports whether the doubt about the machine outweighs a night's own noise.
func (c *cell) isDisturbed(n night) bool { return n.bias*n.bias > c.noise.variance(len(n.kept)) }

func (c *cell) machine() Machine {
	last := c.nights[len(c.nights)-1]
	m := Machine{NoisePct: 100 * math.Sqrt(c.noise.variance(len(last.kept)))}
	m.Disturbed = c.isDisturbed(last)
	last.bias = disturbanceDoubt * c.zone.measured[last.build]
	m.Measured = m.Disturbed && c.isDisturbed(last)
	if slowdown := c.zone.slowdowns[last.build]; !math.IsNaN(slowdown) {
		m.SlowerPct = 100 * math.Expm1(slowdown-usualOf(c.zone.slowdowns))
	}
	if waited := c.zone.waited(); waited != nil && !math.IsNaN(waited[last.build]) {
		m.WaitedPct = 100 * waited[last.build]
	}
	return m
}

// systemPct is the least rise in any one system that would show, as a share of
// the frame's time, or 0 if systems cannot be judged against one another.
func (z *zone) systemPct() float64 {
	most := 0.0
	for _, c := range z.cells {
		if c.adjusted && isThread(c.parent) && len(c.against) > 0 {
			_, ms := c.detectable()
			most = max(most, ms)
		}
	}
	if frameMS := robust.Median(valuesOf(z.byID[telemetry.FrameStat].samples)); frameMS > 0 {
		return 100 * most / frameMS
	}
	return 0
}

// movedAlike reports whether the systems all moved by about as much as a frame or a thread did.
// If that was judged against a calibration, so are they.
func (e *event) movedAlike() bool {
	slowdown := func(nights []night) float64 {
		var m mean
		for _, n := range nights {
			m.add(e.cell.zone.slowdowns[n.build]-n.slowdown, 1)
		}
		return m.value()
	}
	return e.cell.isKey() && !e.isDrift() && (slowdown(e.later)-slowdown(e.earlier))/math.Log(e.after/e.before) > 0.75
}
