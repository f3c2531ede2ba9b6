package playtest

import (
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/judge/fleet"
)

// comparison is the runs of both sides, with their names numbered.
type comparison struct {
	runs []run
	gpus []string
	// cpusDiffer means that the sides have such different CPUs that sharing a GPU is not enough.
	cpusDiffer bool
	// hasStrangers is as findStrangers gives it for frame time.
	hasStrangers bool
}

type run struct {
	*Run
	// A run that names no machine has one of its own.
	machine, gpu, cpu, driver, os int
}

func (r run) side() int {
	if r.After {
		return 1
	}
	return 0
}

// names numbers texts in the order that they come.
type names struct {
	list  []string
	index map[string]int
}

func (n *names) number(name string) int {
	if n.index == nil {
		n.index = map[string]int{}
	}
	if _, known := n.index[name]; !known {
		n.index[name], n.list = len(n.list), append(n.list, name)
	}
	return n.index[name]
}

func newComparison(runs []Run) *comparison {
	var (
		c            comparison
		gpus, others names
	)
	for i := range runs {
		r := &runs[i]
		numbered := run{r, others.number(r.Machine), gpus.number(r.GPU), others.number(r.CPU), others.number(r.Driver), others.number(r.OS)}
		if r.Machine == "" {
			numbered.machine = -1 - i
		}
		c.runs = append(c.runs, numbered)
	}
	c.gpus = gpus.list
	c.cpusDiffer = c.mixChance(everything(len(c.gpus)), holdCPU) < 0.01
	return &c
}

// set says which of the GPUs are meant.
type set []bool

func everything(size int) set { return slices.Repeat(set{true}, size) }

func only(size, member int) set {
	s := make(set, size)
	s[member] = true
	return s
}

// table is one metric in each zone of each run.
type table struct {
	*comparison
	metric
	alpha float64
	zones []string
	// cells holds each run's scores, less what their zones add on such a machine.
	cells [][]cell
	// judged lists the GPUs that have enough runs to be judged alone.
	judged   []int
	perVisit *table
	matched  map[matching]*matches
}

type cell struct {
	zone          int
	score, ofZone float64
}

func (c *comparison) newTable(m metric, alpha float64) *table {
	t := &table{comparison: c, metric: m, alpha: alpha, cells: make([][]cell, len(c.runs)), matched: map[matching]*matches{}}
	var zones names
	indexes := make([]int, len(c.runs))
	for i, r := range c.runs {
		m.read(&r.Summary, func(zone string, score float64) {
			t.cells[i] = append(t.cells[i], cell{zone: zones.number(zone), score: score})
		})
		indexes[i] = i
	}
	t.zones = zones.list
	// Which zone is dear depends on the GPU, and then again on the CPU and the machine.
	for likeness := sameGPU; likeness >= itself; likeness-- {
		for _, alike := range groupBy(indexes, func(i int) [4]int { return c.runs[i].key(likeness, holdNothing) }) {
			t.takeOutZones(alike, likeness == sameGPU)
		}
	}
	for gpu := 0; gpu < len(c.gpus) && len(c.gpus) > 1; gpu++ {
		if t.measure(only(len(c.gpus), gpu), nil, holdNothing).known {
			t.judged = append(t.judged, gpu)
		}
	}
	if m.ofHitches && !m.byVisit {
		m.byVisit = true
		t.perVisit = c.newTable(m, 0)
	}
	return t
}

// takeOutZones keeps the zones that both sides of some like runs played, and splits each score into a part for its
// zone and a part for its run. Within a GPU, it leaves runs that share no zone to be compared with the GPU's others.
func (t *table) takeOutZones(runs []int, isWholeGPU bool) {
	const rounds = 12
	played := make([][2]bool, len(t.zones))
	for _, i := range runs {
		for _, c := range t.cells[i] {
			played[c.zone][t.runs[i].side()] = true
		}
	}
	if !isWholeGPU && (len(t.zones) < 2 || !slices.Contains(played, [2]bool{true, true})) {
		return
	}
	for _, i := range runs {
		t.cells[i] = slices.DeleteFunc(t.cells[i], func(c cell) bool { return played[c.zone] != [2]bool{true, true} })
	}
	ofRun, ofZone := make([]float64, len(runs)), make([]mean, len(t.zones))
	for range rounds {
		clear(ofZone)
		for at, i := range runs {
			for _, c := range t.cells[i] {
				ofZone[c.zone].add(c.score-ofRun[at], 1)
			}
		}
		for at, i := range runs {
			var own mean
			for _, c := range t.cells[i] {
				own.add(c.score-ofZone[c.zone].value(), 1)
			}
			ofRun[at] = own.value()
		}
	}
	var level mean
	for _, zone := range ofZone {
		level.add(zone.value(), zone.weight)
	}
	for _, i := range runs {
		for at := range t.cells[i] {
			c := &t.cells[i][at]
			added := ofZone[c.zone].value() - level.value()
			c.score, c.ofZone = c.score-added, c.ofZone+added
		}
	}
}

type mean struct{ sum, weight float64 }

func (m *mean) add(value, weight float64) { m.sum, m.weight = m.sum+value*weight, m.weight+weight }

func (m mean) value() float64 {
	if m.weight == 0 {
		return 0
	}
	return m.sum / m.weight
}

// held averages each side's figures over the same machines and zones, with the same weights.
func (t *table) held(gpus set) (sides [2]analysis.Summary) {
	var (
		zones names
		whole [2]fleet.Average
		each  [][2]fleet.Average
	)
	for _, s := range t.match(nil, holdNothing).strata {
		if !gpus[s.gpu] {
			continue
		}
		visits := make([][2][]analysis.ZoneSummary, len(t.zones))
		for _, machine := range s.machines {
			for _, i := range machine.runs {
				for _, zone := range zonesOf(&t.runs[i].Summary) {
					if at := slices.Index(t.zones, zone.Zone); at >= 0 && zone.FrameMS.Count > 0 {
						visits[at][machine.side] = append(visits[at][machine.side], zone)
					}
				}
			}
		}
		for zone, both := range visits {
			before, after := float64(len(both[0])), float64(len(both[1]))
			if before == 0 || after == 0 {
				continue
			}
			at := zones.number(t.zones[zone])
			if at == len(each) {
				each = append(each, [2]fleet.Average{})
			}
			for side, figures := range both {
				for _, z := range figures {
					weight := before * after / (before + after) / float64(len(figures))
					whole[side].Add(z, weight)
					each[at][side].Add(z, weight)
				}
			}
		}
	}
	for side := range sides {
		sides[side].Zones = []analysis.ZoneSummary{whole[side].Zone("")}
		for at, name := range zones.list {
			if name != "" {
				sides[side].Zones = append(sides[side].Zones, each[at][side].Zone(name))
			}
		}
	}
	return sides
}
