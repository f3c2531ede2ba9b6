package main

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

func printLoads(e *env, detail api.RunDetail) error {
	summary := detail.Summary
	if note := detail.LoadsNote(); note != "" {
		e.warn("%s", note)
	}
	if len(summary.Loads) == 0 {
		return nil
	}
	e.printf("\n")
	return plaintext.Table(e.stdout, []string{"LOAD INTO", "SECONDS", "AT", "FIRST FRAME", "FRAMES", "WORST MS"}, lists.Map(summary.Loads, func(load analysis.Load) []string {
		seconds := fmt.Sprintf("%.2f", load.Seconds)
		if load.Partial {
			seconds += " (partial)"
		}
		return []string{
			cmp.Or(load.Zone, "(no zone)"), seconds, fmt.Sprintf("%.1f s", load.StartMS/1000),
			strconv.FormatUint(load.FirstFrame, 10), strconv.Itoa(load.Frames), fmt.Sprintf("%.1f", load.WorstMS),
		}
	}))
}
