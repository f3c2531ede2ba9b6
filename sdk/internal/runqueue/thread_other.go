//go:build !linux

package runqueue

func currentThread() int { return 0 }
