package runs

import (
	"context"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// Summarized is a run's timeline with the summary of what is stored.
type Summarized struct {
	Timeline *analysis.Timeline
	Summary  analysis.Summary
}

// Summarize computes the summaries of runs, by id. It holds all of their
// timelines and one bundle of stats at a time. Many runs cost far less together than apart.
func Summarize(ctx context.Context, db *store.Store, cfg *rules.Config, records ...store.RunRecord) (map[string]*Summarized, error) {
	frames, err := db.FramesOf(ctx, records)
	if err != nil {
		return nil, err
	}
	results := make(map[string]*Summarized, len(records))
	for _, record := range records {
		run, timeline := record.Run.Run, &frames[record.Run.ID].Timeline
		results[run.ID] = &Summarized{Timeline: timeline, Summary: analysis.Summarize(timeline, SummaryOptions(run, cfg))}
	}
	err = db.EachStat(ctx, frames, func(run string, stat telemetry.Stat) {
		results[run].Summary.AddStat(results[run].Timeline, stat)
	})
	for _, result := range results {
		SortStats(result.Summary)
	}
	return results, err
}

// SortStats puts each zone's stats in order of name, which the store does not yield them in.
func SortStats(s analysis.Summary) {
	for _, zone := range s.Zones {
		slices.SortFunc(zone.Stats, func(a, b analysis.StatSummary) int { return strings.Compare(a.Name, b.Name) })
	}
}

// SummaryOptions say how a stored run is summed up.
func SummaryOptions(run telemetry.Run, cfg *rules.Config) analysis.SummaryOptions {
	return analysis.SummaryOptions{Sampled: run.Sampled, TargetFPS: func(zone string) float64 { return cfg.TargetFPS(run, zone) }}
}

// Extent is where a timeline starts and ends on its run's clock.
func Extent(t *analysis.Timeline, sampled bool) (fromMS, toMS float64) {
	last := len(t.TimeMS) - 1
	if last < 0 {
		return 0, 0
	}
	toMS = t.TimeMS[last]
	if !sampled {
		toMS += float64(t.FrameMS[last])
	}
	return t.TimeMS[0], max(toMS, t.TimeMS[0])
}
