package bisect

import (
	"math"
	"slices"
)

// The model of a run, in logarithms: the machine's level, plus a step for each
// culprit that the revision holds, plus noise. The level drifts, wanders and now
// and then jumps, and now and then a run is slow. A Kalman filter follows each
// of the likeliest stories of which runs were slow and when the level jumped.
const (
	slowShare, jumpShare = 0.05, 0.015
	// An upset, which is a slow run or a jump, is about this large, or this many times the noise.
	leastUpset, upsetNoises = 0.2, 4
	usualDrift              = 0.003
	keptStories             = 5
	// A story this much less likely than the best, in nats, is dropped.
	hopelessStory = 4.5
)

// The filter's unknowns. Branches that forked before the good end share an offset, since they lack what it gained after that.
const (
	levelAt = iota
	driftAt
	branchAt
	firstStepAt
	mostUnknowns = firstStepAt + mostCulprits
)

// observation is a run, with higher as worse.
type observation struct {
	revision int
	value    float64
	// afterPause marks the first run of a later session.
	afterPause bool
}

// machine is one guess at the noise between runs, and at how far the level wanders in one.
type machine struct{ noise, wander float64 }

type story struct {
	logWeight  float64
	mean       [mostUnknowns]float64
	covariance [mostUnknowns][mostUnknowns]float64
	// upset means that its last run was not an ordinary one.
	upset bool
}

// turn is a way in which a story may go on.
type turn struct {
	from                                int
	logWeight, surprise, variance, jump float64
	upset                               bool
}

// filter holds the runs to be explained, and its working space.
type filter struct {
	graph        *graph
	observations []observation
	// rise is the bad end's over the good end's.
	rise float64

	stories, next []story
	turns         []turn
}

// explain returns the logarithm of the runs' likelihood if these are the culprits, and the likeliest story.
func (f *filter) explain(culprits []int, m machine) (float64, story) {
	f.stories = append(f.stories[:0], f.prior(len(culprits), m))
	unknowns, upset := firstStepAt+len(culprits), max(leastUpset, upsetNoises*m.noise)
	var present []int
	for _, o := range f.observations {
		present = append(present[:0], levelAt)
		if f.graph.isBehind(o.revision) {
			present = append(present, branchAt)
		}
		for i, culprit := range culprits {
			if f.graph.has(o.revision, culprit) {
				present = append(present, firstStepAt+i)
			}
		}
		wander := m.wander * m.wander
		if o.afterPause {
			wander += upset * upset
		}
		f.turns = f.turns[:0]
		for i := range f.stories {
			f.stories[i].advance(unknowns, wander)
			f.addTurns(i, present, o.value, m.noise, upset)
		}
		f.next = f.next[:0]
		for _, t := range f.turns {
			if t.logWeight > f.turns[0].logWeight-hopelessStory {
				f.next = append(f.next, f.stories[t.from])
				f.next[len(f.next)-1].take(t, unknowns, present)
			}
		}
		f.stories, f.next = f.next, f.stories
	}
	sum := 0.0
	for i := range f.stories {
		sum += math.Exp(f.stories[i].logWeight - f.stories[0].logWeight)
	}
	return f.stories[0].logWeight + math.Log(sum), f.stories[0]
}

// prior shares the ends' rise among the culprits, loosely.
func (f *filter) prior(culprits int, m machine) (s story) {
	square := func(x float64) float64 { return x * x }
	s.mean[levelAt] = f.observations[0].value
	s.covariance[levelAt][levelAt] = square(1 + f.rise + 3*m.noise)
	s.covariance[driftAt][driftAt] = square(usualDrift)
	s.covariance[branchAt][branchAt] = square(f.rise / 2)
	for i := firstStepAt; i < firstStepAt+culprits; i++ {
		s.mean[i], s.covariance[i][i] = f.rise/float64(culprits), square(f.rise/float64(culprits+1))
	}
	return s
}

// advance lets one run's time pass.
func (s *story) advance(unknowns int, wander float64) {
	s.mean[levelAt] += s.mean[driftAt]
	for i := range unknowns {
		s.covariance[levelAt][i] += s.covariance[driftAt][i]
	}
	for i := range unknowns {
		s.covariance[i][levelAt] += s.covariance[i][driftAt]
	}
	s.covariance[levelAt][levelAt] += wander
}

var logOrdinary, logSlow, logJump = math.Log(1 - slowShare - jumpShare), math.Log(slowShare), math.Log(jumpShare)

func (f *filter) addTurns(from int, present []int, value, noise, upset float64) {
	s, surprise, variance := &f.stories[from], value, noise*noise
	for _, i := range present {
		surprise -= s.mean[i]
		for _, j := range present {
			variance += s.covariance[i][j]
		}
	}
	wide := variance + upset*upset
	logWide, slowSurprise := math.Log(wide), surprise-0.6*upset
	f.offer(turn{from, s.logWeight + logOrdinary - (math.Log(variance)+surprise*surprise/variance)/2, surprise, variance, 0, false})
	f.offer(turn{from, s.logWeight + logSlow - (logWide+slowSurprise*slowSurprise/wide)/2, slowSurprise, wide, 0, true})
	f.offer(turn{from, s.logWeight + logJump - (logWide+surprise*surprise/wide)/2, surprise, wide, upset * upset, true})
}

// offer keeps a turn if it is among the likeliest, which come first.
func (f *filter) offer(t turn) {
	at := len(f.turns)
	if at > 0 && t.logWeight < f.turns[0].logWeight-hopelessStory {
		return
	}
	for at > 0 && t.logWeight > f.turns[at-1].logWeight {
		at--
	}
	f.turns = slices.Insert(f.turns, at, t)
	f.turns = f.turns[:min(len(f.turns), keptStories)]
}

// take is the Kalman update.
func (s *story) take(t turn, unknowns int, present []int) {
	s.logWeight, s.upset = t.logWeight, t.upset
	s.covariance[levelAt][levelAt] += t.jump
	var shared [mostUnknowns]float64
	for i := range unknowns {
		for _, j := range present {
			shared[i] += s.covariance[i][j]
		}
	}
	for i := range unknowns {
		gain := shared[i] / t.variance
		s.mean[i] += gain * t.surprise
		for j := range unknowns {
			s.covariance[i][j] -= gain * shared[j]
		}
	}
}

// chanceAbove is the probability that a culprit's step is larger than some.
func (s *story) chanceAbove(culprit int, some float64) float64 {
	at := firstStepAt + culprit
	return math.Erfc((some-s.mean[at])/math.Sqrt(2*s.covariance[at][at])) / 2
}
