package rules

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
)

// How a game sends sched/run_queue.
const (
	unsent = iota
	eachFrame
	batchMean
)

var systems = []string{"cpu/ai", "cpu/physics", "cpu/particles", "cpu/audio"}

func work() stats {
	return stats{"cpu/ai": 3, "cpu/physics": 1, "cpu/particles": 0.6, "cpu/audio": 0.4, "wakes/wolf": 0, "sleeps/Wolf": 0}
}

func summed(values stats) stats {
	values["game_ms"] = 0
	for _, system := range systems {
		values["game_ms"] += values[system]
	}
	values["frame_ms"] = values["game_ms"] + 0.1
	return values
}

// contended plays a game of 5 ms a frame whose thread loses its CPU, for waitMS
// on average, after each 3 ms on it. plant may add to a frame's work.
func contended(seed uint64, waitMS float64, queue int, plant func(int, stats)) func(int) stats {
	const batch, sliceMS = 60, 3
	var frames []stats
	r := rand.New(rand.NewPCG(seed, 0))
	leftMS := 0.0
	play := func() (waitedMS float64) {
		values := work()
		if plant != nil {
			plant(len(frames), values)
		}
		for _, system := range systems {
			for leftMS -= values[system]; leftMS < 0; leftMS += 2 * sliceMS * r.Float64() {
				ms := waitMS * (0.5 + r.ExpFloat64()/2)
				values[system], waitedMS = values[system]+ms, waitedMS+ms
			}
		}
		if queue == eachFrame {
			values[runQueueStat] = waitedMS
		}
		frames = append(frames, summed(values))
		return waitedMS
	}
	return func(i int) stats {
		for len(frames) <= i {
			waitedMS := 0.0
			for range batch {
				waitedMS += play()
			}
			for _, values := range frames[len(frames)-batch:] {
				if queue == batchMean {
					values[runQueueStat] = waitedMS / batch
				}
			}
		}
		return frames[i]
	}
}

func sleepEvery(frames int, agents, eachMS float64) func(int, stats) {
	return func(i int, values stats) {
		if i%frames == frames-1 {
			values["sleeps/Wolf"], values["cpu/ai"] = agents, values["cpu/ai"]+agents*eachMS
		}
	}
}

// onBusyMachines checks the findings of 30 s of play, on a few seeds, however the run queue is sent.
func onBusyMachines(t *testing.T, config string, plant func(int, stats), check func(*testing.T, map[string]analysis.Finding), want ...string) {
	for queue := range batchMean + 1 {
		for seed := range uint64(3) {
			t.Run(fmt.Sprintf("queue %d seed %d", queue, seed), func(t *testing.T) {
				found := map[string]analysis.Finding{}
				for _, f := range newScript().with(t, config).vary(30, contended(seed, 9, queue, plant)).findings() {
					found[strings.TrimSpace(f.Rule+" "+f.Subject)] = f
				}
				equal(t, "findings", fmt.Sprint(sortedKeys(found)), fmt.Sprint(want))
				equal(t, "the run queue is named", len(found[ruleBusyMachine].Causes) > 0, queue != unsent)
				if check != nil {
					check(t, found)
				}
			})
		}
	}
}

func TestABusyMachineBlamesNoSystem(t *testing.T) {
	harmless := func(i int, values stats) {
		values["wakes/wolf"], values["sleeps/Wolf"] = float64(i%3/2*4), float64(i%7/6)
		values["spawn/count"], values["ticks/wolf"] = float64(i%9/8*3), float64(i%6/5*40)
	}
	onBusyMachines(t, "{}", harmless, nil, "busy-machine")
}

func TestRealFaultsAreFoundOnABusyMachine(t *testing.T) {
	t.Run("hitch", func(t *testing.T) {
		onBusyMachines(t, "{}", func(i int, values stats) {
			if i == 700 {
				values["cpu/physics"] += 150
			}
		}, nil, "busy-machine", "hitch cpu/physics")
	})
	t.Run("overrun", func(t *testing.T) {
		// The stalls within a timer this long cannot be told from its own hitches.
		onBusyMachines(t, "hitch: {off: true}", func(i int, values stats) {
			values["cpu/physics"] += min(float64(max(i-400, 0)), 40)
		}, func(t *testing.T, found map[string]analysis.Finding) {
			equal(t, "top cause", found[ruleFrameOverrun].Causes[0].Name, "cpu/physics")
		}, "busy-machine", "frame-overrun")
	})
	t.Run("sleeps", func(t *testing.T) {
		onBusyMachines(t, "{}", sleepEvery(50, 8, 4), func(t *testing.T, found map[string]analysis.Finding) {
			if advice := found["hibernate-spike Wolf"].Advice; !strings.Contains(advice, "busy") {
				t.Errorf("the advice takes stretched sleeps at face value: %s", advice)
			}
		}, "busy-machine", "hibernate-spike Wolf", "hitch cpu/ai")
	})
}

func scaled(factor float64, only ...string) stats {
	values := work()
	for _, system := range systems {
		if len(only) == 0 || slices.Contains(only, system) {
			values[system] *= factor
		}
	}
	return summed(values)
}

func TestSystemsThatSlowAlike(t *testing.T) {
	s := newScript().play(2, scaled(1)).play(6, scaled(6)).in("stairs").play(6, scaled(6)).play(1, scaled(1)).frame(scaled(16))
	f := s.want(t, "busy-machine @")[0]
	says(t, f, "A busy machine slowed 401 frames, the worst to 80 ms", "Every system slowed alike")
	equal(t, "severity", f.Severity, "warning")
	s.with(t, "busy-machine: {off: true}").want(t, "frame-overrun @crypt", "frame-overrun @stairs", "hitch cpu/ai@stairs")

	// Audio kept its pace; and a zone may have more of everything.
	newScript().play(2, scaled(1)).play(6, scaled(6, systems[:3]...)).want(t, "frame-overrun @crypt")
	newScript().play(2, scaled(1)).in("arena").play(6, scaled(6)).want(t, "frame-overrun @arena")
	newScript().with(t, "tick-alignment: {off: true}").play(2, scaled(1)).in("arena").vary(6, every(2, scaled(6), scaled(5))).want(t, "frame-overrun @arena")
}

func TestSpikesOfSeveralSystemsAreNotABusyMachine(t *testing.T) {
	// Each system has a job of its own, and the smallest has the most.
	jobs := func(i int) stats {
		values := work()
		for system, period := range map[string]int{"cpu/audio": 50, "cpu/particles": 170} {
			if i%period == period-1 {
				values[system] += 70
			}
		}
		return summed(values)
	}
	newScript().with(t, "tick-alignment: {off: true}").vary(20, jobs).want(t, "hitch cpu/audio@crypt", "hitch cpu/particles@crypt")
}

func TestTheRunQueueAloneShowsABusyMachine(t *testing.T) {
	frame := func(ms, waitMS float64) stats { return stats{"frame_ms": ms, runQueueStat: waitMS} }
	f := newScript().play(2, frame(10, 0)).frame(frame(700, 690)).want(t, "busy-machine @")[0]
	says(t, f, "1 frame, the worst to 700 ms")
	equal(t, "severity of a freeze", f.Severity, "critical")
	equal(t, "causes", causes(f), "sched/run_queue cost 690.0, rest 0.0")
	newScript().play(2, frame(10, 0)).frame(frame(700, 2)).want(t, "hitch @crypt")
	newScript().play(2, frame(10, 0)).play(0.1, frame(30, 20)).want(t)

	gpuBound := stats{"gpu_ms": 40, "game_ms": 35, runQueueStat: 25}
	newScript().play(9, gpuBound).want(t, "frame-overrun @crypt")
}

func TestStallsDoNotBreakASystemsBudget(t *testing.T) {
	budgeted := func(limit string) *script {
		return newScript().with(t, "budgets: [{stat: cpu/audio, max: "+limit+"}]").vary(30, contended(1, 9, eachFrame, nil))
	}
	budgeted("0.6").want(t, "busy-machine @")
	budgeted("0.3").want(t, "stat-budget cpu/audio@crypt", "busy-machine @")
}

func TestALoneStallThatItsBatchWaitedForIsReportedWithItsDoubt(t *testing.T) {
	run := func(waitMS float64) *script {
		return newScript().vary(1.5, func(i int) stats {
			values := work()
			if i == 150 {
				values["cpu/audio"] += 90
			}
			values[runQueueStat] = 0.01 * float64(1+i/60)
			if i/60 == 2 {
				values[runQueueStat] += waitMS / 60
			}
			return summed(values)
		})
	}
	says(t, run(90).want(t, "busy-machine @")[0], "The game may be behind 1 hitch", "frame 150 takes 95 ms")
	run(0).want(t, "hitch cpu/audio@crypt")
}

func TestWakesThatWouldKeepTheBudgetAreNoStorm(t *testing.T) {
	onBusyMachines(t, "{}", func(i int, values stats) {
		if i%100 >= 96 {
			values["wakes/wolf"], values["cpu/ai"] = 25, values["cpu/ai"]+4
		}
	}, nil, "busy-machine")
}
