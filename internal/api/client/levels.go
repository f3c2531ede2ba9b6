package client

import (
	"bytes"
	"context"
	"net/http"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

// SetLevel gives the map a level's picture.
func (c *Client) SetLevel(ctx context.Context, req api.LevelRequest, picture []byte) (model.Level, error) {
	return Call[model.Level](ctx, c, Request{Method: http.MethodPut, Path: "/levels", Query: req, Body: bytes.NewReader(picture)})
}

// DeleteLevel takes it away.
func (c *Client) DeleteLevel(ctx context.Context, key model.LevelKey) (model.Level, error) {
	return Call[model.Level](ctx, c, Request{Method: http.MethodDelete, Path: "/levels", Query: key})
}
