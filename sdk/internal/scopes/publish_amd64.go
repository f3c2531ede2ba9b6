//go:build !race

package scopes

import "sync/atomic"

// publish stores a count after all that was written before it. Every x86 store is so
// ordered, and an atomic one adds a full fence, which would be a third of a scope's cost.
//
//go:noescape
func publish(count *atomic.Int32, value int32)
