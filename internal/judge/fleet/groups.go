// Package fleet cuts many runs into groups by a trait, and finds the trait that
// sets the slow ones apart. It reads no store.
package fleet

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

const (
	// fewMachines is the size under which a group is in doubt.
	fewMachines = 5
	mostCauses  = 3
)

// Fleet is a model.Fleet that knows which runs share a machine.
type Fleet struct {
	model.Fleet
	// machine numbers each run's machine. The named ones come first, and a run that names none has its own.
	machine         []int
	named, machines int
}

// New prepares some runs, whose Slow must be set.
func New(runs model.Fleet) *Fleet {
	f := &Fleet{Fleet: runs, machine: slices.Repeat([]int{-1}, len(runs.Runs))}
	byName := runs.Traits[model.TraitMachine]
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		for _, run := range byName[name] {
			f.machine[run] = f.named
		}
		f.named++
	}
	f.machines = f.named
	for run, machine := range f.machine {
		if machine < 0 {
			f.machine[run] = f.machines
			f.machines++
		}
	}
	return f
}

// Group is the runs that share a value, in any spelling.
type Group struct {
	// Spellings has the commonest first. It is empty for the runs with no value.
	Spellings []string
	// Members are indexes of runs.
	Members []int

	p95OfBudget float64
}

func (g Group) name() string { return lists.First(g.Spellings) }

// valuesOf groups the runs that have a value for a trait, in no order.
func (f *Fleet) valuesOf(key string) []Group {
	sent, rules := f.Traits[key], model.SpellingsOf(key)
	groups := make([]Group, 0, len(sent))
	if len(rules) == 0 {
		for value, members := range sent {
			groups = append(groups, Group{Spellings: []string{value}, Members: members})
		}
		return groups
	}
	spellings := slices.SortedFunc(maps.Keys(sent), func(a, b string) int { return cmp.Or(len(sent[b])-len(sent[a]), strings.Compare(a, b)) })
	index := map[string]int{}
	for _, spelling := range spellings {
		same := rules.Key(spelling)
		at, known := index[same]
		if !known {
			at, index[same], groups = len(groups), len(groups), append(groups, Group{})
		}
		groups[at].Spellings, groups[at].Members = append(groups[at].Spellings, spelling), append(groups[at].Members, sent[spelling]...)
	}
	return groups
}

// Cut returns every run in one group, the slowest group first.
func (f *Fleet) Cut(key string) []Group {
	groups, placed := f.valuesOf(key), make([]bool, len(f.Runs))
	for _, g := range groups {
		for _, run := range g.Members {
			placed[run] = true
		}
	}
	var unknown Group
	for run, isPlaced := range placed {
		if !isPlaced {
			unknown.Members = append(unknown.Members, run)
		}
	}
	if len(unknown.Members) > 0 {
		groups = append(groups, unknown)
	}
	for i, g := range groups {
		groups[i].p95OfBudget = f.median(g, func(r *model.FleetRun) float64 { return r.FrameMS.P95 / r.BudgetMS })
	}
	slices.SortFunc(groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(b.p95OfBudget, a.p95OfBudget), strings.Compare(a.name(), b.name()))
	})
	return groups
}

func (f *Fleet) median(g Group, figure func(*model.FleetRun) float64) float64 {
	return lists.Median(lists.Map(g.Members, func(run int) float64 { return figure(&f.Runs[run]) }))
}

// Overview is an answer with no groups yet.
func (f *Fleet) Overview(by string) api.Fleet {
	answer := api.Fleet{By: by, Keys: []string{}, Runs: len(f.Runs), Machines: f.named, Groups: []api.FleetGroup{}, Apart: f.Apart()}
	for _, run := range f.Runs {
		answer.SlowRuns += count(run.Slow)
	}
	for key, values := range f.Traits {
		isSeveral := len(values) > 1 && model.SpellingsOf(key) == nil
		if isSeveral || len(f.valuesOf(key)[0].Members) < len(f.Runs) {
			answer.Keys = append(answer.Keys, key)
		}
	}
	slices.SortFunc(answer.Keys, compareKeys)
	return answer
}

// Keys lists the traits that every run can have, those that explain most first.
func Keys() []string {
	return []string{model.TraitGPU, model.TraitCPU, model.TraitDriver, model.TraitOS, model.TraitDevice, model.TraitMachine, "build", "scenario", "config"}
}

// compareKeys puts labels and settings last.
func compareKeys(a, b string) int {
	place := func(key string) uint { return uint(slices.Index(Keys(), key)) }
	return cmp.Or(cmp.Compare(place(a), place(b)), strings.Compare(a, b))
}

func count(truth bool) int {
	if truth {
		return 1
	}
	return 0
}

// Describe gives a group's figures, but for its bound and causes.
func (f *Fleet) Describe(key string, g Group) api.FleetGroup {
	row := api.FleetGroup{
		Group: g.name(), Spellings: append([]string{}, g.Spellings...), Runs: len(g.Members), P95OfBudget: g.p95OfBudget,
		BudgetMS: f.median(g, func(r *model.FleetRun) float64 { return r.BudgetMS }),
		FrameMS: analysis.Distribution{
			Min:  math.Inf(1),
			Mean: f.median(g, func(r *model.FleetRun) float64 { return r.FrameMS.Mean }),
			P50:  f.median(g, func(r *model.FleetRun) float64 { return r.FrameMS.P50 }),
			P95:  f.median(g, func(r *model.FleetRun) float64 { return r.FrameMS.P95 }),
			P99:  f.median(g, func(r *model.FleetRun) float64 { return r.FrameMS.P99 }),
		},
		Histogram: f.histogram(g), HitchCauses: f.hitchCauses(g), Causes: []analysis.Cause{},
	}
	var hitches, seconds float64
	runsOn := map[int]int{}
	for _, member := range g.Members {
		run := &f.Runs[member]
		row.FrameMS.Count += run.FrameMS.Count
		row.FrameMS.Min, row.FrameMS.Max = min(row.FrameMS.Min, run.FrameMS.Min), max(row.FrameMS.Max, run.FrameMS.Max)
		row.SlowRuns += count(run.Slow)
		hitches, seconds = hitches+float64(run.Hitches), seconds+run.PacedSeconds
		runsOn[f.machine[member]]++
	}
	if seconds > 0 {
		row.HitchesPerMinute = new(60 * hitches / seconds)
	}
	var squares, busiest int
	for machine, runs := range runsOn {
		row.Machines += count(machine < f.named)
		squares, busiest = squares+runs*runs, max(busiest, runs)
	}
	// Runs on one machine are alike, so together they say little more of other machines than one does.
	size := float64(row.Runs*row.Runs) / float64(squares)
	if key == model.TraitMachine {
		size = float64(row.Runs)
	}
	row.SlowLow, row.SlowHigh = wilson(float64(row.SlowRuns)/float64(row.Runs), size)
	switch {
	case size >= fewMachines:
	case key == model.TraitMachine || row.Machines < len(runsOn) && busiest == 1:
		row.Doubt = "only " + plaintext.Counted(row.Runs, "run")
	case len(runsOn) < fewMachines:
		row.Doubt = "only " + plaintext.Counted(len(runsOn), "machine")
	default:
		row.Doubt = "one machine played " + plaintext.Counted(busiest, "run")
	}
	return row
}

// wilson is the 95% score interval of a share.
func wilson(share, size float64) (low, high float64) {
	const z = 1.96
	middle, reach := share+z*z/(2*size), z*math.Sqrt(share*(1-share)/size+z*z/(4*size*size))
	return max(0, (middle-reach)/(1+z*z/size)), min(1, (middle+reach)/(1+z*z/size))
}

// histogram adds up the runs' bins. A summary cuts each doubling into 32, so a lower edge's leading bits number its bin.
func (f *Fleet) histogram(g Group) []analysis.Bin {
	const (
		droppedBits = 23 - 5
		finestMS    = 0.5
	)
	first := math.Float32bits(finestMS)>>droppedBits - 1
	edge := func(bin int) float64 { return float64(math.Float32frombits((first + uint32(bin)) << droppedBits)) }
	var counts []int
	for _, member := range g.Members {
		run := &f.Runs[member]
		for i, ms := range run.BinMS {
			bin := int(max(math.Float32bits(ms)>>droppedBits, first) - first)
			if bin >= len(counts) {
				counts = append(counts, make([]int, bin+1-len(counts))...)
			}
			counts[bin] += int(run.BinFrames[i])
		}
	}
	bins := []analysis.Bin{}
	for bin, frames := range counts {
		if frames > 0 {
			bins = append(bins, analysis.Bin{FromMS: edge(bin) * float64(count(bin > 0)), ToMS: edge(bin + 1), Count: frames})
		}
	}
	return bins
}

func (f *Fleet) hitchCauses(g Group) []api.HitchCause {
	runs := map[string]int{}
	for _, member := range g.Members {
		for _, name := range f.Runs[member].HitchCauses {
			runs[name]++
		}
	}
	causes := []api.HitchCause{}
	for name, n := range runs {
		causes = append(causes, api.HitchCause{Name: name, Runs: n})
	}
	slices.SortFunc(causes, func(a, b api.HitchCause) int { return cmp.Or(b.Runs-a.Runs, strings.Compare(a.Name, b.Name)) })
	return causes[:min(len(causes), mostCauses)]
}
