package madeup

import "github.com/telemd/telemd/analysis"

// WithLoads returns a run with these loads, as today's method would have measured them.
func WithLoads(run analysis.Summary, loads ...analysis.Load) analysis.Summary {
	run.Method, run.Loads = analysis.Summarize(&analysis.Timeline{}, analysis.SummaryOptions{}).Method, loads
	return run
}
