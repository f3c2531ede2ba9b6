// Package quantile finds exact percentiles without sorting. It maps floats to
// integers of the same order, counts them by their leading bits, and looks
// again only at the few buckets that hold a wanted rank. Unlike quickselect,
// this has no branch that depends on a comparison, and no slow input.
package quantile

import (
	"math"
	"math/bits"
	"slices"
)

const (
	signBit      = 1 << 31
	exponentBits = 0xff << 23
	// maxBucketBits keeps the counts within the first-level cache.
	maxBucketBits = 11
	sortBelow     = 24
	// MaxQuantiles is how many one call may ask for.
	MaxQuantiles = 4
)

// Set gathers values. The zero value is empty, and Reset keeps its memory.
type Set struct {
	keys, scratch []uint32
	counts        [1 << maxBucketBits]int32
}

// Part is a range of a Set's values, in the order in which they were added.
type Part struct {
	from, to int
	lo, hi   uint32
	Sum      float64
}

// Reset empties the set.
func (s *Set) Reset() { s.keys = s.keys[:0] }

// Add adds the finite values.
func (s *Set) Add(values []float32) Part {
	from := len(s.keys)
	s.keys = slices.Grow(s.keys, len(values))
	keys := s.keys[from : from+len(values)]
	n, lo, hi, sum := 0, uint32(math.MaxUint32), uint32(0), 0.0
	for _, v := range values {
		raw := math.Float32bits(v)
		if raw&exponentBits == exponentBits {
			continue
		}
		key := raw ^ (uint32(int32(raw)>>31) | signBit)
		keys[n] = key
		n, lo, hi, sum = n+1, min(lo, key), max(hi, key), sum+float64(v)
	}
	s.keys = s.keys[:from+n]
	return Part{from: from, to: from + n, lo: lo, hi: hi, Sum: sum}
}

// Join returns p and the part that was added right after it, as one.
func (p Part) Join(next Part) Part {
	if p.Count() == 0 {
		return next
	}
	if next.Count() == 0 {
		return p
	}
	return Part{from: p.from, to: next.to, lo: min(p.lo, next.lo), hi: max(p.hi, next.hi), Sum: p.Sum + next.Sum}
}

// Count is the number of values.
func (p Part) Count() int { return p.to - p.from }

// Range returns the least and the greatest value of a part that is not empty.
func (p Part) Range() (least, greatest float64) { return value(p.lo), value(p.hi) }

// Quantiles replaces each of the shares, which must ascend, with the value
// there, interpolated between ranks (type 7). The part must not be empty.
func (s *Set) Quantiles(p Part, shares []float64) {
	n := p.Count()
	var rankStore [2 * MaxQuantiles]int
	ranks := rankStore[:0]
	for _, share := range shares {
		below := int(share * float64(n-1))
		for _, rank := range [...]int{below, min(below+1, n-1)} {
			if len(ranks) == 0 || rank > ranks[len(ranks)-1] {
				ranks = append(ranks, rank)
			}
		}
	}
	var found [2 * MaxQuantiles]uint32
	s.scratch = slices.Grow(s.scratch[:0], 2*n)[:2*n]
	s.pick(s.keys[p.from:p.to], p.lo, p.hi, ranks, found[:len(ranks)], s.scratch[:n], s.scratch[n:])

	for i, share := range shares {
		position := share * float64(n-1)
		below := int(position)
		at := slices.Index(ranks, below)
		low, high := value(found[at]), value(found[min(at+1, len(ranks)-1)])
		shares[i] = low + (high-low)*(position-float64(below))
	}
}

// pick sets found to the keys at the ascending ranks. It may reorder keys, and
// overwrites work and spare, which are as long; spare may be keys itself.
func (s *Set) pick(keys []uint32, lo, hi uint32, ranks []int, found, work, spare []uint32) {
	if lo == hi {
		for i := range found {
			found[i] = lo
		}
		return
	}
	if len(keys) < sortBelow {
		slices.Sort(keys)
		for i, rank := range ranks {
			found[i] = keys[rank]
		}
		return
	}
	shift := uint(max(0, bits.Len32(hi-lo)-min(maxBucketBits, bits.Len(uint(len(keys)))-2))) & 31
	counts := s.counts[:(hi-lo)>>shift+1]
	clear(counts)
	var offsets uint32
	for _, key := range keys {
		counts[(key-lo)>>shift]++
		offsets |= key - lo
	}
	// A counter's whole numbers mostly get a bucket each, and then the counts say it all.
	if offsets&(1<<shift-1) == 0 {
		bucket, upTo := 0, int(counts[0])
		for i, rank := range ranks {
			for ; upTo <= rank; upTo += int(counts[bucket]) {
				bucket++
			}
			found[i] = lo + uint32(bucket)<<shift
		}
		return
	}

	var store [2 * MaxQuantiles]bucket
	wanted := locate(counts, ranks, store[:0])
	for _, key := range keys {
		if next := &counts[(key-lo)>>shift]; *next >= 0 {
			work[*next] = key
			*next++
		}
	}
	for _, b := range wanted {
		var within [2 * MaxQuantiles]int
		for i, rank := range ranks[b.firstRank:b.endRank] {
			within[i] = rank - b.below
		}
		members := work[b.from:b.to]
		least, greatest := members[0], members[0]
		for _, key := range members {
			least, greatest = min(least, key), max(greatest, key)
		}
		s.pick(members, least, greatest, within[:b.endRank-b.firstRank], found[b.firstRank:b.endRank], spare[b.from:b.to], members)
	}
}

// bucket is one that holds wanted ranks.
type bucket struct {
	// from and to are where its keys are copied; below counts the keys before it.
	from, to, below    int
	firstRank, endRank int
}

// locate finds the buckets that hold the ranks. It turns each one's count into
// the place of its first key, and every other count into -1.
func locate(counts []int32, ranks []int, wanted []bucket) []bucket {
	below, next, place := 0, 0, 0
	for i, count := range counts {
		counts[i] = -1
		end, first := below+int(count), next
		for next < len(ranks) && ranks[next] < end {
			next++
		}
		if next > first {
			wanted = append(wanted, bucket{from: place, to: place + int(count), below: below, firstRank: first, endRank: next})
			counts[i] = int32(place)
			place += int(count)
		}
		below = end
	}
	return wanted
}

func value(key uint32) float64 {
	return float64(math.Float32frombits(key ^ (uint32(int32(^key)>>31) | signBit)))
}
