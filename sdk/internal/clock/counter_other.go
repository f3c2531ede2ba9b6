//go:build !amd64

package clock

func counter() int64 { return 0 }

func counterIsInvariant() bool { return false }
