package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/model"
)

// limitFlag bounds a list. With --json the default is far higher, since a
// script cannot read a note that the list was cut.
type limitFlag struct {
	Limit *int `placeholder:"N" help:"List at most this many; 0 lists all. The default is 50, or 10000 with --json."`
}

func (f limitFlag) limit(asJSON bool) (int, error) {
	switch {
	case f.Limit == nil && asJSON:
		return 10_000, nil
	case f.Limit == nil:
		return 50, nil
	case *f.Limit < 0:
		return 0, fmt.Errorf("--limit is %d; give 0 or more", *f.Limit)
	}
	return cmp.Or(*f.Limit, 1<<31-1), nil
}

// noteCut says so if a list filled a limit that the user did not ask for.
func (f limitFlag) noteCut(e *env, listed, limit int) {
	if f.Limit == nil && listed == limit {
		e.warn("these are the newest %d; --limit 0 lists all", limit)
	}
}

type runsCmd struct {
	serverFlags
	jsonFlag
	limitFlag
	runFilterFlags
	State []string `group:"Selection" enum:"live,ended,lost" help:"Only runs in this state: live, ended or lost."`
}

func (c *runsCmd) Run(e *env, daemon *client.Client) (err error) {
	filter := c.filter()
	filter.State = c.State
	if filter.Limit, err = c.limit(c.JSON); err != nil {
		return err
	}
	runs, err := daemon.Runs(e.ctx, filter)
	if err != nil {
		return err
	}
	defer c.noteCut(e, len(runs), filter.Limit)
	return printRuns(e, c.jsonFlag, runs)
}

// printRuns is how every command that lists runs prints them.
func printRuns(e *env, format jsonFlag, runs []model.Run) error {
	return format.print(e, append([]model.Run{}, runs...), func() error {
		if len(runs) == 0 {
			e.warn("no runs found; `telemd import FILE` or `telemd sim` sends one")
			return nil
		}
		header := []string{"RUN", "GAME", "BUILD", "DEVICE", "SCENARIO", "CONFIG", "STARTED", "STATE", "FRAMES", "MEAN", "P50", "P95", "P99", "MAX", "FINDINGS"}
		return printList(e, "", header, runs, func(run model.Run) []string {
			frames := strconv.FormatUint(run.Frames, 10)
			if run.MissingFrames > 0 {
				frames += fmt.Sprintf(" (%d missing)", run.MissingFrames)
			}
			cells := []string{run.ID, run.Game, run.Build, run.Device, run.Scenario, run.Config, localTime(run.Started), run.State, frames}
			return slices.Concat(cells, figureCells(run.FrameMS), []string{strconv.Itoa(run.Findings)})
		})
	})
}

// figureCells spells the mean, p50, p95, p99 and max.
func figureCells(d analysis.Distribution) []string {
	cells := make([]string, 0, 5)
	for _, figure := range []float64{d.Mean, d.P50, d.P95, d.P99, d.Max} {
		if d.Count == 0 {
			cells = append(cells, "-")
		} else {
			cells = append(cells, strconv.FormatFloat(figure, 'f', 2, 64))
		}
	}
	return cells
}

func orDash(text string) string { return cmp.Or(text, "-") }
