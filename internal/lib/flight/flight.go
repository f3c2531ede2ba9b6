// Package flight lets callers that ask the same thing at the same time share one answer.
package flight

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"golang.org/x/sync/singleflight"
)

// longest ends a call that every caller may have left.
const longest = 30 * time.Second

// Group is ready as it is, and safe for concurrent use.
type Group[Answer any] struct{ calls singleflight.Group }

// Do joins the call under way for the key, or starts one. A caller that gives
// up does not end it for the rest. None may change the answer.
func (g *Group[Answer]) Do(ctx context.Context, key string, call func(context.Context) (Answer, error)) (answer Answer, err error) {
	done := g.calls.DoChan(key, func() (_ any, err error) {
		// DoChan would turn a bug that costs one request into the end of the daemon.
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("a bug in telemd: %v\n%s", cause, debug.Stack())
			}
		}()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), longest)
		defer cancel()
		return call(ctx)
	})
	select {
	case result := <-done:
		answer, _ = result.Val.(Answer)
		return answer, result.Err
	case <-ctx.Done():
		return answer, ctx.Err()
	}
}
