package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/telemd/telemd/internal/model"
)

// PutExperiment stores an experiment as it now stands, in place of the one with its id.
func (c *Client) PutExperiment(ctx context.Context, e model.Experiment) error {
	_, err := sendJSON[model.ExperimentSummary](ctx, c, http.MethodPut, experimentPath(e.ID), e)
	return err
}

// Experiment returns one experiment, whole.
func (c *Client) Experiment(ctx context.Context, id string) (model.Experiment, error) {
	return Get[model.Experiment](ctx, c, experimentPath(id), nil)
}

// Experiments lists experiments, the last updated first.
func (c *Client) Experiments(ctx context.Context, filter model.ExperimentFilter) ([]model.ExperimentSummary, error) {
	return Get[[]model.ExperimentSummary](ctx, c, "/experiments", filter)
}

// ExperimentURL is the address of an experiment's page.
func (c *Client) ExperimentURL(id string) string { return c.base + experimentPath(id) }

func experimentPath(id string) string { return "/experiments/" + url.PathEscape(id) }

// Regression returns the shift behind a regression finding: its series, ends, metric and zone.
func (c *Client) Regression(ctx context.Context, finding string) (model.ShiftRecord, error) {
	return Get[model.ShiftRecord](ctx, c, "/findings/"+url.PathEscape(finding)+"/shift", nil)
}
