// Package playtest compares two sets of runs that were played on different
// mixes of machines, and for different times in each zone. It compares only
// like with like, and the machine is its sample. docs/fleet.md has the method.
package playtest

import (
	"cmp"
	"math"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
)

// Run is a run of either side. Its GPU and CPU are the same for every spelling.
// A field is empty if it is not known, and the same for all if the sides are meant to differ in it.
type Run struct {
	Summary                       analysis.Summary
	After                         bool
	Machine, GPU, CPU, Driver, OS string
}

// Shift is a change on some or all of the GPUs.
type Shift struct {
	gate.Shift
	// OnGPU confines it to GPU. Elsewhere confines it to those that have no shift of their own.
	OnGPU, Elsewhere bool
	GPU              string
	// Doubt says why it is not confirmed. Slight means that it is no reason to withhold a pass either.
	Doubt  string
	Slight bool
}

// Result is what the runs show.
type Result struct {
	Shifts []Shift
	// Sides holds each side's figures on the same mix of machines and zones.
	Sides [2]analysis.Summary
	// DetectablePct is as in gate.Result, for a rise on every GPU.
	DetectablePct float64
	// Unmatched counts the runs that have no like on the other side.
	Unmatched int
	// Unseen lists the GPUs of the second side on which alone a rise of UnseenPct could have been missed.
	Unseen []string
}

const (
	UnseenPct = 20

	// falseAlarms is shared among the series, metrics, GPUs and zones.
	falseAlarms = 0.02
	// The whole fleet and the whole run get these parts of it.
	fleetShare, wholeShare = 0.5, 0.6
)

// Judge compares the runs that are After with the others.
func Judge(runs []Run, opts gate.Options) Result {
	c := newComparison(runs)
	var result Result
	for i, m := range metrics(opts) {
		t := c.newTable(m, falseAlarms*m.share/float64(max(opts.Series, 1)))
		if i == 0 {
			t.describe(&result)
			c.hasStrangers = t.findStrangers()
		}
		for _, worse := range []bool{true, false} {
			for _, f := range t.find(worse) {
				result.add(t.shift(f), m)
			}
		}
	}
	return result
}

// add lets the first metric that shows a change speak for it.
func (r *Result) add(s Shift, m metric) {
	for i := range r.Shifts {
		first := &r.Shifts[i]
		covers := !first.OnGPU || s.OnGPU && s.GPU == first.GPU
		if !m.ofLoads && first.Metric != s.Metric && first.Worse == s.Worse && covers && (first.Confirmed || !s.Confirmed) {
			if first.OnGPU == s.OnGPU && first.Zone == s.Zone {
				first.Also = append(first.Also, s.Figure)
			}
			return
		}
	}
	r.Shifts = append(r.Shifts, s)
}

// finding is a significant change in some GPUs and zones.
type finding struct {
	estimate
	gpus set
	// zones is nil for all, and otherwise has the one that was measured first.
	zones            []int
	sign             float64
	onGPU, elsewhere bool
}

// find looks on each GPU and on all, and reports a change where it is.
func (t *table) find(worse bool) []finding {
	sign := map[bool]float64{true: 1, false: -1}[worse]
	var own []finding
	rest := everything(len(t.gpus))
	for _, gpu := range t.judged {
		if f, found := t.search(only(len(t.gpus), gpu), sign, t.gpuAlpha()); found {
			f.onGPU = true
			own, rest[gpu] = append(own, f), false
		}
	}
	whole, everywhere := t.search(everything(len(t.gpus)), sign, t.alpha*fleetShare)
	if len(own) == 0 {
		if everywhere {
			return []finding{whole}
		}
		return nil
	}
	if everywhere {
		others, mildest := t.measure(rest, whole.zones, holdNothing), slices.MinFunc(own, func(a, b finding) int { return cmp.Compare(sign*a.change, sign*b.change) })
		if others.known && sign*others.change > sign*mildest.change/2 || !others.known && len(own) > 1 {
			// All share it. A GPU is named too only if it fared plainly worse.
			own = slices.DeleteFunc(own, func(f finding) bool { return sign*f.change-f.reach(0.005) < 1.5*sign*whole.change })
			return append([]finding{whole}, own...)
		}
	}
	if f, found := t.search(rest, sign, t.alpha*fleetShare); found {
		f.elsewhere = true
		own = append(own, f)
	}
	return own
}

func (t *table) gpuAlpha() float64 {
	return t.alpha * (1 - fleetShare) / float64(max(len(t.judged), 1))
}

// search looks in each zone and in all.
func (t *table) search(gpus set, sign, alpha float64) (f finding, found bool) {
	whole := finding{estimate: t.measure(gpus, nil, holdNothing), gpus: gpus, sign: sign}
	everywhere := t.counts(whole, alpha*wholeShare)
	var (
		own  []finding
		rest []int
	)
	for zone := 0; zone < len(t.zones) && len(t.zones) > 1 && !t.ofHitches; zone++ {
		f := finding{estimate: t.measure(gpus, []int{zone}, holdNothing), gpus: gpus, zones: []int{zone}, sign: sign}
		if t.counts(f, alpha*(1-wholeShare)/float64(len(t.zones))) {
			own = append(own, f)
		} else {
			rest = append(rest, zone)
		}
	}
	if len(own) == 0 {
		return whole, everywhere
	}
	slices.SortStableFunc(own, func(a, b finding) int { return cmp.Compare(sign*b.change, sign*a.change) })
	if len(rest) == 0 && whole.known {
		return whole, true
	}
	if others := t.measure(gpus, rest, holdNothing); len(rest) > 0 && whole.known && (!others.known || sign*others.change > sign*own[0].change/2) {
		return whole, true
	}
	worst := own[0]
	for _, f := range own[1:] {
		worst.zones = append(worst.zones, f.zones[0])
	}
	return worst, true
}

// counts reports whether a change is beyond both chance and the floors.
func (t *table) counts(f finding, alpha float64) bool {
	if !f.known || f.chance(f.sign) > alpha {
		return false
	}
	before, after := t.values(f.estimate, f.change)
	if f.sign*(after-before) < max(t.leastShare*before, t.least) {
		return false
	}
	// A hitch on entering a zone comes more often a minute where stays are shorter, but no more often a visit.
	return !t.ofHitches || f.sign*t.perVisit.measure(f.gpus, nil, holdNothing).change > t.leastShare*t.perVisit.measure(f.gpus, nil, holdNothing).level
}

func (t *table) shift(f finding) Shift {
	s := Shift{Shift: gate.Shift{First: 1, Reached: 1, Worse: f.sign > 0}, OnGPU: f.onGPU, Elsewhere: f.elsewhere}
	if f.onGPU {
		s.GPU = t.gpus[slices.Index(f.gpus, true)]
	}
	for _, zone := range f.zones {
		s.Zones = append(s.Zones, t.zones[zone])
	}
	if len(f.zones) > 0 {
		f.zones, s.Zone = f.zones[:1], s.Zones[0]
	}
	s.Figure = gate.Figure{Metric: t.name, Unit: t.unit}
	s.Before, s.After = t.values(f.estimate, f.change)
	_, s.Low = t.values(f.estimate, f.change-f.reach(0.025))
	_, s.High = t.values(f.estimate, f.change+f.reach(0.025))
	s.Low, s.High = s.Low-s.Before, s.High-s.Before
	s.Explanation.Causes = []analysis.Cause{}
	if !t.ofLoads && !t.ofHitches {
		sides := t.held(f.gpus)
		before, _ := sides[0].Zone(s.Zone)
		after, _ := sides[1].Zone(s.Zone)
		s.Explanation = analysis.Explain(before.Means(), after.Means(), analysis.ExplainOptions{Stat: t.stat})
	}
	s.Doubt, s.Slight = t.doubt(f)
	s.Confirmed = s.Doubt == ""
	return s
}

// doubt says what, other than the build, could account for a change.
func (t *table) doubt(f finding) (why string, slight bool) {
	const (
		repeats    = 4
		smallShare = 0.1
	)
	if f.fewMachines {
		slight = float64(f.runs[0]+f.runs[1]) < smallShare*float64(len(t.runs))
		if slight || min(f.runs[0], f.runs[1]) < repeats {
			return "it rests on one or two machines, which may have had a bad day", slight
		}
	}
	if t.hasStrangers && !t.showsWithoutStrangers(f) {
		return "it rests on machines that name no GPU, and may not be alike", f.sign < 0 || float64(f.runs[0]+f.runs[1]) < smallShare*float64(len(t.runs))
	}
	for _, hold := range []hold{holdCPU, holdDriver, holdOS} {
		if !t.mixDiffers(f.gpus, hold) {
			continue
		}
		held := t.measure(f.gpus, f.zones, hold)
		switch size := f.sign * f.change; {
		case held.known && held.chance(f.sign) < 0.002 && f.sign*held.change > size/2:
		case held.known && f.sign*held.change < size/2 && f.sign*held.change+held.reach(0.05) < size:
			return "it is gone on the same " + hold.String(), true
		case t.match(nil, hold).whole.runs[0] > 0 || hold == holdCPU:
			// Where every driver or OS is new, it counts as in the gate, which names the difference.
			why = "the sides also differ in their mix of " + hold.String() + "s"
		}
	}
	return why, false
}

// describe says how much the frame time's table can show.
func (t *table) describe(r *Result) {
	detectablePct := func(gpus set, alpha float64) float64 {
		e := t.measure(gpus, nil, holdNothing)
		if !e.known {
			return 0
		}
		return 100 * max(math.Expm1(min(e.reach(alpha*wholeShare)+e.reach(0.05), 10)), t.leastShare)
	}
	all := everything(len(t.gpus))
	r.Sides, r.DetectablePct, r.Unmatched = t.held(all), detectablePct(all, t.alpha*fleetShare), len(t.runs)
	for _, s := range t.match(nil, holdNothing).strata {
		for _, machine := range s.machines {
			r.Unmatched -= len(machine.runs)
		}
	}
	for gpu, name := range t.gpus {
		isPlayed := slices.ContainsFunc(t.runs, func(run run) bool { return run.After && run.gpu == gpu })
		if pct := detectablePct(only(len(t.gpus), gpu), t.gpuAlpha()); isPlayed && len(t.gpus) > 1 && (pct == 0 || pct > UnseenPct) {
			r.Unseen = append(r.Unseen, name)
		}
	}
}
