package rules

import (
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/hw"
)

const ruleThrottled = "throttled"

var throttledRule = rule{
	id:    ruleThrottled,
	order: orderMachine,
	stats: sensorSpellings(),
	start: func() watcher { return &throttled{} },
}

// sensorStats are the sensors that the rule reads.
var sensorStats = []string{
	hw.GPUClock, hw.CPUClock, hw.GPUTemp, hw.CPUTemp, hw.GPULoad, hw.HeatLimit, hw.PowerLimit, hw.Power, hw.PowerCap, hw.PowerCapDefault,
}

func sensorSpellings() (names []string) {
	for _, stat := range sensorStats {
		names = append(names, hw.Spellings(stat)...)
	}
	return names
}

const (
	// leastThrottledMS of slow, throttled play make a finding, if no lull in them is longer than longestLullMS.
	leastThrottledMS = 5000
	longestLullMS    = 10_000
	// A clock has fallen at this share of the best that it held. Boost clocks wander by less.
	fallenClock = 0.93
	// A processor bounds the frames if it is busy for this share of them.
	boundingShare = 0.85
	// Work that waits for memory gains nothing from the clock, so only this share is counted on to.
	clockBoundShare = 0.75
	// sameWork is how many more cycles a frame may take, and be like one that kept the budget.
	sameWork = 1.05
	// clearShare of the slow time must be the machine's for it to take the blame.
	clearShare = 0.8
)

// blame is what one slow and throttled second shows.
type blame int

const (
	blameNone blame = iota
	blameMachine
	// blameBuildToo is a second that would be over budget at the best clock too.
	blameBuildToo
	// The rest cannot tell.
	doubtNoReference
	doubtUsualCap
	doubtHeavier
	doubtBound
	blames
)

// throttled tells a machine that held its clock down from a build that is slow.
// A flag or a temperature alone proves nothing, so it asks whether the slow
// frames would have kept the budget at the clock that the run held before.
type throttled struct {
	sensors  map[string]*column
	gpu, cpu processor
	mostCapW float64
	// slowMS holds the block's frames over budget, those that busy-machine takes included.
	slowMS tally

	unreported excess
	lastMS     float64
	byBlame    [blames]throttledPlay
	episode    *episode
}

// processor is what the run has shown of the GPU or the CPU.
type processor struct {
	// recentMHz are the last blocks' clocks, and bestMHz the highest that was held through them all.
	recentMHz [3]float64
	bestMHz   float64
	// freeMS is the play in which it bounded the frames with no limit on it.
	freeMS float64
	// heldWork is the most work, in ms times MHz, that it did in a frame while the budget was kept.
	heldWork float64
}

// strain is a processor in one block. What is not known is NaN.
type strain struct {
	*processor
	name, clockStat, tempStat string
	mhz, celsius, busyShare   float64
}

// restraint is what held the machine back in one block.
type restraint struct {
	// flagged means that the firmware said so, where heat may also be inferred from a temperature.
	heat, flagged, power, lowered bool
	capW, usualCapW               float64
}

// throttledPlay adds up the blocks of one blame, and describes the slowest.
type throttledPlay struct {
	lastedMS              float64
	strain                strain
	limit                 restraint
	bestMHz, ms, atBestMS float64
	budgetMS              float64
}

func (r *throttled) onStat(_ *Evaluator, stat watchedStat) {
	if r.sensors == nil {
		r.sensors = map[string]*column{}
	}
	r.sensors[stat.key] = stat.column
}

func (r *throttled) reset() { r.gpu.recentMHz, r.cpu.recentMHz = [3]float64{}, [3]float64{} }

func (r *throttled) onFrame(e *Evaluator) {
	// A hitch has a cause of its own.
	if ms := e.this.shownMS; ms > e.slowMS && (!e.this.hitch || ms < 2*e.this.earlierMS) {
		r.slowMS.add(ms)
	}
}

// sensor returns the column that has a sensor's values in this block, or one that has none.
func (r *throttled) sensor(stat string) *column {
	for _, name := range hw.Spellings(stat) {
		if col := r.sensors[name]; col != nil && col.block.all.n > 0 {
			return col
		}
	}
	return &noColumn
}

var noColumn column

func (r *throttled) read(stat string) float64 { return r.sensor(stat).block.all.mean() }

func (r *throttled) onBlock(e *Evaluator) {
	slow := r.slowMS
	r.slowMS = tally{}
	if r.sensors == nil || e.settings.Throttled.isOff() {
		return
	}
	frameMS := e.block.frameMS.all.mean()
	gpu, cpu := r.strains(e, frameMS)
	bound, other, sure := bounding(gpu, cpu)
	held := r.limit(e, bound, other)
	isSlow := slow.n > *e.settings.FrameOverrun.Share*e.block.frameMS.all.n
	for _, s := range []strain{gpu, cpu} {
		s.learn(frameMS, !isSlow)
	}
	if sure && !held.heat && !held.lowered {
		bound.freeMS += e.block.lastedMS
	}
	// Where neither processor is busy, the frames wait for something that no clock would hurry.
	if !isSlow || !held.heat && !held.power || !sure && present(gpu.busyShare) && present(cpu.busyShare) {
		return
	}
	play := throttledPlay{strain: bound, limit: held, bestMHz: bound.bestMHz, ms: slow.mean(), budgetMS: e.budgetMS}
	play.atBestMS = play.ms * bound.clockShare()
	if otherMS := other.busyShare * frameMS * other.clockShare(); otherMS > play.atBestMS {
		play.atBestMS = otherMS
	}
	if verdict := play.blame(e.slowMS, frameMS, sure); verdict != blameNone {
		e.block.throttled = verdict == blameMachine
		r.report(e, verdict, play)
	}
}

func (r *throttled) strains(e *Evaluator, frameMS float64) (gpu, cpu strain) {
	render, rhi, onGPU := e.columns.otherThreads[0], e.columns.otherThreads[1], e.columns.otherThreads[2]
	gpu = strain{processor: &r.gpu, name: "GPU", busyShare: onGPU.block.all.mean() / frameMS}
	if !present(gpu.busyShare) {
		gpu.busyShare = r.read(hw.GPULoad) / 100
	}
	cpu = strain{processor: &r.cpu, name: "CPU", busyShare: e.columns.game.block.all.mean() / frameMS}
	for _, thread := range []*column{render, rhi} {
		if share := thread.block.all.mean() / frameMS; share > cpu.busyShare {
			cpu.busyShare = share
		}
	}
	gpu.sense(r.sensor(hw.GPUClock), r.sensor(hw.GPUTemp))
	cpu.sense(r.sensor(hw.CPUClock), r.sensor(hw.CPUTemp))
	return gpu, cpu
}

func (s *strain) sense(clock, temperature *column) {
	// Capture tools log 0 for a sensor that they cannot read.
	positive := func(col *column) float64 {
		if mean := col.block.all.mean(); mean > 0 {
			return mean
		}
		return tally{}.mean()
	}
	s.clockStat, s.mhz, s.tempStat, s.celsius = clock.info.Name, positive(clock), temperature.info.Name, positive(temperature)
}

// bounding picks the processor that bounds the frames or, if that is not known, the likelier.
func bounding(gpu, cpu strain) (bound, other strain, sure bool) {
	switch {
	case gpu.busyShare >= boundingShare && !(cpu.busyShare > gpu.busyShare):
		return gpu, cpu, true
	case cpu.busyShare >= boundingShare:
		return cpu, gpu, true
	case present(gpu.busyShare), !present(cpu.busyShare) && cpu.clockShare() < gpu.clockShare():
		return cpu, gpu, false
	}
	return gpu, cpu, false
}

// clockShare is the clock against the best that it held, or 1 if either is unknown.
func (s strain) clockShare() float64 {
	if s.mhz < s.bestMHz {
		return s.mhz / s.bestMHz
	}
	return 1
}

func (s strain) learn(frameMS float64, keptBudget bool) {
	if !present(s.mhz) {
		return
	}
	s.recentMHz = [3]float64{s.recentMHz[1], s.recentMHz[2], s.mhz}
	s.bestMHz = max(s.bestMHz, slices.Min(s.recentMHz[:]))
	if work := s.busyShare * frameMS * s.mhz; keptBudget && work > s.heldWork {
		s.heldWork = work
	}
}

func (r *throttled) limit(e *Evaluator, bound, other strain) (l restraint) {
	const mostly, atCap = 0.5, 0.9
	if flag := r.read(hw.HeatLimit); present(flag) {
		isCool := bound.celsius < hw.Warm && !(other.celsius >= hw.Warm)
		l.heat = flag >= mostly && !isCool
		l.flagged = l.heat
	} else {
		l.heat = bound.processor == &r.gpu && bound.celsius >= hw.Hot(hw.GPUTemp) || bound.processor == &r.cpu && bound.celsius >= hw.Hot(hw.CPUTemp)
	}
	l.capW = r.read(hw.PowerCap)
	for _, capW := range []float64{l.capW, r.read(hw.PowerCapDefault)} {
		if capW > r.mostCapW {
			r.mostCapW = capW
		}
	}
	l.usualCapW = r.mostCapW
	if hw.Lowered(l.capW, hw.DeckCapW) && analysis.IsDeck(e.run) {
		l.usualCapW = hw.DeckCapW
	}
	l.power = r.read(hw.PowerLimit) >= mostly || r.read(hw.Power) >= atCap*l.capW
	l.lowered = l.power && hw.Lowered(l.capW, l.usualCapW)
	return l
}

// blame judges a slow block under a limit. sure says that its processor is known to bound the frames.
func (p *throttledPlay) blame(slowMS, frameMS float64, sure bool) blame {
	s, l := p.strain, p.limit
	// A build has to fit the usual power cap, and any that is slow will reach it.
	usualCap := !l.heat && !l.lowered
	switch {
	case s.clockShare() > fallenClock:
		if (l.flagged || l.lowered) && (s.freeMS < leastThrottledMS || !present(s.mhz)) {
			return doubtNoReference
		}
		return blameNone
	case p.atBestMS > slowMS && usualCap:
		return blameNone
	case p.atBestMS > slowMS:
		return blameBuildToo
	case usualCap:
		return doubtUsualCap
	case !sure:
		return doubtBound
	case s.busyShare*frameMS*s.mhz <= sameWork*s.heldWork:
		return blameMachine
	case (l.flagged || l.lowered) && p.ms-clockBoundShare*(p.ms-p.atBestMS) <= slowMS:
		return blameMachine
	}
	return doubtHeavier
}

func (r *throttled) report(e *Evaluator, verdict blame, play throttledPlay) {
	if r.episode == nil && e.block.first.startMS-r.lastMS > longestLullMS {
		r.unreported, r.byBlame = excess{}, [blames]throttledPlay{}
	}
	r.lastMS = e.now.endMS
	span := e.span(play.ms)
	r.unreported.merge(&span)
	sum := &r.byBlame[verdict]
	if play.lastedMS = sum.lastedMS; play.ms > sum.ms {
		*sum = play
	}
	sum.lastedMS += e.block.lastedMS
	if r.lastedMS() < leastThrottledMS {
		return
	}
	r.episode, _ = e.raise(&detection{
		rule: ruleThrottled, subject: play.limit.subject(), anySubject: true, scope: wholeRun, recurs: true, excess: r.unreported,
	})
	r.unreported = excess{}
	r.episode.describe = func(f *analysis.Finding) { r.describe(e, f) }
	r.episode.causeNote = "The machine was throttled, and at its earlier clock these frames would have kept the budget."
}

func (r *throttled) lastedMS() (ms float64) {
	for i := range r.byBlame {
		ms += r.byBlame[i].lastedMS
	}
	return ms
}

// throttling returns the run's throttled finding, if it has one.
func (set *findingSet) throttling() *episode {
	if at := slices.IndexFunc(set.episodes, func(ep *episode) bool { return ep.finding.Rule == ruleThrottled && ep.causeNote != "" }); at >= 0 {
		return set.episodes[at]
	}
	return nil
}
