package rules

import (
	"math"
	"slices"
)

const (
	// recentFrames is the memory of the means that describe the machine just now.
	recentFrames = 32
	// A machine that takes this share of the game thread's time is busy.
	busyShare    = 0.25
	negligibleMS = 0.001
)

// machineShare is the machine's part in the frame in hand.
type machineShare struct {
	// lostMS is the time that it took from the frame, and recentShare the share that it has lately taken.
	lostMS, recentShare float64
	// madeSlow and madeHitch say that the frame is over budget, or a hitch, only for that.
	madeSlow, madeHitch bool
	// slowedAlike says that every system slowed by one factor. stretched says that
	// the frame keeps the budget once the machine's recent share is taken out of it.
	slowedAlike, stretched bool
	// likeNoise says that the frame is slow by stalls like the machine's others.
	likeNoise bool
	// doubtful says that the hitch is unlike the machine's other stalls, and so may be the game's after all.
	doubtful bool
}

// machine estimates how much of each frame was taken by the machine, and not by the game.
type machine struct {
	// informed says that some frame has had a system's time or the run queue.
	informed bool
	timers   timers
	queue    runQueue
	// recentMS and recentLostMS are means of the frames, and of the time lost in them.
	recentMS, recentLostMS float64
	// wasSlowedAlike is the last frame's. heavyZone says that every system has been
	// dearer since zone began, which may be more work and not a slower machine.
	wasSlowedAlike, heavyZone bool
	zone                      string
}

// share takes the frame in hand, and returns the machine's part in it.
func (m *machine) share(e *Evaluator) (s machineShare) {
	if !m.isInformed(e) {
		return s
	}
	s.recentShare = m.recentLostMS / max(m.recentMS, m.recentLostMS, negligibleMS)
	stalledMS, guessedMS := m.stalledMS(e)
	if s.recentShare > 2*busyShare && guessedMS*(1-s.recentShare) >= *e.settings.Hitch.MinMS {
		// A busy machine stretches the game's own hitches, so the batch would have waited as long for one.
		stalledMS, guessedMS = max(stalledMS-guessedMS, 0), 0
	}
	alikeMS := m.slowedAlikeMS(e)
	if stalledMS > 0 || alikeMS > 0 {
		s.lostMS = e.this.ms - e.withoutGameTime(max(stalledMS, alikeMS))
	}
	if e.this.slow && e.this.ms > e.slowMS && (s.lostMS > 0 || s.recentShare > busyShare) {
		m.judge(e, &s, alikeMS, guessedMS)
	}

	// One long frame must not decide what the machine is like.
	mostMS := 8 * max(m.recentMS, e.budgetMS)
	m.recentMS += (min(e.this.ms, mostMS) - m.recentMS) / recentFrames
	m.recentLostMS += (min(s.lostMS, mostMS) - m.recentLostMS) / recentFrames
	if m.recentLostMS < negligibleMS {
		m.recentLostMS = 0
	}
	m.wasSlowedAlike = s.slowedAlike
	return s
}

func (m *machine) isInformed(e *Evaluator) bool {
	if !m.informed {
		has := func(col *column) bool { return col != nil && present(e.value(col)) }
		m.informed = has(m.queue.column) || slices.ContainsFunc(m.timers.systems, func(t *timer) bool { return has(t.column) })
	}
	return m.informed
}

// judge says whether a frame over budget would have been so without the machine.
func (m *machine) judge(e *Evaluator, s *machineShare, alikeMS, guessedMS float64) {
	ms, limits := e.this.ms, &e.settings.Hitch
	ownMS := ms - s.lostMS
	// unstretchedMS is the frame's length, were it all work that the machine stretched as it has the rest.
	unstretchedMS := ms
	if s.recentShare > busyShare {
		unstretchedMS = e.withoutGameTime(ms * s.recentShare)
	}
	s.madeSlow = ownMS <= e.slowMS
	s.slowedAlike = s.madeSlow && ms-alikeMS <= e.slowMS
	s.stretched, s.likeNoise = unstretchedMS <= e.slowMS, ownMS+guessedMS <= e.slowMS
	if !e.this.hitch {
		return
	}
	// The estimate is rough, so a hitch stays the game's if half of it is, and that still stands out.
	isGames := func(ownMS float64) bool {
		return ownMS > e.slowMS && ownMS >= min(ms/2, *limits.MinMS) && ownMS >= min(ms-leastStallMS, *limits.Ratio*m.timers.floorMS)
	}
	s.madeHitch = !isGames(ownMS) || !m.queue.holds(someWaitedShare) && unstretchedMS < min(ms, *limits.MinMS)
	s.doubtful = s.madeHitch && isGames(ownMS+guessedMS)
}

// slowedAlikeMS returns the time added to a slow frame by a slowdown that all
// its systems share, as on a throttled CPU.
func (m *machine) slowedAlikeMS(e *Evaluator) float64 {
	if e.now.zone != m.zone {
		m.zone, m.heavyZone = e.now.zone, !m.wasSlowedAlike
	}
	if !e.this.slow && !m.heavyZone {
		return 0
	}
	factor := m.timers.leastSlowdown()
	m.heavyZone = m.heavyZone && factor > (1+standOutRatio)/2
	if m.heavyZone || factor < standOutRatio {
		return 0
	}
	return e.gameMS() * (1 - 1/factor)
}

// withoutGameTime returns how long the frame in hand would be, had the game thread taken less.
func (e *Evaluator) withoutGameTime(ms float64) float64 {
	leftMS := max(e.this.ms-ms, 0)
	for _, thread := range e.columns.otherThreads {
		if threadMS := e.value(thread); threadMS > leftMS {
			leftMS = threadMS
		}
	}
	return min(leftMS, e.this.ms)
}

// stalledMS estimates the time for which the game thread had no CPU in the
// frame in hand, and how much of that is guessed.
func (m *machine) stalledMS(e *Evaluator) (ms, guessedMS float64) {
	ts := &m.timers
	ts.read(e)
	// A machine's stalls fall on whatever is running, and so hardly ever on a scope that ordinary frames lack.
	isGames := e.this.hitch && e.blameScopes().Rare
	if ts.stalledMS > 0 && !isGames {
		ts.record()
	}
	if m.queue.column != nil {
		if waitMS := e.value(m.queue.column); waitMS >= 0 {
			ms, guessedMS = m.queue.lostMS(ts, waitMS, e.this.ms)
		}
	}
	// The run queue does not show the time that a virtual machine's host takes.
	if ts.stalledMS > ms && !isGames && !m.queue.holds(someWaitedShare) && ts.stallsAreSpread() {
		if likeMS, _ := ts.sortStalls(false); likeMS > ms {
			return likeMS, 0
		}
	}
	return ms, guessedMS
}

// forget lets what is known of the machine decay over some play.
func (m *machine) forget(playMS float64) {
	kept := math.Exp(-playMS / stallMemoryMS)
	m.timers.forget(kept)
	m.queue.waitedMS, m.queue.stalledMS = m.queue.waitedMS*kept, m.queue.stalledMS*kept
}
