package playtest

import (
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/telemd/telemd/internal/lib/lists"
)

// hold is what machines must share, besides their GPU, in order to be compared at all.
type hold int

const (
	holdNothing hold = iota
	holdCPU
	holdDriver
	holdOS
)

func (h hold) String() string { return [...]string{"GPU", "CPU", "driver", "operating system"}[h] }

func (h hold) of(r run) int { return [...]int{0, r.cpu, r.driver, r.os}[h] }

// A machine is compared with the closest likeness that the other side has.
const (
	itself = iota
	sameGPUAndCPU
	sameGPU
	likenesses
)

// key is the same for runs that have a likeness.
func (r run) key(likeness int, h hold) [4]int {
	key := [4]int{h.of(r), r.gpu, r.cpu, r.machine}
	clear(key[len(key)-likeness:])
	return key
}

// machine is one machine's runs on one side.
type machine struct {
	side int
	runs []int
	// scores has one for each run, and score is their median. ofZones is what its zones add.
	scores         []float64
	score, ofZones float64
}

// stratum is machines that are alike, some on each side.
type stratum struct {
	gpu, likeness int
	machines      []*machine
}

// matching names some zones, and a hold.
type matching struct {
	zones string
	hold  hold
}

// matches are some strata, and the change over all of them.
type matches struct {
	strata []stratum
	whole  estimate
}

// match groups the machines that played some of the zones, or any for nil.
func (t *table) match(zones []int, h hold) *matches {
	key := matching{hold: h}
	for _, zone := range zones {
		key.zones += strconv.Itoa(zone) + " "
	}
	if known := t.matched[key]; known != nil {
		return known
	}
	var strata []stratum
	left := t.machines(zones, h)
	for likeness := range likenesses {
		if likeness == sameGPU && t.cpusDiffer {
			break
		}
		groups := groupBy(left, func(m *machine) [4]int { return t.runs[m.runs[0]].key(likeness, h) })
		left = nil
		for _, group := range groups {
			if slices.ContainsFunc(group, func(m *machine) bool { return m.side != group[0].side }) {
				strata = append(strata, stratum{t.runs[group[0].runs[0]].gpu, likeness, group})
			} else {
				left = append(left, group...)
			}
		}
	}
	t.matched[key] = &matches{strata, measure(strata, everything(len(t.gpus)), nil)}
	return t.matched[key]
}

func (t *table) machines(zones []int, h hold) []*machine {
	var played []*machine
	for i, cells := range t.cells {
		var score, ofZones mean
		for _, c := range cells {
			if zones == nil || slices.Contains(zones, c.zone) {
				score.add(c.score, 1)
				ofZones.add(c.ofZone, 1)
			}
		}
		if score.weight > 0 {
			played = append(played, &machine{side: t.runs[i].side(), runs: []int{i}, scores: []float64{score.value()}, ofZones: ofZones.value()})
		}
	}
	return lists.Map(groupBy(played, func(m *machine) [5]int {
		r := t.runs[m.runs[0]]
		return [5]int{m.side, h.of(r), r.gpu, r.cpu, r.machine}
	}), func(runs []*machine) *machine {
		m := runs[0]
		for _, other := range runs[1:] {
			m.runs, m.scores = append(m.runs, other.runs...), append(m.scores, other.scores...)
		}
		m.score = m.scores[0]
		if len(runs) > 1 {
			m.score = lists.Median(m.scores)
		}
		return m
	})
}

// groupBy keeps the order in which the keys first come.
func groupBy[Item any, Key comparable](items []Item, keyOf func(Item) Key) (groups [][]Item) {
	index := make(map[Key]int, len(items))
	for _, item := range items {
		key := keyOf(item)
		at, known := index[key]
		if !known {
			at, index[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// mixChance is the chance that, GPU by GPU, the sides' machines would differ so much in what h holds
// if they came from one population. It is Mantel and Haenszel's test, with the values taken as independent.
func (c *comparison) mixChance(gpus set, h hold) float64 {
	var (
		seen          = map[[5]int]bool{}
		onGPU         = make([][2]float64, len(c.gpus))
		with          = map[[2]int][2]float64{}
		off, variance = map[int]float64{}, map[int]float64{}
	)
	for _, r := range c.runs {
		if key := [5]int{r.side(), h.of(r), r.gpu, r.cpu, r.machine}; gpus[r.gpu] && !seen[key] {
			machines := with[[2]int{r.gpu, h.of(r)}]
			machines[r.side()]++
			onGPU[r.gpu][r.side()]++
			seen[key], with[[2]int{r.gpu, h.of(r)}] = true, machines
		}
	}
	for key, machines := range with {
		all, these := onGPU[key[0]][0]+onGPU[key[0]][1], machines[0]+machines[1]
		if after := onGPU[key[0]][1] / all; these < all && after > 0 && after < 1 {
			off[key[1]] += machines[1] - these*after
			variance[key[1]] += these * after * (1 - after) * (all - these) / (all - 1)
		}
	}
	if len(off) < 2 {
		return 1
	}
	squares, values := 0.0, float64(len(off))
	for value, by := range off {
		squares += by * by / variance[value]
	}
	return distuv.ChiSquared{K: values - 1}.Survival(squares * (values - 1) / values)
}

// mixDiffers errs toward yes, and goes by the whole fleet too, as one GPU's machines are few.
func (c *comparison) mixDiffers(gpus set, h hold) bool {
	return c.mixChance(gpus, h) < 0.2 || c.mixChance(everything(len(gpus)), h) < 0.05
}
