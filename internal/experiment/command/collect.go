package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// collect returns the run that a command reported to the daemon, or else the one in its capture folder.
func (r *Runner) collect(ctx context.Context, captures captureFolder) (result Result, err error) {
	run := captures.run
	reported, err := r.reported(ctx, run.ID)
	if err != nil {
		return Result{}, err
	}
	left, err := os.ReadDir(captures.dir)
	switch {
	case reported:
		result, err = r.stored(ctx, run.ID)
	case err != nil || len(left) == 0:
		return Result{}, r.silence(ctx, run.ID)
	case r.opts.Daemon == nil:
		result, err = r.summarize(ctx, captures)
	default:
		if err := r.readCaptures(ctx, captures, r.opts.Daemon.Sink(ctx).Send); err != nil {
			return Result{}, err
		}
		result, err = r.stored(ctx, run.ID)
	}
	if whole, _ := result.Summary.Zone(""); err == nil && whole.FrameMS.Count == 0 {
		return Result{}, &Failure{Kind: Silent, Problem: "reported no frames of play", Advice: "loading, warm-up and skipped frames do not count"}
	}
	return result, err
}

func (r *Runner) reported(ctx context.Context, id string) (bool, error) {
	if r.opts.Daemon == nil {
		return false, nil
	}
	if err := r.opts.Daemon.Flush(ctx); err != nil {
		return false, err
	}
	runs, err := r.opts.Daemon.Runs(ctx, model.RunFilter{ID: []string{id}})
	return len(runs) > 0, err
}

// silence explains a command that ended well and gave nothing.
func (r *Runner) silence(ctx context.Context, id string) *Failure {
	failure := &Failure{
		Kind: Silent, Problem: "reported nothing",
		Advice: "it must send its frames to TELEMD_SERVER under the id in TELEMD_RUN_ID, or leave a capture in the folder TELEMD_CAPTURE_DIR, before it exits",
	}
	if r.opts.Daemon == nil {
		failure.Advice = "with no daemon, it must leave a capture in the folder TELEMD_CAPTURE_DIR; if it sends its frames, start `telemd serve` first, and do not give --local"
	} else if status, err := r.opts.Daemon.Status(ctx); err == nil {
		for _, refusal := range status.Refused {
			if strings.HasSuffix(refusal.Subject, "."+id) {
				failure.Advice = "the daemon refused what it sent: " + refusal.Reason
			}
		}
	}
	return failure
}

func (r *Runner) stored(ctx context.Context, id string) (Result, error) {
	const patience = 20 * time.Second
	soon, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := r.opts.Daemon.WaitFinal(soon, id)
	if errors.Is(err, context.DeadlineExceeded) {
		r.warnOnce("waiting for the daemon to end the run; a game that exits without sending its last batch makes every run wait")
		_, err = r.opts.Daemon.WaitFinal(ctx, id)
	}
	if err != nil {
		return Result{}, err
	}
	detail, err := r.opts.Daemon.Run(ctx, id)
	if missing := detail.Run.MissingFrames; missing > 0 {
		r.opts.Notify("run %s lacks %d of its frames", id, missing)
	}
	return Result{RunSummary: api.RunSummary{Run: detail.Run, Summary: detail.Summary}, Stored: true}, err
}

// summarize does for a capture what a daemon would.
func (r *Runner) summarize(ctx context.Context, captures captureFolder) (Result, error) {
	var recording analysis.Recording
	err := r.readCaptures(ctx, captures, func(b *telemetry.Batch) error {
		recording.Append(b)
		return nil
	})
	if err != nil {
		return Result{}, err
	}
	summary := recording.Summarize(analysis.SummaryOptions{
		Sampled: recording.Run.Sampled, TargetFPS: func(string) float64 { return recording.Run.TargetFPS },
	})
	whole, _ := summary.Zone("")
	record := model.Run{
		Run: recording.Run, State: model.RunEnded, Frames: uint64(len(recording.Frame)), DurationS: whole.Seconds, FrameMS: whole.FrameMS, Warnings: []string{},
	}
	if whole.TargetFPS > 0 {
		record.BudgetMS = 1000 / whole.TargetFPS
	}
	return Result{RunSummary: api.RunSummary{Run: record, Summary: summary}}, nil
}

func unreadable(format string, args ...any) *Failure {
	return &Failure{Kind: Silent, Problem: "left no capture that can be used: " + fmt.Sprintf(format, args...)}
}
