package pool

import (
	"testing"

	"github.com/telemd/telemd/sim/internal/world"
)

func TestEveryObjectIsAccountedFor(t *testing.T) {
	for seed := range uint64(200) {
		rng := world.Stream(seed, "test")
		p := New(rng.IntN(20))
		out, built, destroyed := 0, p.Size, 0
		for range 500 {
			if out > 0 && rng.IntN(2) == 0 {
				out--
				if !p.Return() {
					destroyed++
				}
			} else {
				hit := p.Take()
				out++
				if hit != (out <= p.Size) {
					t.Fatalf("seed %d: object %d of a pool of %d was a hit: %v", seed, out, p.Size, hit)
				}
				if !hit {
					built++
				}
			}
			if p.Active != out || p.Free != max(p.Size-out, 0) || p.Free+p.Active != built-destroyed {
				t.Fatalf("seed %d: %+v with %d out, %d built and %d destroyed", seed, *p, out, built, destroyed)
			}
		}
	}
}
