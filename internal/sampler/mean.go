package sampler

import (
	"time"

	"github.com/telemd/telemd/internal/api"
)

// secondMean averages the looks that fall in one second of the wall clock.
type secondMean struct {
	second       time.Time
	sums, counts map[string]float64
}

// add takes a look. If that begins a new second, it returns the reading of the one before.
func (m *secondMean) add(now time.Time, values map[string]float64) (reading api.Reading, ended bool) {
	if second := now.Truncate(time.Second); !second.Equal(m.second) {
		for stat, count := range m.counts {
			m.sums[stat] /= count
		}
		reading, ended = api.Reading{Time: m.second.UTC(), Values: m.sums}, len(m.sums) > 0
		*m = secondMean{second, map[string]float64{}, map[string]float64{}}
	}
	for stat, value := range values {
		m.sums[stat] += value
		m.counts[stat]++
	}
	return reading, ended
}
