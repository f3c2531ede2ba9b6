package main

import (
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/dev/madeup"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
)

// grownBy is the seconds that are planted in a load.
const grownBy = 30

// loadModel draws loads that vary by run and by night, and sometimes meet a cold cache.
type loadModel struct {
	name          string
	seconds       float64
	runs, earlier int
	// jitter is in seconds. A cold run takes three times as long, and 3 s more.
	jitter, coldChance float64
	firstIsCold        bool
}

func (m loadModel) draw(l *lab, trial int) (nights []night) {
	const runNoise, nightNoise = 0.05, 0.03
	random := l.random(trial)
	for range m.earlier + 1 {
		n, level := night(madeup.Frames(random, 14, m.runs)), m.seconds*math.Exp(nightNoise*random.NormFloat64())
		for r := range n {
			seconds := level*math.Exp(runNoise*random.NormFloat64()) + m.jitter*random.ExpFloat64()
			if random.Float64() < m.coldChance || m.firstIsCold && r == 0 {
				seconds = 3*seconds + 3
			}
			n[r] = madeup.WithLoads(n[r], analysis.Load{Seconds: seconds})
		}
		nights = append(nights, n)
	}
	return nights
}

func loadExperiments() (all []experiment) {
	for _, m := range []loadModel{
		{name: "10 s, one run in ten cold", seconds: 10, runs: 3, earlier: historyNights, jitter: 0.2, coldChance: 0.1},
		{name: "the same, with two earlier builds", seconds: 10, runs: 3, earlier: 2, jitter: 0.2, coldChance: 0.1},
		{name: "the same, two runs a night", seconds: 10, runs: 2, earlier: historyNights, jitter: 0.2, coldChance: 0.1},
		{name: "the same, one run a night", seconds: 10, runs: 1, earlier: historyNights, jitter: 0.2, coldChance: 0.1},
		{name: "10 s, each night's first run cold", seconds: 10, runs: 3, earlier: historyNights, jitter: 0.2, firstIsCold: true},
		{name: "60 s, one run in ten cold", seconds: 60, runs: 3, earlier: historyNights, jitter: 0.2, coldChance: 0.1},
		{name: "0.3 s, with 0.4 s of jitter", seconds: 0.3, runs: 3, earlier: historyNights, jitter: 0.4, coldChance: 0.1},
	} {
		all = append(all, experiment{"Loads: " + m.name, func(l *lab) []score { return scoreLoads(l, m.draw) }})
	}
	return all
}

// loadsWithRealNoise scales a load of 20 s by steady stretches of real frame times.
func loadsWithRealNoise(stretches [][]float64) experiment {
	return experiment{"Loads: 20 s, with a real engine's noise", func(l *lab) []score {
		return scoreLoads(l, func(l *lab, trial int) (nights []night) {
			stretch, random := stretches[trial%len(stretches)], l.random(trial)
			for values := range slices.Chunk(stretch[:runsPerNight*(historyNights+1+trial/len(stretches)%judgedNights)], runsPerNight) {
				n := night(madeup.Frames(random, 14, runsPerNight))
				for r, value := range values {
					n[r] = madeup.WithLoads(n[r], analysis.Load{Seconds: 20 * value})
				}
				nights = append(nights, n)
			}
			return nights
		})
	}}
}

// loadsOnABusyMachine takes the fixed work of each recorded run's first room for a load, scaled to a median of 10 s.
func loadsOnABusyMachine(unchanged []night) experiment {
	return experiment{"Loads: 10 s, timed on a busy machine", func(l *lab) []score {
		timeOf := func(run analysis.Summary) float64 { return run.Zones[1].Seconds }
		usual := lists.Median(lists.Map(slices.Concat(unchanged...), timeOf))
		nights := lists.Map(unchanged, func(n night) night {
			return lists.Map(n, func(run analysis.Summary) analysis.Summary {
				return madeup.WithLoads(run, analysis.Load{Seconds: 10 * timeOf(run) / usual})
			})
		})
		return scoreLoads(l, shuffled{nights: nights, runs: runsPerNight}.draw)
	}}
}

func scoreLoads(l *lab, draw func(*lab, int) []night) []score {
	ofLoad := func(s model.Shift) bool { return s.IsLoad() }
	judged := func(nights []night) api.Verdict { return verdictOn(game{device: "pc"}, nights) }
	isDoubted := func(v api.Verdict) bool {
		return slices.ContainsFunc(v.Unconfirmed, ofLoad) || slices.ContainsFunc(v.Gaps, func(g api.Gap) bool { return strings.Contains(g.Summary, "load grew") })
	}
	fails, doubts := score{measure: "unchanged: fails", most: 0.01}, score{measure: "unchanged: cannot tell"}
	for trial := range 5 * l.trials {
		v := judged(draw(l, trial))
		fails.add(slices.ContainsFunc(v.Regressions, ofLoad))
		doubts.add(isDoubted(v))
	}
	caught, missed := score{measure: "30 s longer: fails"}, score{measure: "30 s longer: is let through"}
	silent := score{measure: "30 s longer: goes unmentioned"}
	for trial := range l.trials {
		nights := draw(l, trial)
		last := nights[len(nights)-1]
		for r, run := range last {
			last[r] = madeup.WithLoads(run, analysis.Load{Seconds: run.Loads[0].Seconds + grownBy})
		}
		v := judged(nights)
		caught.add(slices.ContainsFunc(v.Regressions, ofLoad))
		through := !slices.ContainsFunc(v.Regressions, ofLoad) && !isDoubted(v)
		missed.add(through)
		silent.add(through && !slices.ContainsFunc(v.Notes, func(note string) bool { return strings.Contains(note, "load grew") }))
	}
	return []score{fails, doubts, caught, missed, silent}
}
