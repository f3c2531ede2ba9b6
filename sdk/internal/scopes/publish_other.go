//go:build !amd64 || race

package scopes

import "sync/atomic"

func publish(count *atomic.Int32, value int32) { count.Store(value) }
