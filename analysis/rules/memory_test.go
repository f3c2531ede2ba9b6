package rules

import (
	"math"
	"slices"
	"testing"
)

// using gives a stat's MB by the minute, under the sawtooth of a collector.
func using(name string, mb func(minutes float64) float64) func(int) stats {
	return func(i int) stats { return stats{name: mb(float64(i)/3000) + float64(i%200)/10} }
}

func TestMemoryGrowth(t *testing.T) {
	s := newScript()
	for range 6 {
		s.during("").vary(40, func(int) stats {
			leaked := s.clockMS / 2000
			return stats{"mem/heap": 900 + leaked, "mem/total": 2000 + 1.5*leaked, "mem/textures": 700}
		}).during("loading").frame(nil)
	}
	f := s.want(t, "memory-growth mem/total@")[0]
	says(t, f, "mem/total grows by 45 MB a minute")
	if !slices.Equal(f.Evidence, []string{"mem/heap", "mem/total"}) {
		t.Errorf("evidence = %v", f.Evidence)
	}
}

func TestMemoryThatIsNoLeak(t *testing.T) {
	newScript().vary(100, using("mem/too_soon", func(m float64) float64 { return 60 * m })).want(t)
	newScript().vary(300, using("mem/slow", func(m float64) float64 { return 4 * m })).want(t)
	newScript().vary(300, using("mem/cache", func(m float64) float64 { return 900 * (1 - math.Exp(-m)) })).want(t)
	newScript().vary(300, using("mem/levels", func(m float64) float64 { return 300 * math.Floor(1.5*m) })).want(t)
	newScript().vary(300, using("mem/PhysicalFree", func(m float64) float64 { return 60 * m })).want(t)
}
