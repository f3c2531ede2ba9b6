// Package inspect sums up one capture with no daemon, by the same metrics and
// rules that a daemon applies.
package inspect

import (
	"context"
	"fmt"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/telemetry"
)

// Result covers every valid frame of a file, other than those skipped. Its
// findings cover play alone, as an imported run's do.
type Result struct {
	Format    string                `json:"format"`
	Frames    int                   `json:"frames"`
	DurationS float64               `json:"duration_s"`
	FrameMS   analysis.Distribution `json:"frame_ms"`
	Stats     []string              `json:"stats"`
	Findings  []analysis.Finding    `json:"findings"`
	Warnings  []string              `json:"warnings"`

	Run       telemetry.Run         `json:"run"`
	Sampled   bool                  `json:"sampled"`
	Skipped   int                   `json:"skipped_frames"`
	TargetFPS float64               `json:"target_fps"`
	Metrics   analysis.FrameMetrics `json:"metrics"`
	// Bound says what bounds the frame, as in GPU-bound. It is empty if the capture cannot tell.
	Bound string `json:"bound"`
	// Costs gives the evidence for the bound, and splits its time.
	Costs analysis.Explanation `json:"costs"`
	// Deck is set for a client on a Deck.
	Deck *analysis.DeckVerdict `json:"deck,omitempty"`
	// Zones holds the whole file, named "", then each zone.
	Zones []analysis.ZoneSummary `json:"zones"`
}

// File analyses a capture.
func File(ctx context.Context, path string, opts capture.Options, config *rules.Config) (Result, error) {
	c, err := capture.Open(ctx, capture.Source{Files: []capture.File{{Path: path}}}, opts)
	if err != nil {
		return Result{}, err
	}
	// A trace's tables are freed once c is no longer used.
	run := c.Run
	var timeline analysis.Timeline
	stats := statSpool{mostHeld: heldValues}
	defer stats.close()
	evaluator := rules.New(run, config)
	report, err := c.Stream(ctx, func(b *telemetry.Batch) error {
		timeline.Append(b)
		evaluator.Observe(b)
		return stats.add(b)
	})
	if err != nil {
		return Result{}, err
	}
	if report.Skipped == report.Frames {
		return Result{}, fmt.Errorf("%s: it lasts %.1f s, so --skip leaves no frames", path, report.Seconds)
	}
	summaryOptions := analysis.SummaryOptions{Sampled: run.Sampled, TargetFPS: func(zone string) float64 { return config.TargetFPS(run, zone) }}
	r := Result{
		Format: report.Format, Frames: report.Frames - report.Skipped, DurationS: report.Seconds - timeline.TimeMS[report.Skipped]/1000,
		Stats: []string{}, Findings: append([]analysis.Finding{}, evaluator.Finish(false)...), Warnings: append([]string{}, report.Warnings...),
		Run: run, Sampled: run.Sampled, Skipped: report.Skipped,
	}
	if report.Skipped == 0 {
		r.DurationS = report.Seconds
	}
	if analysis.IsDeckClient(run) {
		r.Deck = new(analysis.Summarize(&timeline, summaryOptions).DeckVerdict())
	}
	for i, span := range timeline.Spans {
		if span.To > report.Skipped {
			timeline.Spans[i].Phase = telemetry.PhasePlay
		}
	}
	summary := analysis.Summarize(&timeline, summaryOptions)
	err = stats.each(func(stat telemetry.Stat) {
		r.Stats = append(r.Stats, stat.Name)
		summary.AddStat(&timeline, stat)
	})
	if err != nil {
		return Result{}, err
	}
	if r.Deck != nil {
		sensed := summary.DeckVerdict()
		r.Deck.Watts, r.Deck.BatteryHours, r.Deck.ChipWatts, r.Deck.Power = sensed.Watts, sensed.BatteryHours, sensed.ChipWatts, sensed.Power
	}
	r.Zones = summary.Zones
	whole := r.Zones[0]
	r.FrameMS, r.Metrics, r.TargetFPS = whole.FrameMS, whole.Metrics, whole.TargetFPS
	r.Costs = whole.Bound()
	r.Bound = analysis.BoundLabel(r.Costs.Bound)
	return r, nil
}
