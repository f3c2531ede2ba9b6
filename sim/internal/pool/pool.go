// Package pool keeps despawned objects in stasis, to be used again.
package pool

// Pool counts the objects of one class. It is filled while the level loads.
type Pool struct {
	Size int
	// Active objects were handed out and have not come back.
	Free, Active int
}

// New returns a full pool.
func New(size int) *Pool { return &Pool{Size: size, Free: size} }

// Take hands an object out. On a miss, the caller pays to build it.
func (p *Pool) Take() (hit bool) {
	p.Active++
	hit = p.Free > 0
	if hit {
		p.Free--
	}
	return hit
}

// Return takes an object back. One that the pool has no room for is destroyed.
func (p *Pool) Return() (kept bool) {
	p.Active--
	kept = p.Free+p.Active < p.Size
	if kept {
		p.Free++
	}
	return kept
}
