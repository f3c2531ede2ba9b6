package runs

import (
	"math/rand/v2"
	"testing"

	"github.com/telemd/telemd/internal/store"
)

func TestPlacement(t *testing.T) {
	var c coverage
	places := func(first uint64, frames uint32, digest uint64, want placement) {
		t.Helper()
		if got := c.add(store.BatchKey{FirstFrame: first, Frames: frames, Digest: digest}); got != want {
			t.Errorf("%d frames from %d: placement %d, want %d", frames, first, got, want)
		}
	}
	places(0, 60, 1, appended)
	places(0, 60, 1, repeated)
	places(0, 30, 2, repeated)
	places(120, 30, 3, appended)
	places(120, 60, 4, extended)
	places(60, 60, 5, disordered)
	places(60, 60, 6, disordered) // The same frames, with other values.
	if c.frames != 180 || c.end != 180 || c.overlapped {
		t.Errorf("got %+v", c)
	}
}

func TestEachFrameCountsOnce(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var c coverage
		held := map[uint64]bool{}
		for range 12 {
			key := store.BatchKey{FirstFrame: random.Uint64N(100), Frames: 1 + random.Uint32N(20)}
			c.add(key)
			for frame := key.FirstFrame; frame < key.End(); frame++ {
				held[frame] = true
			}
			if int(c.frames) != len(held) {
				t.Fatalf("seed %d: counts %d frames of %d", seed, c.frames, len(held))
			}
		}
	}
}
