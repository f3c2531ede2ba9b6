package main

import (
	"fmt"
	"os"

	"github.com/telemd/telemd/analysis/changepoint"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/judge/buildcsv"
	"github.com/telemd/telemd/internal/model"
)

type changesCmd struct {
	jsonFlag
	File   string `arg:"" help:"A CSV of build,value rows, oldest first, or - for standard input."`
	Column string `placeholder:"NAME" help:"The column of values, if it is not named value."`
}

// seriesChange is a step at Build, or a drift from there to Until.
type seriesChange struct {
	Build  string  `json:"build"`
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	Kind   string  `json:"kind"`
	Until  string  `json:"until,omitempty"`
}

func (c *changesCmd) Run(e *env) error {
	in := e.stdin
	if c.File != "-" {
		file, err := os.Open(c.File)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		in = file
	}
	series, err := buildcsv.Read(in, c.Column)
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	for _, note := range series.Notes {
		e.warn("%s", note)
	}
	changes := []seriesChange{}
	for _, found := range changepoint.Detect(series.Values, changepoint.Options{}) {
		change := seriesChange{Build: series.Builds[found.Index], Before: found.Before, After: found.After, Kind: api.ShiftStep}
		if found.End > found.Index {
			change.Kind, change.Until = api.ShiftDrift, series.Builds[found.End]
		}
		changes = append(changes, change)
	}
	return c.print(e, map[string]any{"changes": changes}, func() error {
		none := fmt.Sprintf("No change in %d builds.", len(series.Builds))
		return printList(e, none, []string{"BUILD", "KIND", "CHANGE", "UNTIL"}, changes, func(c seriesChange) []string {
			return []string{c.Build, c.Kind, model.Figure{Before: c.Before, After: c.After}.Change(), c.Until}
		})
	})
}
