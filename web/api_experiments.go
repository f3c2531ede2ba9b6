package web

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"reflect"

	"github.com/gofiber/fiber/v2"

	"github.com/telemd/telemd/internal/model"
)

func (s *server) experimentRoutes() []route {
	return []route{
		get("/experiments", "List A/B tests, bisects and tunes, the last updated first; 1000 unless limit says otherwise",
			func(ctx context.Context, filter model.ExperimentFilter) ([]model.ExperimentSummary, error) {
				filter.Limit = cmp.Or(filter.Limit, defaultLimit)
				return s.Query.Experiments(ctx, filter)
			}),
		get("/experiments/:id", "An experiment, with its runs", byID(s.Query.Experiment)),
		{
			method: http.MethodPut, path: "/experiments/:id", summary: "Store an experiment as it now stands", role: roleAdmin,
			body: reflect.TypeFor[model.Experiment](), response: reflect.TypeFor[model.ExperimentSummary](),
			handler: answer(readExperiment, func(ctx context.Context, e model.Experiment) (model.ExperimentSummary, error) {
				return s.Experiments.Put(ctx, param(ctx, "id"), e)
			}),
		},
		change(http.MethodDelete, "/experiments/:id", "Delete an experiment's record, and leave its runs", byID(s.Experiments.Delete)),
		get("/findings/:id/shift", "The shift behind a regression: its series, ends, metric and zone", byID(s.Query.Regression)),
	}
}

// readExperiment passes over unknown keys, since the machine that plays may
// have a newer telemd, and allows for a bisect over many thousands of commits.
func readExperiment(c *fiber.Ctx, into any) error {
	const maxBytes = 16 << 20
	text, err := readBody(c, maxBytes, "search fewer revisions or settings at once")
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return model.Invalid("bad experiment (%v); %s/openapi.json describes it", err, apiPrefix)
	}
	return nil
}
