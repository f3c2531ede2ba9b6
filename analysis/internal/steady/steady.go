// Package steady tells the even frame rate of a cap or vsync from that of a game that runs as fast as it can.
package steady

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// EvenRatio is how far over a steady time a frame may be and still keep to it.
const EvenRatio = 1.15

const (
	// Frames are averaged in groups: a limiter makes up for a late frame in
	// the next, and frame generation presents in bursts of two or three.
	groupFrames = 6
	// This share of the groups must lie near their median.
	leastShare = 2.0 / 3
	// binsPerDoubling makes a bin 0.14% wide.
	binsPerDoubling = 512
)

// Meter takes frame times in order. Its zero value has none.
type Meter struct {
	groupMS float64
	frames  int
	bins    map[int16]bin
}

type bin struct{ sumMS, groups float64 }

// Add takes the next frame.
func (m *Meter) Add(ms float64) {
	m.groupMS += ms
	m.frames++
	if m.frames%groupFrames != 0 {
		return
	}
	mean := m.groupMS / groupFrames
	m.groupMS = 0
	if m.bins == nil {
		m.bins = map[int16]bin{}
	}
	at := int16(binsPerDoubling * math.Log2(max(mean, 0.01)))
	m.bins[at] = bin{m.bins[at].sumMS + mean, m.bins[at].groups + 1}
}

// MS returns the time that the frames keep to, or 0 if they keep to none.
func (m *Meter) MS() float64 {
	// Landing on a common cap is evidence too, so fewer and rougher frames will do.
	rough := m.within(0.015, 3)
	if !IsCommonCap(rough) {
		rough = 0
	}
	return cmp.Or(m.within(0.01, 8), rough)
}

// IsCommonCap reports whether a frame time is that of a rate which games are often held to.
func IsCommonCap(ms float64) bool {
	common := []float64{24, 30, 40, 45, 48, 50, 60, 72, 75, 90, 100, 120, 144, 165, 240}
	return slices.ContainsFunc(common, func(fps float64) bool { return math.Abs(ms*fps/1000-1) <= 0.0015 })
}

// within returns the mean of the groups within a tolerance of their median, or 0 if they are too few.
func (m *Meter) within(tolerance, fewestGroups float64) float64 {
	groups := float64(m.frames / groupFrames)
	if groups < fewestGroups {
		return 0
	}
	order := slices.Sorted(maps.Keys(m.bins))
	median, below := 0.0, 0.0
	for _, at := range order {
		if below < groups/2 {
			median = m.bins[at].sumMS / m.bins[at].groups
		}
		below += m.bins[at].groups
	}
	var near bin
	for _, at := range order {
		if b := m.bins[at]; math.Abs(b.sumMS/b.groups-median) <= tolerance*median {
			near = bin{near.sumMS + b.sumMS, near.groups + b.groups}
		}
	}
	if near.groups < leastShare*groups {
		return 0
	}
	return near.sumMS / near.groups
}
