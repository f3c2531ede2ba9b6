package analysis

import (
	"sync"

	"github.com/telemd/telemd/analysis/internal/quantile"
)

// sets lends working memory, as a summary distributes thousands of stats in a row.
var sets = sync.Pool{New: func() any { return new(quantile.Set) }}

func borrowSet() *quantile.Set {
	set, _ := sets.Get().(*quantile.Set)
	set.Reset()
	return set
}

// Distribute describes the finite values, and leaves them as they are.
// Percentiles are exact, interpolated linearly between ranks (type 7).
func Distribute(values []float32) Distribution {
	set := borrowSet()
	defer sets.Put(set)
	return distribution(set, set.Add(values))
}

func distribution(set *quantile.Set, part quantile.Part) Distribution {
	if part.Count() == 0 {
		return Distribution{}
	}
	at := [...]float64{0.50, 0.95, 0.99}
	set.Quantiles(part, at[:])
	least, greatest := part.Range()
	return Distribution{
		Count: part.Count(), Mean: part.Sum / float64(part.Count()),
		Min: least, P50: at[0], P95: at[1], P99: at[2], Max: greatest,
	}
}
