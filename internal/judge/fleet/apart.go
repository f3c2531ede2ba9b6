package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

// A family of suspects shares one allowance of false claims, so that a
// thousand settings do not drown the few GPUs.
type family int

const (
	ofHardware family = iota
	ofOthers
	onOneGPU
	ofMachines
	families
)

// falseClaims adds up to less than 1 in 50.
func (f family) falseClaims() float64 { return [families]float64{0.007, 0.004, 0.004, 0.001}[f] }

const (
	leastRuns = 3
	// A suspect's runs must have these odds of being slow against the rest, and be slow this much more often.
	leastOdds, leastGap = 3, 0.1
	// alikeLogP is how much less a second trait's evidence may be, for it to fit as well.
	alikeLogP = 3
	mostAlike = 3
)

// suspect is the runs that have a trait, or a trait and a GPU.
type suspect struct {
	traits  []api.Trait
	family  family
	members []int
	slow    int
	// logP is the logarithm of the chance of so many slow runs, and shown the same as a share of its allowance.
	logP, shown float64
}

// search holds what the tests of all suspects share.
type search struct {
	*Fleet
	slow int
	// runsOn and slowOn are by machine, and slowMachines adds up each machine's share of slow runs.
	runsOn, slowOn []int
	slowMachines   float64
	// slowStreaks is as streaks gives it for the slow runs.
	slowStreaks float64
	// previous and next are the runs that a run's machine played before and after it, or -1.
	previous, next []int
	// tried counts each family's suspects, and strong holds those whose runs are much more often slow.
	tried  [families]int
	strong []suspect
}

// Apart returns the trait that best sets the slow runs apart, or nil if none does beyond chance.
func (f *Fleet) Apart() *api.Apart {
	s := search{Fleet: f, runsOn: make([]int, f.machines), slowOn: make([]int, f.machines)}
	for i, run := range f.Runs {
		s.runsOn[f.machine[i]]++
		s.slowOn[f.machine[i]] += count(run.Slow)
		s.slow += count(run.Slow)
	}
	if s.slow < leastRuns || s.slow == len(f.Runs) {
		return nil
	}
	for machine, runs := range s.runsOn {
		s.slowMachines += float64(s.slowOn[machine]) / float64(runs)
	}
	gpus := f.valuesOf(model.TraitGPU)
	gpuOf := slices.Repeat([]int{len(gpus)}, len(f.Runs))
	for i, gpu := range gpus {
		for _, run := range gpu.Members {
			gpuOf[run] = i
		}
	}
	var slow []int
	for i, run := range f.Runs {
		if run.Slow {
			slow = append(slow, i)
		}
	}
	s.chainRuns()
	s.slowStreaks = s.streaks(slow)
	s.gather(gpus, gpuOf)
	for i := range s.strong {
		s.test(&s.strong[i])
	}
	found := slices.DeleteFunc(s.strong, func(c suspect) bool { return c.shown > 0 })
	if len(found) == 0 {
		return nil
	}
	// One machine explains nothing about any other, so it is the last resort.
	slices.SortFunc(found, func(a, b suspect) int {
		return cmp.Or(count(a.family == ofMachines)-count(b.family == ofMachines), cmp.Compare(a.shown, b.shown),
			compareKeys(a.traits[0].Key, b.traits[0].Key), strings.Compare(describe(a.traits), describe(b.traits)))
	})
	best := found[0]
	// A driver's version means little without its GPU.
	if gpu := gpuOf[best.members[0]]; len(best.traits) == 1 && best.traits[0].Key == model.TraitDriver && gpu < len(gpus) &&
		!slices.ContainsFunc(best.members, func(run int) bool { return gpuOf[run] != gpu }) {
		best.traits = append(best.traits, api.Trait{Key: model.TraitGPU, Value: gpus[gpu].name()})
	}
	return s.claim(best, found[1:])
}

// gather goes through each value of each trait, alone and on each GPU.
func (s *search) gather(gpus []Group, gpuOf []int) {
	onGPU := make([][]int, len(gpus)+1)
	for key := range s.Traits {
		// The importer's own notes describe the file.
		if strings.HasPrefix(key, model.LabelPrefix+"capture.") {
			continue
		}
		kind := ofOthers
		switch key {
		case model.TraitGPU, model.TraitCPU, model.TraitDriver, model.TraitOS, model.TraitDevice:
			kind = ofHardware
		case model.TraitMachine:
			kind = ofMachines
		}
		for _, g := range s.valuesOf(key) {
			trait := api.Trait{Key: key, Value: g.name()}
			if !s.consider(kind, g.Members, trait) || key == model.TraitGPU || key == model.TraitMachine {
				continue
			}
			for _, run := range g.Members {
				onGPU[gpuOf[run]] = append(onGPU[gpuOf[run]], run)
			}
			for gpu, members := range onGPU {
				if gpu < len(gpus) && len(members) < min(len(g.Members), len(gpus[gpu].Members)) {
					s.consider(onOneGPU, members, trait, api.Trait{Key: model.TraitGPU, Value: gpus[gpu].name()})
				}
				onGPU[gpu] = members[:0]
			}
		}
	}
}

// consider reports whether there are enough runs, and enough others, to be a suspect.
func (s *search) consider(kind family, members []int, traits ...api.Trait) bool {
	runs, others := len(members), len(s.Runs)-len(members)
	if runs < leastRuns || others < leastRuns {
		return false
	}
	s.tried[kind]++
	slow := 0
	for _, run := range members {
		slow += count(s.Runs[run].Slow)
	}
	share, otherShare := float64(slow)/float64(runs), float64(s.slow-slow)/float64(others)
	// Some machines are always slower than others. One is worth naming only if it is most of the trouble.
	if share-otherShare >= leastGap && share*(1-otherShare) >= leastOdds*otherShare*(1-share) && (kind != ofMachines || 2*slow > s.slow) {
		s.strong = append(s.strong, suspect{traits: slices.Clone(traits), family: kind, members: slices.Clone(members), slow: slow})
	}
	return true
}

// test asks whether machines with the trait are slow more often than others, each
// counting once however much it played, and whether machines that played both
// with and without it were slow more often with.
func (s *search) test(c *suspect) {
	allowed := math.Log(c.family.falseClaims() / float64(s.tried[c.family]))
	if c.family == ofMachines {
		c.logP = draw{from: len(s.Runs), marked: s.slow, taken: len(c.members)}.logTail(c.slow)
		c.shown = c.logP - allowed
		return
	}
	with := map[int]tally{}
	var (
		machines, slowMachines float64
		draws                  []draw
		slowWithin             int
	)
	for _, run := range c.members {
		if s.runsOn[s.machine[run]] == 1 {
			machines, slowMachines = machines+1, slowMachines+float64(count(s.Runs[run].Slow))
			continue
		}
		t := with[s.machine[run]]
		with[s.machine[run]] = tally{t.runs + 1, t.slow + count(s.Runs[run].Slow)}
	}
	for _, machine := range slices.Sorted(maps.Keys(with)) {
		t, runs := with[machine], s.runsOn[machine]
		machines, slowMachines = machines+float64(t.runs)/float64(runs), slowMachines+float64(t.slow)/float64(runs)
		if slow := s.slowOn[machine]; t.runs < runs && slow > 0 && slow < runs {
			draws, slowWithin = append(draws, draw{from: runs, marked: slow, taken: t.runs}), slowWithin+t.slow
		}
	}
	const hair = 1e-6
	among := draw{from: s.machines, marked: int(math.Round(s.slowMachines)), taken: int(math.Round(machines))}
	c.logP = among.logTail(int(slowMachines + hair))
	if len(draws) > 0 {
		// Streaks of slow runs and of a setting can meet by chance, so their runs count for less.
		const share = 0.1
		both := s.slowStreaks * s.streaks(c.members)
		c.logP = min(c.logP-math.Log(1-share), logTailOfSum(draws, slowWithin)*(1-both)/(1+both)-math.Log(share))
	}
	c.shown = c.logP - allowed
}

// chainRuns sets previous and next.
func (s *search) chainRuns() {
	s.previous, s.next = slices.Repeat([]int{-1}, len(s.Runs)), slices.Repeat([]int{-1}, len(s.Runs))
	var repeats []int
	for run, machine := range s.machine {
		if s.runsOn[machine] > 1 {
			repeats = append(repeats, run)
		}
	}
	slices.SortFunc(repeats, func(a, b int) int {
		return cmp.Or(s.machine[a]-s.machine[b], cmp.Compare(s.Runs[a].StartedMS, s.Runs[b].StartedMS), a-b)
	})
	for i := 1; i < len(repeats); i++ {
		if a, b := repeats[i-1], repeats[i]; s.machine[a] == s.machine[b] {
			s.next[a], s.previous[b] = b, a
		}
	}
}

// streaks is 0 if some runs are scattered at random among their machines' others, and nears 1 if they follow one another.
func (s *search) streaks(members []int) float64 {
	isMember, on := make([]bool, len(s.Runs)), make([]int, s.machines)
	for _, run := range members {
		isMember[run] = true
		on[s.machine[run]]++
	}
	var switches, expected float64
	for _, run := range members {
		for _, beside := range [...]int{s.previous[run], s.next[run]} {
			switches += float64(count(beside >= 0 && !isMember[beside]))
		}
		machine := s.machine[run]
		expected += 2 * float64(s.runsOn[machine]-on[machine]) / float64(s.runsOn[machine])
	}
	if switches >= expected {
		return 0
	}
	return 1 - switches/expected
}

type tally struct{ runs, slow int }

func (s *search) claim(best suspect, rivals []suspect) *api.Apart {
	a := &api.Apart{
		Traits: best.traits, Runs: len(best.members), SlowRuns: best.slow,
		OtherRuns: len(s.Runs) - len(best.members), OtherSlowRuns: s.slow - best.slow, Alike: []api.Trait{},
	}
	inBest := make([]bool, len(s.Runs))
	for _, run := range best.members {
		inBest[run] = true
	}
	for _, rival := range rivals {
		shared := 0
		for _, run := range rival.members {
			shared += count(inBest[run])
		}
		if len(rival.traits) == 1 && rival.logP <= best.logP+alikeLogP && 2*shared > max(len(rival.members), a.Runs) &&
			!slices.Contains(best.traits, rival.traits[0]) && len(a.Alike) < mostAlike {
			a.Alike = append(a.Alike, rival.traits[0])
		}
	}
	number := plaintext.Thousands
	a.Summary = fmt.Sprintf("%s: %s of %s slow, against %s of %s", describe(a.Traits), number(a.SlowRuns), number(a.Runs), number(a.OtherSlowRuns), number(a.OtherRuns))
	if len(a.Alike) > 0 {
		names := lists.Map(a.Alike, func(t api.Trait) string { return describe([]api.Trait{t}) })
		a.Summary += "; these runs cannot tell it from " + strings.Join(names, " or ")
	}
	return a
}

// describe writes "driver 31.0.101 on Iris Xe", or "setting r.Fog=1".
func describe(traits []api.Trait) string {
	key, value := model.Undot(traits[0].Key, traits[0].Value)
	if key == model.TraitGPU || key == model.TraitCPU || key == model.TraitOS {
		key = strings.ToUpper(key)
	}
	if len(traits) > 1 {
		value += " on " + traits[1].Value
	}
	return key + " " + value
}
