package rules

import (
	"fmt"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

// scope lies in the next frame.
func (s *script) scope(thread, name, subject string, startMS, ms float32) *script {
	s.scopes = append(s.scopes, telemetry.Scope{Frame: s.next, Thread: thread, Name: name, Subject: subject, StartMS: startMS, MS: ms})
	return s
}

// stall plays a frame in which cpu/ai holds a scope of some length, and then a second of usual ones, of which the last has scopes.
func (s *script) stall(name string, ms float32) *script {
	s.scope("", "cpu/ai", "Goblin", 1, 4+ms).scope("", name, "", 2, ms).frame(stats{"game_ms": float64(20 + ms), "cpu/ai": float64(4 + ms)})
	return s.usual()
}

func (s *script) usual() *script {
	values := stats{"game_ms": 20, "cpu/ai": 4}
	return s.play(1, values).scope("", "cpu/ai", "Goblin", 1, 4).frame(values)
}

func TestHitchesGroupByTheirCulprit(t *testing.T) {
	s := newScript().usual().stall("Path::Rebuild", 50).stall("CollectGarbage", 60).stall("Path::Rebuild", 70)
	found := s.want(t, "hitch scope/Path::Rebuild@crypt", "hitch scope/CollectGarbage@crypt")
	says(t, found[0], "2 hitches in crypt, the worst 90 ms, from Path::Rebuild", "cpu/ai > Path::Rebuild, for Goblin")
	equal(t, "causes", causes(found[0]), "scope/Path::Rebuild cost 70.0, rest 0.0")
	c := found[0].Culprits[0]
	equal(t, "the culprit", fmt.Sprintln(c.Name, c.Hitches, c.TotalMS, c.WorstMS, c.WorstFrame == found[0].WorstFrame), "Path::Rebuild 2 120 70 true\n")
	says(t, found[1], "(garbage collection)", "pooling objects")
}

func TestAHitchWhoseFrameHasNoScopesKeepsItsStat(t *testing.T) {
	f := newScript().usual().frame(stats{"game_ms": 90, "cpu/ai": 74}).want(t, "hitch cpu/ai@crypt")[0]
	equal(t, "culprits", len(f.Culprits), 0)
}

func TestATimerThatIsAlsoAScopeKeepsItsProblem(t *testing.T) {
	f := newScript().usual().scope("", "cpu/ai", "Ogre", 1, 74).frame(stats{"game_ms": 90, "cpu/ai": 74}).want(t, "hitch cpu/ai@crypt")[0]
	equal(t, "the culprit", f.Culprits[0].Name+" "+f.Culprits[0].Subject, "cpu/ai Ogre")
}

func TestACollectionIsNotBlamedOnTheScopeThatItStopped(t *testing.T) {
	f := func(pauseMS float64, want string) analysis.Finding {
		t.Helper()
		s, quiet := newScript(), stats{"gc/pause_ms": 0}
		s.parents = map[string]string{"gc/pause_ms": "frame_ms"}
		s.play(1, quiet).scope("", "Tick", "", 0, 15).frame(quiet)
		return s.scope("", "Tick", "", 0, 85).frame(stats{"frame_ms": 90, "gc/pause_ms": pauseMS}).want(t, want)[0]
	}
	collection := f(65, "hitch gc/pause_ms@crypt")
	says(t, collection, "pooling objects")
	equal(t, "culprits", len(collection.Culprits), 0)
	f(30, "hitch scope/Tick@crypt")
}

func TestAHitchUnderNoScope(t *testing.T) {
	s := newScript().play(1, nil).scope("", "Tick", "", 0, 15).frame(nil).scope("", "Tick", "", 0, 15).frame(stats{"frame_ms": 90})
	f := s.want(t, "hitch @crypt")[0]
	says(t, f, "in unmeasured time", "Put scopes around")
	equal(t, "causes", causes(f), "unmeasured cost 70.0, rest 0.0")
	equal(t, "culprits", len(f.Culprits), 0)
}

func TestCulpritsAreCountedPastTheLimitOnFindings(t *testing.T) {
	s := newScript().usual()
	for i := range 2 * maxPerRule {
		s.in(fmt.Sprint("room-", i)).stall([]string{"A", "B"}[i%2], 50)
	}
	hitches := map[string]int{}
	for _, f := range s.findings() {
		for _, c := range f.Culprits {
			hitches[c.Name] += c.Hitches
		}
	}
	equal(t, "hitches", fmt.Sprint(hitches), fmt.Sprint(map[string]int{"A": maxPerRule, "B": maxPerRule}))
}

func TestALongFirstFrameIsMeasuredAgainstLaterOnes(t *testing.T) {
	s := newScript().scope("", "Tick", "", 0, 70).frame(stats{"frame_ms": 70}).scope("", "Tick", "", 0, 20).frame(nil)
	for _, seconds := range []float64{0, 2} {
		f := s.play(seconds, nil).want(t, "hitch (first frame)@crypt")[0]
		equal(t, "finding", fmt.Sprintln(f.Severity, f.Title, causes(f), f.Culprits), "info The first frame took 70 ms in crypt, from Tick scope/Tick cost 50.0, rest 0.0 []\n")
	}
	newScript().scope("", "Tick", "", 0, 70).play(1, stats{"frame_ms": 70}).want(t, "frame-overrun @crypt")
}

func TestScopesTellTheGamesHitchesFromABusyMachines(t *testing.T) {
	// Systems stall in turn, which their timers alone cannot tell from a machine that takes the CPU away.
	stalls := func(within func(system string) string) (hitches int, busy bool) {
		s := newScript()
		for i := range 12 {
			system, values := systems[i%3], work()
			for range 2 {
				s.play(0.3, summed(work())).scope("", system, "", 0, 1).frame(summed(work()))
			}
			values[system] += 70
			s.scope("", system, "", 0, 71).scope("", within(system), "", 0.5, 70).frame(summed(values))
		}
		for _, f := range s.findings() {
			if busy = busy || f.Rule == ruleBusyMachine; f.Rule == ruleHitch {
				hitches += f.Count
			}
		}
		return hitches, busy
	}
	equal(t, "in scopes that only hitches have", fmt.Sprint(stalls(func(system string) string { return "Rebuild " + system })), "12 false")
	_, busy := stalls(func(system string) string { return system })
	equal(t, "in scopes that run all the time, a busy machine", busy, true)
}
