package openwater

import (
	"github.com/telemd/telemd/sim/internal/meter"
	"github.com/telemd/telemd/sim/internal/pool"
)

// stock is where one class's creatures come from and go to.
type stock struct {
	*class
	modifier float64
	pool     *pool.Pool // nil without pooling
	alive    int

	free, active, inUse, hits, misses *meter.Value
}

func (c config) newStock(m *meter.Meter, kind *class, modifier float64) *stock {
	s := &stock{class: kind, modifier: modifier}
	if c.pooling {
		value := func(name string) *meter.Value { return m.Value("pool/" + kind.list.Class + "/" + name) }
		s.pool = pool.New(c.poolSize)
		s.free, s.active, s.inUse, s.hits, s.misses = value("free"), value("active"), value("in_use"), value("hits"), value("misses")
	}
	return s
}

func (s *stock) take() (reused bool) {
	s.alive++
	if s.pool == nil {
		return false
	}
	reused = s.pool.Take()
	if reused {
		s.hits.Add(1)
	} else {
		s.misses.Add(1)
	}
	return reused
}

// release despawns a creature. One that is forgotten never reaches the pool.
func (s *stock) release(forgotten bool) (destroyed bool) {
	s.alive--
	return s.pool == nil || (!forgotten && !s.pool.Return())
}

func (s *stock) report() {
	if s.pool != nil {
		s.free.Add(s.pool.Free)
		s.active.Add(s.pool.Active)
		s.inUse.Add(s.alive)
	}
}
