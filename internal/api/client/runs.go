package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/wait"
	"github.com/telemd/telemd/internal/model"
)

// Runs lists runs, newest first.
func (c *Client) Runs(ctx context.Context, filter model.RunFilter) ([]model.Run, error) {
	return Get[[]model.Run](ctx, c, "/runs", filter)
}

// Run returns a run with its summary.
func (c *Client) Run(ctx context.Context, id string) (api.RunDetail, error) {
	return Get[api.RunDetail](ctx, c, runPath(id), nil)
}

// EditRun relabels, pins or excludes a run.
func (c *Client) EditRun(ctx context.Context, id string, edit api.RunEdit) (model.Run, error) {
	return sendJSON[model.Run](ctx, c, http.MethodPatch, runPath(id), edit)
}

// AnalyzeRun has a run analysed again. It is live until that is done.
func (c *Client) AnalyzeRun(ctx context.Context, id string) (model.Run, error) {
	return Post[model.Run](ctx, c, runPath(id)+"/analyze", struct{}{})
}

// DeleteRun removes a run for good.
func (c *Client) DeleteRun(ctx context.Context, id string) (api.Deleted, error) {
	return Call[api.Deleted](ctx, c, Request{Method: http.MethodDelete, Path: runPath(id)})
}

func runPath(id string) string { return "/runs/" + url.PathEscape(id) }

// Findings lists findings, newest first.
func (c *Client) Findings(ctx context.Context, filter model.FindingFilter) ([]model.Finding, error) {
	return Get[[]model.Finding](ctx, c, "/findings", filter)
}

// Status returns the daemon's account of itself.
func (c *Client) Status(ctx context.Context) (api.Status, error) {
	return Get[api.Status](ctx, c, "/status", nil)
}

// SQL runs a read-only query. Numbers in its rows are json.Number.
func (c *Client) SQL(ctx context.Context, query string) (api.SQLResult, error) {
	return Post[api.SQLResult](ctx, c, "/sql", api.SQLRequest{Query: query})
}

// ExportSQL copies a query's result to out, in the format asked for.
func (c *Client) ExportSQL(ctx context.Context, query api.SQLRequest, out io.Writer) error {
	request, err := jsonRequest(http.MethodPost, "/sql", query)
	if err != nil {
		return err
	}
	body, err := c.Do(ctx, request)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	_, err = io.Copy(out, body)
	return err
}

// Flush returns once every batch acknowledged so far has been stored or refused.
func (c *Client) Flush(ctx context.Context) error {
	return retry(ctx, true, func() error {
		_, err := Post[api.Flushed](ctx, c, "/flush", struct{}{})
		return err
	})
}

// WaitFinal waits until all that was sent is stored and the runs are ended or
// lost, and returns them in the order given.
func (c *Client) WaitFinal(ctx context.Context, ids ...string) ([]model.Run, error) {
	if err := c.Flush(ctx); err != nil {
		return nil, err
	}
	final := map[string]model.Run{}
	// Ids travel in the URL, so ask for a few at a time.
	for some := range slices.Chunk(ids, 100) {
		if err := c.waitFinal(ctx, some, final); err != nil {
			return nil, err
		}
	}
	runs := make([]model.Run, len(ids))
	for i, id := range ids {
		runs[i] = final[id]
	}
	return runs, nil
}

func (c *Client) waitFinal(ctx context.Context, ids []string, final map[string]model.Run) error {
	for pause, checked := 25*time.Millisecond, false; ; pause = min(pause*3/2, time.Second) {
		// After the first look, leave out live runs, whose figures are costly.
		filter := model.RunFilter{ID: ids, Limit: len(ids)}
		if checked {
			filter.State = []string{model.RunEnded, model.RunLost}
		}
		var runs []model.Run
		if err := retry(ctx, true, func() (err error) { runs, err = c.Runs(ctx, filter); return err }); err != nil {
			return err
		}
		for _, id := range ids {
			at := slices.IndexFunc(runs, func(run model.Run) bool { return run.ID == id })
			if at < 0 && !checked {
				return c.whyNotStored(ctx, id)
			}
			if at >= 0 && runs[at].State != model.RunLive {
				final[id] = runs[at]
			}
		}
		ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return final[id].ID != "" })
		checked = true
		if len(ids) == 0 {
			return nil
		}
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
	}
}

func (c *Client) whyNotStored(ctx context.Context, id string) error {
	if status, err := c.Status(ctx); err == nil {
		for _, refusal := range status.Refused {
			if strings.HasSuffix(refusal.Subject, "."+id) {
				return fmt.Errorf("run %s was refused: %s", id, refusal.Reason)
			}
		}
	}
	return fmt.Errorf("run %s was not stored; `telemd status` lists refused batches", id)
}
