package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/telemd/telemd/internal/api"
)

// Export copies a run to out, in the format asked for.
func (c *Client) Export(ctx context.Context, run string, request api.ExportRequest, out io.Writer) error {
	body, err := c.Do(ctx, Request{Method: http.MethodGet, Path: runPath(run) + "/export", Query: request})
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	_, err = io.Copy(out, body)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the export of %s stopped halfway, so the file is not whole; the daemon's log says why", run)
	}
	return err
}
