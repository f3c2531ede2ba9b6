// Package wait sleeps in a way that a context can interrupt.
package wait

import (
	"context"
	"time"
)

// For returns after d, or sooner if ctx ends. Its error is that of ctx.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
