package main

import (
	"math"
	"slices"

	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/model"
)

type analyzeCmd struct {
	serverFlags
	jsonFlag
	runFilterFlags
	IDs []string `arg:"" optional:"" name:"run" help:"The runs to replay. With none and no selection, all that are final."`
}

func (c *analyzeCmd) Run(e *env, daemon *client.Client) error {
	filter := c.filter()
	filter.ID, filter.State, filter.Limit = append(filter.ID, c.IDs...), []string{model.RunEnded, model.RunLost}, math.MaxInt32
	runs, err := daemon.Runs(e.ctx, filter)
	if err != nil {
		return err
	}
	for _, id := range filter.ID {
		if !slices.ContainsFunc(runs, func(run model.Run) bool { return run.ID == id }) {
			if _, err := daemon.Run(e.ctx, id); err != nil {
				return err
			}
			e.warn("skipped run %s, which is still live or not in the selection", id)
		}
	}
	var ids []string
	for _, run := range runs {
		if !run.Expired {
			ids = append(ids, run.ID)
		}
	}
	if expired := len(runs) - len(ids); expired > 0 {
		e.warn("skipped %d runs whose frames have expired", expired)
	}
	// A run is live while it is analysed, so take a few at a time.
	var analysed []model.Run
	for some := range slices.Chunk(ids, 50) {
		for _, id := range some {
			if _, err := daemon.AnalyzeRun(e.ctx, id); err != nil {
				return err
			}
		}
		final, err := daemon.WaitFinal(e.ctx, some...)
		if err != nil {
			return err
		}
		analysed = append(analysed, final...)
		if len(ids) > len(some) {
			e.warn("analysed %d of %d runs", len(analysed), len(ids))
		}
	}
	return printRuns(e, c.jsonFlag, analysed)
}
