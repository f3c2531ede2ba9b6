package gate

import (
	"cmp"
	"math"
	"slices"

	"github.com/telemd/telemd/analysis/internal/robust"
)

// A time is adjusted by dividing it by the machine's slowdown in its run. It
// then reads as it would have at the machine's usual speed.

const (
	// A system's time is adjusted unless that makes it this much noisier, as it
	// does a wait. A frame's or a thread's must gain from a calibration.
	systemNoiseRatio      = 1.5
	calibrationNoiseRatio = 0.8
	// Systems slow unevenly. On a machine that loses all its speed, one may lose
	// assumedUnevenness more than the others, or leastUnevenness more than its history says.
	assumedUnevenness = 0.12
	leastUnevenness   = 0.04
	// tellingLoss is the change of speed between two runs that stands clear of the noise in measuring it.
	tellingLoss = 0.15
	// sliceMS is the size of the lumps in which a busy machine takes time away.
	sliceMS = 3
)

// measureMachine sets up the zone's gauges from its outermost timers.
func (z *zone) measureMachine() {
	var cpu, gpu []*cell
	for _, c := range slices.Concat(z.cells, z.calibrations) {
		c.system = c.outermost()
		switch {
		case !c.isCalibration() && (c.unit != unitMS || !isThread(c.parent)):
		case c.onGPU():
			gpu = append(gpu, c)
		default:
			cpu = append(cpu, c)
		}
	}
	z.cpu, z.gpu = newGauge(cpu), newGauge(gpu)
	z.slowdowns = z.byNight(z.slowdown)
}

// outermost is the timer of the whole system that the cell is a part of.
func (c *cell) outermost() *cell {
	for range deepestNesting {
		parent := c.zone.byID[c.parent]
		if parent == nil || parent.isKey() {
			break
		}
		c = parent
	}
	return c
}

func (c *cell) onGPU() bool { return c.id == gpuCalibration || c.root() == gpuThread }

func (c *cell) gauge() *gauge {
	if c.onGPU() {
		return c.zone.gpu
	}
	return c.zone.cpu
}

// adjust judges a system against the other systems, and the frame and its threads against a calibration.
func (c *cell) adjust() {
	switch {
	case c.isKey():
		for _, calibration := range c.zone.calibrations {
			logs, usual := calibration.logs(), math.Log(robust.Median(valuesOf(calibration.samples)))
			c.adjustBy(calibrationNoiseRatio, func(run RunIndex) (float64, bool) {
				slowdown := logs[run.Build][run.Run] - usual
				return slowdown, !math.IsNaN(slowdown) && !math.IsInf(slowdown, 0)
			})
		}
	case c.unit == unitMS && !c.ofFrames() && c.gauge() != nil:
		g := c.gauge()
		c.adjustBy(systemNoiseRatio, func(run RunIndex) (float64, bool) { return g.slowdown(run, c) })
	}
}

func (c *cell) adjustBy(noiseRatio float64, slowdown func(RunIndex) (float64, bool)) {
	if c.adjusted {
		return
	}
	adjusted := make([]sample, 0, len(c.samples))
	for _, s := range c.samples {
		if by, ok := slowdown(s.RunIndex); ok {
			s.slowdown, s.value = by, s.value/math.Exp(by)
			adjusted = append(adjusted, s)
		}
	}
	if 2*len(adjusted) <= len(c.samples) {
		return
	}
	// Runs that cannot be adjusted are left out, which the two newest builds must survive.
	builds := c.byBuild()
	for _, runs := range builds[max(len(builds)-2, 0):] {
		if !slices.ContainsFunc(adjusted, func(s sample) bool { return s.Build == runs[0].Build }) {
			return
		}
	}
	slope, unevenness := c.learnUnevenness(adjusted)
	for i := range adjusted {
		s := &adjusted[i]
		s.value /= math.Exp(slope * speedLost(s.slowdown))
		s.score = c.score(s.value)
	}
	if roughness(scoresOf(adjusted)) <= noiseRatio*roughness(scoresOf(c.samples)) {
		c.samples, c.adjusted, c.unevenness = adjusted, true, unevenness
	}
}

// speedLost is the share of its usual speed that a machine has lost, and negative if it has gained.
func speedLost(slowdown float64) float64 { return max(-math.Expm1(-slowdown), -1) }

// learnUnevenness returns how much more than the others a system slows, for
// all speed lost, and how far off that may be.
func (c *cell) learnUnevenness(samples []sample) (slope, sigma float64) {
	var slopes, logs []float64
	squares := 0.0
	for i := 1; i < len(samples); i++ {
		a, b := samples[i-1], samples[i]
		if a.value <= 0 || b.value <= 0 {
			continue
		}
		logs = append(logs, math.Log(b.value))
		// The first run of the last build may differ by a regression.
		if lost := speedLost(b.slowdown) - speedLost(a.slowdown); math.Abs(lost) > tellingLoss && (a.Build == b.Build || b.Build < c.lastBuild()) {
			slopes, squares = append(slopes, math.Log(b.value/a.value)/lost), squares+lost*lost
		}
	}
	const fewestSlopes = 3
	if len(slopes) < fewestSlopes {
		return 0, assumedUnevenness
	}
	// A gap holds two runs' noise, and a median is two thirds as efficient as a mean.
	noise := max(gapSigma(logs, minorNoise), keyNoise)
	seen, assumed := squares/(3*noise*noise), 1/(assumedUnevenness*assumedUnevenness)
	return robust.Median(slopes) * seen / (seen + assumed), max(1/math.Sqrt(seen+assumed), leastUnevenness)
}

// doubtAdjustment allows for what adjusting misses when the machine is far from
// its usual speed: systems slow unevenly, and a short timer is hit by few lumps.
func (c *cell) doubtAdjustment(n *night) {
	lost, toScores := math.Abs(speedLost(n.slowdown)), math.Abs(n.value)/c.perScore(n.value)
	n.bias = c.unevenness * lost * toScores
	if n.slowdown > 0 && !c.isKey() {
		lumps := sliceMS/max(c.totalMS(), sliceMS) + sliceMS/max(c.gauge().referenceMS(c), sliceMS)
		n.scatter = lost * lumps * toScores * toScores / float64(len(n.kept))
	}
}

// onlyOthersMoved reports whether a system moved against the others but not
// by the clock, on a machine that gave no sign of a change in speed. Then it
// is the others that changed.
func (c *cell) onlyOthersMoved(f fit) bool {
	if !c.adjusted || c.isKey() {
		return false
	}
	unexplained := func(nights []night) float64 {
		var m mean
		for _, n := range nights {
			m.add(math.Copysign(max(math.Abs(n.slowdown)-c.zone.disturbance[n.build]*mostUnderstated, 0), n.slowdown), 1)
		}
		return m.value()
	}
	byClock := f.after*math.Exp(unexplained(f.later)-unexplained(f.earlier)) - f.before
	return byClock/(f.after-f.before) < 0.25
}

// asTimed returns the two levels of a change, with no adjustment.
func (c *cell) asTimed(f fit) (before, after float64) {
	var earlier, later mean
	for _, n := range slices.Concat(f.earlier, f.later) {
		for _, s := range n.kept {
			value, _ := Read(*c.zone.summaries[s.Build][s.Run], c.id)
			if s.Build < f.first {
				earlier.add(value, 1)
			} else if s.Build >= min(f.reached, f.later[len(f.later)-1].build) {
				later.add(value, 1)
			}
		}
	}
	return earlier.value(), later.value()
}

func valuesOf(samples []sample) []float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = s.value
	}
	return values
}

func scoresOf(samples []sample) []float64 {
	scores := make([]float64, len(samples))
	for i, s := range samples {
		scores[i] = s.score
	}
	return scores
}

// slowdown is the machine's in a run, by the CPU's systems or else the GPU's.
func (z *zone) slowdown(run RunIndex) (float64, bool) { return cmp.Or(z.cpu, z.gpu).slowdown(run) }
