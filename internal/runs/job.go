package runs

import (
	"context"
	"encoding/json"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// job analyses one run from the store, away from the keeper's turn: either for
// good, or to give a live run rules that have seen all of it.
type job struct {
	run        *run
	record     store.RunRecord
	generation uint64
	// finalState is ended or lost, or empty if the run stays live.
	finalState string

	// rules starts as the run's own if they need no replay.
	rules    *rules.Evaluator
	findings []analysis.Finding
	summary  analysis.Summary
	// fromMS and toMS bound the run's timeline.
	fromMS, toMS float64
	err          error

	// held is what arrived meanwhile. Unlike the rest, the keeper's turn guards it.
	held       []*telemetry.Batch
	heldValues int
}

// maxHeldValues bounds what is held for a replay; past it, the replay is done again.
const maxHeldValues = 4 << 20

func (j *job) hold(b *telemetry.Batch) {
	if j.heldValues += len(b.FrameMS) * (len(b.Stats) + 1); j.finalState == "" && j.heldValues <= maxHeldValues {
		j.held = append(j.held, b)
	}
}

func (j *job) work(ctx context.Context, opts *Options) error {
	if j.rules == nil {
		j.rules = rules.New(j.record.Run.Run, opts.Rules)
		err := opts.Store.Replay(ctx, j.record, func(b *telemetry.Batch) {
			// Aliases may have been added since the run was stored.
			opts.Aliases.Apply(b)
			j.rules.Observe(b)
		})
		if err != nil {
			return err
		}
	}
	if j.finalState == "" {
		j.findings = j.rules.Changed()
		return j.checkEncodes()
	}
	j.findings, j.rules = j.rules.Finish(j.finalState == api.RunLost), nil

	frames, err := opts.Store.Frames(ctx, j.record, store.FrameQuery{})
	if err != nil {
		return err
	}
	j.fromMS, j.toMS = store.Extent(&frames.Timeline, j.record.Run.Sampled)
	if j.summary, err = frames.Summarize(ctx, opts.Rules); err != nil {
		return err
	}
	return j.checkEncodes()
}

// checkEncodes catches a result that the store would refuse for ever.
func (j *job) checkEncodes() error {
	head := j.summary
	head.Zones = nil
	for _, zone := range j.summary.Zones {
		zone.Stats = nil
		head.Zones = append(head.Zones, zone)
	}
	if _, err := json.Marshal([]any{j.findings, head}); err != nil {
		return &bugError{cause: err}
	}
	return nil
}
