package runs

import (
	"cmp"
	"slices"

	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// coverage is which frames of a run are stored.
type coverage struct {
	// keys are in order of first frame.
	keys []store.BatchKey
	// frames counts each stored frame once, and end is the number after the highest.
	frames, end uint64
	// overlapped is whether two batches hold the same frame.
	overlapped bool
}

// placement is how a batch stands to those already stored.
type placement int

const (
	// repeated adds nothing: the same batch, or a longer one, is at its key.
	repeated placement = iota
	// appended lies after every stored frame.
	appended
	// extended replaces the last batch with a longer one.
	extended
	// disordered changes frames that the rules have already passed.
	disordered
)

func newCoverage(keys []store.BatchKey) coverage {
	c := coverage{keys: keys}
	c.recount(nil)
	return c
}

func (c *coverage) find(firstFrame uint64) (at int, held bool) {
	if firstFrame >= c.end {
		return len(c.keys), false
	}
	return slices.BinarySearchFunc(c.keys, firstFrame, func(k store.BatchKey, frame uint64) int { return cmp.Compare(k.FirstFrame, frame) })
}

// repeats reports whether adding the batch would change nothing.
func (c *coverage) repeats(key store.BatchKey) bool {
	at, held := c.find(key.FirstFrame)
	return held && (key.Frames < c.keys[at].Frames || key == c.keys[at])
}

func (c *coverage) add(key store.BatchKey) placement {
	if key.FirstFrame >= c.end {
		c.keys, c.frames, c.end = append(c.keys, key), c.frames+uint64(key.Frames), key.End()
		return appended
	}
	at, held := c.find(key.FirstFrame)
	place := disordered
	switch {
	case !held:
		c.keys = slices.Insert(c.keys, at, key)
	case c.repeats(key):
		return repeated
	default:
		if at == len(c.keys)-1 && key.End() > c.end {
			place = extended
		}
		c.keys[at] = key
	}
	c.recount(nil)
	return place
}

// recount works the totals out anew, and tells overlap of each batch whose leading frames are repeats.
func (c *coverage) recount(overlap func(firstFrame uint64, repeats uint32)) {
	c.frames, c.end = 0, 0
	for _, key := range c.keys {
		own := min(max(key.FirstFrame, c.end), key.End())
		if own > key.FirstFrame {
			c.overlapped = true
			if overlap != nil {
				overlap(key.FirstFrame, uint32(own-key.FirstFrame))
			}
		}
		c.frames, c.end = c.frames+key.End()-own, max(c.end, key.End())
	}
}

func keyOf(b *telemetry.Batch) store.BatchKey {
	return store.BatchKey{FirstFrame: b.FirstFrame, Frames: uint32(len(b.FrameMS)), Digest: b.Digest()}
}
