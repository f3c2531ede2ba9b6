// Package significance scores actors, sorts them into buckets of fixed size,
// and evicts those that do not fit or no longer matter.
package significance

import (
	"cmp"
	"math"
	"slices"

	"github.com/telemd/telemd/sim/internal/device"
	"github.com/telemd/telemd/sim/internal/setting"
	"github.com/telemd/telemd/sim/internal/world"
)

// The reasons for an eviction.
const (
	ReasonScore    = "max-score"
	ReasonOverflow = "overflow"
)

// Config is the bucket policy. A low score is significant.
type Config struct {
	Sizes []int
	// Behind is how many times its distance an actor scores when it is straight behind.
	Behind, MaxScore float64
	// Step is the seconds that each bucket adds to the tick interval.
	Step float64
	// NoNavigation is the first bucket that does not navigate.
	NoNavigation int
}

// Configure declares the significance settings.
func Configure(s *setting.Set, d device.Device) Config {
	sizes, step := []float64{5, 8, 11, 12, 14}, 0.04
	switch d.Name {
	case device.Deck:
		sizes = []float64{4, 6, 8, 10, 12}
	case device.Switch:
		sizes, step = []float64{4, 6, 8, 10, 12}, 0.15
	}
	sizes = s.Numbers("significance.bucket_sizes", sizes, setting.Count(0, 1000), "actors in each bucket; the last is dormant")
	scale := s.Number("significance.size_scale", 1, setting.Factor(), "multiplies every bucket's size")
	c := Config{
		Step:         s.Number("significance.interval_step_s", step, setting.Seconds(), "what each bucket adds to the tick interval"),
		NoNavigation: s.Int("significance.no_navigation_bucket", 3, setting.Count(0, float64(len(sizes))), "first bucket that does not navigate"),
		Behind:       s.Number("significance.behind", 2.2, setting.Range{Min: 1, Max: 20, Unit: "times"}, "multiplies the distance of an actor straight behind"),
		MaxScore:     s.Number("significance.max_score", 8000, setting.Units(), "an actor that scores more is despawned"),
	}
	for _, size := range sizes {
		c.Sizes = append(c.Sizes, int(math.Round(size*scale)))
	}
	return c
}

// Actor is what the buckets know of a creature.
type Actor struct {
	ID  uint64
	Pos world.Vec
	// Modifier multiplies the score, so a class with a low one is kept longer.
	Modifier float64
	Score    float64
	Bucket   int
}

// Score is an actor's least score for any player.
func (c Config) Score(a *Actor, players []world.Pose) float64 {
	score := math.Inf(1)
	for _, player := range players {
		distance, ahead := player.Bearing(a.Pos)
		score = min(score, distance*(1+(c.Behind-1)*(1-ahead)/2))
	}
	return score * a.Modifier
}

// Dormant reports whether a bucket's actors do not tick at all.
func (c Config) Dormant(bucket int) bool { return bucket == len(c.Sizes)-1 }

// Sort gives each actor its bucket, and returns those that keep one, most significant first.
func (c Config) Sort(actors []*Actor, players []world.Pose, evict func(a *Actor, reason string)) []*Actor {
	for _, a := range actors {
		a.Score = c.Score(a, players)
	}
	slices.SortStableFunc(actors, func(a, b *Actor) int { return cmp.Compare(a.Score, b.Score) })
	kept, bucket, filled := actors[:0], 0, 0
	for _, a := range actors {
		for bucket < len(c.Sizes) && filled == c.Sizes[bucket] {
			bucket, filled = bucket+1, 0
		}
		switch {
		case a.Score > c.MaxScore:
			evict(a, ReasonScore)
		case bucket == len(c.Sizes):
			evict(a, ReasonOverflow)
		default:
			kept = append(kept, a)
			a.Bucket, filled = bucket, filled+1
		}
	}
	return kept
}
