package rules

import (
	"math"
	"slices"
	"strings"
)

// A thread that loses its CPU loses it in whichever timer is running. So one
// frame cannot tell such a stall from a system's own spike, but many can: the
// machine's stalls fall on all timers, in proportion to their usual time.
const (
	// A stall passes its timer's floor by this much, and by half the floor.
	leastStallMS = 2
	// A floor is the least value of the last one or two spans of this many frames.
	floorFrames = 16
	// stallMemoryMS is the time constant with which stalls are forgotten.
	stallMemoryMS = 10_000
	// Stalls are counted by size, in half octaves from leastStallMS.
	stallSizes = 20
	// A stall is like another that is at least this share of it.
	likeStallShare = 1.0 / 3
	// A count of stalls that has decayed below this is no longer evidence.
	leastStallCount = 0.5

	// A timer's stalls are its own when even this many times its share of the
	// time would draw so many by no more than this chance.
	shareTolerance = 2
	ownStallChance = 0.001

	// Without the run queue, stalls must have hit this many systems, this many
	// times, and the systems hit must make up this share of the time.
	fewestSystems = 3
	fewestStalls  = 4
	leastHitShare = 2.0 / 3
	// Two of them must have been hit within this many frames.
	busyFrames = 240

	// A timer's usual time is a mean of about this many frames, and needs that many.
	usualMemory     = 64
	fewestUsualSeen = 20
)

// timer follows the time of one system of the game thread.
type timer struct {
	column *column
	// ms is the frame in hand's, and stallMS what it passed the floor by, if that is a stall.
	ms, stallMS float64
	// floor covers this span of frames and the last, and spanFloor this one.
	floor, spanFloor float64
	// usualMS is its mean in frames within budget, and workMS its recent time, without stalls.
	usualMS, workMS float64
	// stalledMS is the recent time of its stalls.
	stalledMS float64
	// stalls counts the recent ones of each size or more.
	stalls [stallSizes]float32
	// lastStall is the frame of the last one.
	lastStall int
	// spikes says that it stalls far more than its share of the time explains.
	spikes bool
}

// take notes the frame in hand, and moves usualMS towards it by a weight.
func (t *timer) take(ms, weight float64) {
	t.ms, t.stallMS = ms, 0
	if ms < t.spanFloor {
		t.spanFloor, t.floor = ms, min(t.floor, ms)
	}
	if over := ms - t.floor; over >= leastStallMS && 2*over >= t.floor {
		t.stallMS, t.stalledMS, ms = over, t.stalledMS+over, t.floor
	}
	t.workMS += ms
	t.usualMS += (ms - t.usualMS) * weight
}

func stallSize(ms float64) int {
	return int(min(2*math.Log2(max(ms/leastStallMS, 1)), stallSizes-1))
}

// timers are the systems of the game thread, and the rest of the frame.
type timers struct {
	// systems are in order of name, so that no sum depends on when they came.
	systems []*timer
	rest    timer
	// frames counts those since play began or resumed, and inBudget those behind usualMS.
	frames, inBudget int
	// floorMS and stalledMS add up the timers of the frame in hand.
	floorMS, stalledMS float64
}

func (ts *timers) add(col *column) {
	at, _ := slices.BinarySearchFunc(ts.systems, col.info.Name, func(t *timer, name string) int {
		return strings.Compare(strings.ToLower(t.column.info.Name), strings.ToLower(name))
	})
	ts.systems = slices.Insert(ts.systems, at, &timer{column: col})
}

// spikes reports whether the timer of a name has been found to spike by itself.
func (ts *timers) spikes(name string) bool {
	return slices.ContainsFunc(ts.systems, func(t *timer) bool { return t.spikes && strings.EqualFold(t.column.info.Name, name) })
}

func (ts *timers) each(visit func(*timer)) {
	for _, t := range ts.systems {
		visit(t)
	}
	visit(&ts.rest)
}

// read takes the frame in hand. A system that is absent from it took no time.
func (ts *timers) read(e *Evaluator) {
	if ts.frames%floorFrames == 0 {
		ts.each(func(t *timer) {
			t.floor, t.spanFloor = t.spanFloor, math.Inf(1)
			if ts.frames == 0 {
				t.floor, t.lastStall = math.Inf(1), 0
			}
		})
	}
	ts.frames++
	weight := 0.0
	if !e.this.slow {
		ts.inBudget++
		weight = 1 / float64(min(ts.inBudget, usualMemory))
	}
	at, restMS, floorMS, stalledMS := e.columns.at, e.this.ms, 0.0, 0.0
	for _, t := range ts.systems {
		ms := 0.0
		if values := t.column.values; at < len(values) && values[at] > 0 && values[at] <= math.MaxFloat32 {
			ms = float64(values[at])
		}
		t.take(ms, weight)
		restMS, floorMS, stalledMS = restMS-ms, floorMS+t.floor, stalledMS+t.stallMS
	}
	ts.rest.take(max(restMS, 0), weight)
	if !e.this.slow && restMS < e.this.ms {
		// Within budget, the rest may be the wait for a frame cap.
		ts.rest.stallMS = 0
	}
	ts.floorMS, ts.stalledMS = floorMS+ts.rest.floor, stalledMS+ts.rest.stallMS
}

// record counts the longest stall of the frame in hand. Counting that one alone
// keeps a heavy scene, which raises many timers together, from passing for noise.
func (ts *timers) record() {
	longest := &ts.rest
	for _, t := range ts.systems {
		if t.stallMS > longest.stallMS {
			longest = t
		}
	}
	for size := range stallSize(longest.stallMS) + 1 {
		longest.stalls[size]++
	}
	longest.lastStall = ts.frames
	longest.spikes = ts.exceedsShare(longest, 0) || ts.exceedsShare(longest, stallSize(longest.stallMS*likeStallShare))
}

// exceedsShare reports whether a timer has had too much of the stalled time, and too many of the stalls of a size.
func (ts *timers) exceedsShare(t *timer, size int) bool {
	var otherStalls, otherWorkMS, otherStalledMS float64
	for _, other := range ts.systems {
		// A long timer hides short stalls in its floor.
		if other != t && !other.spikes && other.floor < t.stallMS {
			otherStalls, otherWorkMS = otherStalls+float64(other.stalls[size]), otherWorkMS+other.workMS
			otherStalledMS += other.stalledMS
		}
	}
	own, workMS := float64(t.stalls[size]), shareTolerance*t.workMS
	share := workMS / (workMS + otherWorkMS)
	return t.stalledMS > share*(t.stalledMS+otherStalledMS) && chanceOfAtLeast(own, own+otherStalls, share) <= ownStallChance
}

// stallsAreSpread reports whether stalls are falling on the systems as a busy machine's do.
func (ts *timers) stallsAreSpread() bool {
	var hit, lately, stalls, hitMS, allMS float64
	for _, t := range ts.systems {
		if t.spikes {
			continue
		}
		allMS += t.workMS
		if t.stalls[0] >= leastStallCount {
			hit, stalls, hitMS = hit+1, stalls+float64(t.stalls[0]), hitMS+t.workMS
			if ts.frames-t.lastStall <= busyFrames {
				lately++
			}
		}
	}
	return hit >= fewestSystems && lately > 1 && stalls >= fewestStalls && hitMS >= leastHitShare*allMS
}

// sortStalls adds up the stalls of the frame in hand that are like recent ones of
// other systems, or of any timer if withOwn is set, and those that are like none.
// It leaves out the timers that spike.
func (ts *timers) sortStalls(withOwn bool) (likeMS, unlikeMS float64) {
	ts.each(func(t *timer) {
		if t.stallMS == 0 || t.spikes {
			return
		}
		size := stallSize(t.stallMS * likeStallShare)
		var like float32
		if withOwn {
			like = max(t.stalls[size]-1, 0)
		}
		for _, other := range ts.systems {
			if other != t && !other.spikes {
				like += other.stalls[size]
			}
		}
		if like >= leastStallCount {
			likeMS += t.stallMS
		} else {
			unlikeMS += t.stallMS
		}
	})
	return likeMS, unlikeMS
}

// leastSlowdown returns the least factor by which a system of the frame in hand
// passes its usual time, or 1 if too few can tell. One that kept its pace clears the machine.
func (ts *timers) leastSlowdown() float64 {
	if ts.inBudget < fewestUsualSeen {
		return 1
	}
	usualMS := 0.0
	for _, t := range ts.systems {
		usualMS += t.usualMS
	}
	const leastTimedShare = 0.01
	factor, timed := math.Inf(1), 0
	for _, t := range ts.systems {
		if t.usualMS > leastTimedShare*usualMS {
			factor, timed = min(factor, t.ms/t.usualMS), timed+1
		}
	}
	if timed < fewestSystems {
		return 1
	}
	return factor
}

// forget lets the counts decay by a factor.
func (ts *timers) forget(kept float64) {
	ts.each(func(t *timer) {
		t.workMS, t.stalledMS = t.workMS*kept, t.stalledMS*kept
		if t.stalls[0] == 0 {
			return
		}
		for size := range t.stalls {
			t.stalls[size] *= float32(kept)
		}
		if t.stalls[0] < leastStallCount/10 {
			t.stalls, t.spikes = [stallSizes]float32{}, false
		}
	})
}
