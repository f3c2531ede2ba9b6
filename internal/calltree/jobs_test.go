package calltree

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

// jobSystem is a made-up game. In each of three phases its own thread hands jobs to four workers, works, and waits for them.
// An audio thread runs on a timer, and a streaming thread has long jobs that nobody waits for.
type jobSystem struct {
	*rand.Rand
	// waitScope is the scope in which the game's thread waits. With none, it waits within the phase's or, if that is bare, under no scope.
	waitScope string
	barePhase bool
}

// streamingShare is how much of the time that thread is busy.
const streamingShare = 0.3

// frame plays a frame in which one call of a scope, or the time between two phases, takes longer.
func (g jobSystem) frame(stalled string, stallMS float64) *Tree {
	var scopes []telemetry.Scope
	add := func(thread, name string, from, to float64) {
		scopes = append(scopes, telemetry.Scope{Thread: thread, Name: name, StartMS: float32(from), MS: float32(to - from)})
	}
	cost := func(name string, ms float64) float64 {
		if name == stalled {
			ms, stalled = stallMS, ""
			return ms
		}
		return ms * math.Exp(0.2*g.NormFloat64())
	}
	now, free := 0.0, make([]float64, 4)
	for _, phase := range []string{"AI", "Physics", "Anim"} {
		start := now
		for range 8 {
			worker := slices.Index(free, slices.Min(free))
			thread, from := fmt.Sprint("worker ", worker), max(free[worker], start+cost("?", 0.03))
			add(thread, "WaitForWork", free[worker], from)
			free[worker] = from + 0.1 + cost(phase+"::Step", 1.5)
			add(thread, "Job", from, free[worker])
			add(thread, phase+"::Step", from+0.05, free[worker]-0.05)
		}
		worked := start + 0.01 + cost(phase+"::Think", 2)
		add("", phase+"::Think", start+0.01, worked)
		now = max(worked, slices.Max(free)) + cost("?", 0.05)
		if g.waitScope != "" {
			add("", g.waitScope, worked, now)
		}
		if !g.barePhase {
			add("", phase, start, now+0.01)
		}
		now += 0.01 + cost(analysis.Unmeasured, 1)
	}
	for worker, from := range free {
		add(fmt.Sprint("worker ", worker), "WaitForWork", from, now)
	}
	for from := 10 * g.Float64(); from < now; from += 10 {
		add("audio", "Mix", from, min(from+cost("?", 3), now))
	}
	// The SDKs split a scope where a frame ends.
	for from := -300.0; from < now; {
		from += 40 * g.ExpFloat64() * (1 - streamingShare) / streamingShare
		to := from + 40*g.ExpFloat64()
		if to > 0 && from < now {
			add("streaming", "Decompress", max(from, 0), min(to, now))
		}
		from = to
	}
	return Nest(scopes, now)
}

// TestBlameInAJobSystem plants stalls of 45 to 145 ms. With -v it prints how many are named rightly.
func TestBlameInAJobSystem(t *testing.T) {
	const trials = 200
	for _, g := range []jobSystem{{waitScope: "WaitForJobs"}, {waitScope: "SyncJobs"}, {}, {barePhase: true}} {
		for stalled, mostMissed := range map[string]int{"Physics::Think": 0, "Physics::Step": 0, analysis.Unmeasured: trials / 20} {
			g.Rand = rand.New(rand.NewPCG(5, 6))
			var h History
			right, usualMS := 0, 0.0
			for range HistoryFrames {
				tree := g.frame("-", 0)
				h.Add(tree)
				usualMS += tree.FrameMS / HistoryFrames
			}
			for range trials {
				if top := h.Blame(g.frame(stalled, 45+100*g.Float64()), usualMS).Causes[0]; strings.TrimPrefix(top.Name, analysis.ScopePrefix) == stalled {
					right++
				}
			}
			t.Logf("wait %q, bare %v, stall in %s: %d of %d right", g.waitScope, g.barePhase, stalled, right, trials)
			if trials-right > mostMissed {
				t.Error("that is too few")
			}
		}
	}
}
