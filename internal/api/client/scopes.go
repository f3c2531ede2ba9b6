package client

import (
	"context"
	"fmt"

	"github.com/telemd/telemd/internal/api"
)

// FrameScopes returns one frame's call tree.
func (c *Client) FrameScopes(ctx context.Context, run string, frame uint64) (api.FrameScopes, error) {
	return Get[api.FrameScopes](ctx, c, fmt.Sprintf("%s/frames/%d/scopes", runPath(run), frame), nil)
}

// ScopedFrames lists a run's frames that have scopes.
func (c *Client) ScopedFrames(ctx context.Context, run string) ([]api.ScopedFrame, error) {
	return Get[[]api.ScopedFrame](ctx, c, runPath(run)+"/scoped-frames", nil)
}

// Scopes returns a page of a run's scopes.
func (c *Client) Scopes(ctx context.Context, run string, request api.ScopesRequest) (api.RunScopes, error) {
	return Get[api.RunScopes](ctx, c, runPath(run)+"/scopes", request)
}

// Culprits lists the scopes that caused hitches, the costliest first.
func (c *Client) Culprits(ctx context.Context, request api.CulpritsRequest) ([]api.Culprit, error) {
	return Get[[]api.Culprit](ctx, c, "/culprits", request)
}
