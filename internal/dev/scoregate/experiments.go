package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/model"
)

type experiment struct {
	name string
	run  func(*lab) []score
}

// shift is a change to a game, and the right account of it.
type shift struct {
	from         game
	set          settings
	cause, kind  string
	zone         string
	nights, runs int
	// informs means that no figure is promised for it.
	informs bool
	noise   realNoise
}

const shadowPass = "gpu/ShadowDepths"

// The strengths are those that add 5% or 10% to the mean frame time, of the
// run or of the one zone.
func experiments(noise realNoise) []experiment {
	deck, pc := game{device: "deck"}, game{device: "pc"}
	capped, nightly := deck.with(settings{"frame.cap_fps": "30"}), deck.with(settings{"noise.build": "0.01"})
	shadows5, shadows10 := settings{"scale.shadows": "1.15"}, settings{"scale.shadows": "1.3"}
	shadows := func(from game, set settings, nights, runs int, informs bool) shift {
		return shift{from, set, shadowPass, analysis.CauseCost, set["scale.zone"], nights, runs, informs, nil}
	}
	enemies := func(set settings, kind string) shift {
		return shift{from: pc, set: set, cause: "tier_ms/enemy/", kind: kind, nights: historyNights, runs: runsPerNight}
	}
	all := []experiment{
		{"5% from dearer shadows", shadows(deck, shadows5, historyNights, runsPerNight, false).firstNight},
		{"5% in one zone", shadows(deck, settings{"scale.shadows": "1.15", "scale.zone": "crypt"}, historyNights, runsPerNight, false).firstNight},
		{"5% from dearer enemies (PC)", enemies(settings{"scale.enemy_cost": "1.1"}, analysis.CauseCost).firstNight},
		{"5% from more enemies (PC)", enemies(settings{"scale.enemy_count": "1.16"}, analysis.CauseCount).firstNight},
		{"5% on every cost", shift{from: deck, set: settings{"scale.all": "1.05"}, nights: historyNights, runs: runsPerNight}.firstNight},
		{"5% of GPU time, under a frame cap", shadows(capped, shadows5, historyNights, runsPerNight, false).firstNight},
		{"10%, two runs a night", shadows(deck, shadows10, historyNights, 2, false).firstNight},
		{"10%, one run a night", shadows(deck, shadows10, historyNights, 1, false).secondNight},
		{"Unchanged", unchanged{deck, historyNights, runsPerNight, 1, 10, nil}.run},
		{"Unchanged, four series", unchanged{deck, historyNights, runsPerNight, 4, 2, nil}.run},
		{"Unchanged, two runs a night", unchanged{deck, historyNights, 2, 1, 5, nil}.run},
		{"Unchanged, two runs a night, four series", unchanged{deck, historyNights, 2, 4, 2, nil}.run},
		{"Unchanged, one run a night", unchanged{deck, historyNights, 1, 1, 5, nil}.run},
		{"Unchanged, one earlier build, two runs each", unchanged{deck, 1, 2, 1, 5, nil}.run},
		{"10%, one earlier build, two runs each", shadows(deck, shadows10, 1, 2, true).firstNight},
		{"Unchanged, 1% more noise shared by each night", unchanged{nightly, historyNights, runsPerNight, 1, 2, nil}.run},
		{"The same, with three earlier builds", unchanged{nightly, 3, runsPerNight, 1, 2, nil}.run},
		{"5% from dearer shadows, with that noise", shadows(nightly, shadows5, historyNights, runsPerNight, true).firstNight},
		{"5% on every cost, with that noise", shift{from: nightly, set: settings{"scale.all": "1.05"}, nights: historyNights, runs: runsPerNight, informs: true}.firstNight},
		{"A month of tour folders; one room of one config 10% slower", tours},
		{"Drift of 0.3% a night on every cost", drift},
	}
	if len(noise) == 0 {
		return all
	}
	for _, e := range []struct {
		name string
		shift
	}{
		{"5% from dearer shadows", shadows(deck, shadows5, historyNights, runsPerNight, false)},
		{"5% in one zone", shadows(deck, settings{"scale.shadows": "1.15", "scale.zone": "crypt"}, historyNights, runsPerNight, false)},
		{"5% from dearer enemies (PC)", enemies(settings{"scale.enemy_cost": "1.1"}, analysis.CauseCost)},
		{"5% from more enemies (PC)", enemies(settings{"scale.enemy_count": "1.16"}, analysis.CauseCount)},
		{"5% of GPU time, under a frame cap", shadows(capped, shadows5, historyNights, runsPerNight, false)},
		{"10%, two runs a night", shadows(deck, shadows10, historyNights, 2, false)},
		{"5% on every cost", shift{from: deck, set: settings{"scale.all": "1.05"}, nights: historyNights, runs: runsPerNight}},
	} {
		e.noise = noise
		all = append(all, experiment{"With real noise: " + e.name, e.firstNight})
	}
	return append(all, experiment{"With real noise: unchanged", unchanged{deck, historyNights, runsPerNight, 1, 10, noise}.run})
}

// realNoise is steady stretches of real frame times, each divided by its median.
type realNoise [][]float64

// onto multiplies all the times of successive runs by successive values of a
// stretch, which keeps its tails, its wandering and its levels.
func (r realNoise) onto(nights []night, trial int) []night {
	if len(r) == 0 {
		return nights
	}
	factors := r[trial%len(r)][trial/len(r)%judgedNights*runsPerNight:]
	for i, n := range nights {
		nights[i], factors = n.slowed(factors), factors[len(n):]
	}
	return nights
}

func (s *score) add(held bool) {
	s.of++
	if held {
		s.count++
	}
}

func (s shift) firstNight(l *lab) []score {
	fails, right, one := score{measure: "fails on the first night", least: 0.95}, score{least: 0.9}, score{measure: "as one regression"}
	right.measure = map[bool]string{false: "with the right top cause", true: "with the right top cause and zone"}[s.zone != ""]
	for trial := range l.trials {
		past := l.past(l.random(trial), s.from, s.nights, s.runs, -1)
		found := verdictOn(s.from, s.noise.onto(append(past, l.night(s.from.with(s.set), trial, s.runs)), trial)).Regressions
		fails.add(len(found) > 0)
		right.add(len(found) > 0 && s.explains(found[0]))
		one.add(len(found) == 1)
	}
	if s.informs {
		fails.least, right.least = 0, 0
	}
	if s.cause == "" {
		return []score{fails}
	}
	return []score{fails, right, one}
}

func (s shift) explains(found model.Shift) bool {
	return len(found.Causes) > 0 && strings.HasPrefix(found.Causes[0].Name, s.cause) && found.Causes[0].Kind == s.kind && (s.zone == "" || found.Zone == s.zone)
}

func (s shift) secondNight(l *lab) []score {
	asks := score{measure: "exits 3 and asks for a rerun", least: 0.95}
	agrees, always := score{measure: "fails the next night, if it agrees", least: 0.95}, score{measure: "fails the next night, outliers included"}
	after := s.from.with(s.set)
	for trial := range l.trials {
		first, second := l.night(after, 2*trial, 1), l.night(after, 2*trial+1, 1)
		nights := append(l.past(l.random(trial), s.from, s.nights, 1, -1), first)
		v := verdictOn(s.from, nights)
		asks.add(v.Verdict == api.VerdictInconclusive && v.MoreRuns == 1)
		failed := verdictOn(s.from, append(nights, second)).Verdict == api.VerdictRegressed
		always.add(failed)
		if ratio := first[0].Zones[0].FrameMS.Mean / second[0].Zones[0].FrameMS.Mean; ratio > 0.9 && ratio < 1.1 {
			agrees.add(failed)
		}
	}
	return []score{asks, agrees, always}
}

// unchanged judges builds that differ from their history only by noise.
type unchanged struct {
	game                 game
	nights, runs, series int
	// times multiplies the number of trials.
	times int
	noise realNoise
}

func (u unchanged) run(l *lab) []score {
	fails, doubts := score{measure: "fails", most: 0.01}, score{measure: "exits 3"}
	builds := u.times * l.trials
	for trial := range builds {
		var runs []judge.Run
		random := l.random(trial)
		for series := range u.series {
			build := (trial + series*builds/u.series) % builds
			nights := append(l.past(random, u.game, u.nights, u.runs, build), l.night(u.game, build, u.runs))
			runs = append(runs, label(u.game, []string{"default", "low", "high", "epic"}[series], u.noise.onto(nights, trial))...)
		}
		verdict := judge.Gate(runs, buildName(u.nights)).Verdict
		fails.add(verdict == api.VerdictRegressed)
		doubts.add(verdict == api.VerdictInconclusive)
	}
	return []score{fails, doubts}
}

// tours has one tour a night of each of two configs, so each room has one run.
func tours(l *lab) []score {
	const month, onset = 30, 22
	low, high := game{device: "deck", tour: true}, game{device: "deck", tour: true, set: settings{"scale.all": "1.08"}}
	slower := low.with(settings{"scale.shadows": "1.3", "scale.zone": "crypt"})
	named, alone := score{measure: "the gate names that room and config", least: 0.95}, score{measure: "and nothing else"}
	for trial := range max(l.trials/2, 1) {
		random := l.random(trial)
		nights := append(l.past(random, low, onset, 1, -1), l.past(random, slower, month-onset, 1, -1)...)
		runs := append(label(low, "low", nights), label(high, "high", l.past(random, high, month, 1, -1))...)
		found := judge.Gate(runs, buildName(month-1)).Regressions
		right := slices.ContainsFunc(found, func(s model.Shift) bool { return s.Zone == "crypt" && s.Config == "low" })
		named.add(right)
		alone.add(right && len(found) == 1)
	}
	return []score{named, alone}
}

func drift(l *lab) []score {
	const nights, perNight, variants = 20, 0.003, 10
	deck := game{device: "deck"}
	once := score{measure: "is one finding, a drift, by night 20", least: 0.9}
	for trial := range max(l.trials/2, 1) {
		random := l.random(trial)
		all := l.past(random, deck, historyNights, runsPerNight, -1)
		for n := range nights {
			slower := deck.with(settings{"scale.all": fmt.Sprintf("%.3f", 1+perNight*float64(n+1))})
			all = append(all, l.night(slower, random.IntN(min(variants, l.trials)), runsPerNight))
		}
		found := judge.Findings(label(deck, "default", all))
		once.add(len(found) == 1 && strings.Contains(found[0].Title, "drifted"))
	}
	return []score{once}
}
