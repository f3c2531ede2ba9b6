package rules

import (
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// chanceOfAtLeast is the probability of hits or more in some tries, each of
// which hits with probability p. The counts need not be whole.
func chanceOfAtLeast(hits, tries, p float64) float64 {
	if !(hits > 0 && p < 1) {
		return 1
	}
	return mathext.RegIncBeta(hits, max(tries-hits, 0)+1, max(p, 0))
}

// association tests whether slow frames go with a system's events, such as its
// spawns, more often than chance allows.
type association struct {
	// frames counts those seen. The marks are complete from the frame since on.
	frames, since int
	events, slow  []mark
}

// mark is a frame that had events, or was slow.
type mark struct {
	frame      int
	events, ms float32
}

// support is how well a slow frame is tied to the events in it.
type support int

const (
	// byChance: frames as slow are about as common without such events.
	byChance support = iota
	// unlikelyByChance: so few frames have such events that a slow one is notable.
	unlikelyByChance
	// repeatedly: such events have been slow on several occasions, and seldom fast.
	repeatedly
	// beyondNoise: so often that it holds on a busy machine, where slow frames are many.
	beyondNoise
)

const (
	maxMarks = 192
	// Events and frame times are alike from this share of those in hand upwards.
	alikeShare = 2.0 / 3

	notableChance     = 0.02
	repeatedChance    = 1e-3
	beyondNoiseChance = 1e-6
	// Noise comes in spells, so slow frames this close together are one occasion.
	occasionFrames  = 5
	fewestOccasions = 3
	// leastSlowShare is how many of the events must be slow, for a pattern.
	leastSlowShare = 0.75
)

// observe takes the frame in hand, with its number of events.
func (a *association) observe(e *Evaluator, events float64) {
	a.frames++
	m := mark{frame: a.frames, events: float32(events), ms: float32(e.this.ms)}
	if events > 0 {
		a.events = a.push(a.events, m)
	}
	if e.spiked() {
		a.slow = a.push(a.slow, m)
	}
}

func (a *association) push(marks []mark, m mark) []mark {
	if len(marks) == maxMarks {
		const dropped = maxMarks / 4
		a.since = max(a.since, marks[dropped].frame)
		marks = slices.Delete(marks, 0, dropped)
	}
	return append(marks, m)
}

// support judges the frame last observed. One that the machine slowed as a whole
// shows nothing, and one whose stalls are like the machine's needs a strong pattern.
func (a *association) support(e *Evaluator) support {
	if len(a.slow) == 0 || e.this.machine.slowedAlike || e.this.machine.stretched {
		return byChance
	}
	now := a.slow[len(a.slow)-1]
	if now.frame != a.frames || !(now.events > 0) {
		return byChance
	}
	// Slow frames of any length show a pattern best, and those as long as this one a single burst.
	best := max(a.test(now.events*alikeShare, 0), a.test(now.events*alikeShare, now.ms*alikeShare))
	if e.this.machine.likeNoise && best < beyondNoise {
		return byChance
	}
	return best
}

// test asks how often the slow frames would fall on events, if they fell anywhere.
func (a *association) test(leastEvents, leastMS float32) support {
	var events, slow, both, occasions float64
	for _, m := range a.events {
		if m.frame >= a.since && m.events >= leastEvents {
			events++
		}
	}
	last := -occasionFrames
	for _, m := range a.slow {
		if m.frame < a.since || m.ms < leastMS {
			continue
		}
		slow++
		if m.events >= leastEvents {
			both++
			if m.frame-last >= occasionFrames {
				occasions++
			}
			last = m.frame
		}
	}
	chance := chanceOfAtLeast(both, slow, events/float64(a.frames-max(a.since, 1)+1))
	switch pattern := occasions >= fewestOccasions && both >= leastSlowShare*events; {
	case pattern && chance <= beyondNoiseChance:
		return beyondNoise
	case pattern && chance <= repeatedChance:
		return repeatedly
	// Early in a run nothing is rare yet, but then no other frame may have been slow.
	case chance <= notableChance, leastMS == 0 && both == slow && both == events:
		return unlikelyByChance
	}
	return byChance
}

// leastOwnShare is how much of a frame's added time a system's timers must hold for it to be blamed.
const leastOwnShare = 0.25

// accountsForFrame reports whether a system's added time is a fair part of what
// the game thread took beyond its usual time. A system with no timers may be.
func (e *Evaluator) accountsForFrame(addedMS, usualGameMS float64) bool {
	return !(addedMS < leastOwnShare*(e.gameMS()-usualGameMS))
}

// gameMS is the game thread's time in the frame in hand, or else the frame's.
func (e *Evaluator) gameMS() float64 {
	if ms := e.value(e.columns.game); present(ms) {
		return ms
	}
	return e.this.ms
}

func (e *Evaluator) usualGameMS() float64 {
	if ms := e.usualOf(e.columns.game); present(ms) {
		return ms
	}
	return e.usualMS()
}
