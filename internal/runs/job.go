package runs

import (
	"context"
	"encoding/json"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// job analyses one run from the store, away from the manager's lock: either for
// good, or to give a live run rules that have seen all of it.
type job struct {
	run        *run
	record     store.RunRecord
	generation uint64
	// finalState is ended or lost, or empty if the run stays live.
	finalState string

	// rules starts as the run's own if they need no replay.
	rules    *observer
	findings []analysis.Finding
	summary  analysis.Summary
	// fromMS and toMS bound the run's timeline.
	fromMS, toMS float64
	err          error

	// held is what arrived meanwhile. Unlike the rest, the manager's lock guards it.
	held       []*telemetry.Batch
	heldValues int
}

// maxHeldValues bounds what is held for a replay; past it, the replay is done again.
const maxHeldValues = 4 << 20

// scopeValues is how many values take the room of one scope.
const scopeValues = 16

func (j *job) hold(b *telemetry.Batch) {
	j.heldValues += len(b.FrameMS)*(len(b.Stats)+1) + len(b.Scopes)*scopeValues
	if j.finalState == "" && j.heldValues <= maxHeldValues {
		j.held = append(j.held, b)
	}
}

// work does the jobs, and leaves in each its result or its error.
func work(ctx context.Context, opts *Options, jobs []*job) {
	var finals []*job
	for _, j := range jobs {
		// The aliases may have changed since the run was stored.
		j.record.Renames = opts.Aliases.Renames(j.record.Run.Game, j.record.Stats)
		j.err = guarded(func() error { return j.find(ctx, opts) })
		if j.err == nil && j.finalState != "" {
			finals = append(finals, j)
		}
	}
	if len(finals) > 1 && guarded(func() error { return summarize(ctx, opts, finals...) }) == nil {
		return
	}
	// One at a time, a failure is that run's alone.
	for _, j := range finals {
		j.err = guarded(func() error { return summarize(ctx, opts, j) })
	}
}

func (j *job) find(ctx context.Context, opts *Options) error {
	if j.rules == nil {
		j.rules = newObserver(j.record.Run.Run, opts.Rules)
		if err := opts.Store.Replay(ctx, j.record, j.rules.Observe); err != nil {
			return err
		}
	}
	if j.finalState == "" {
		j.findings = j.rules.Changed()
	} else {
		j.findings, j.rules = j.rules.Finish(j.finalState == model.RunLost), nil
	}
	return checkEncodes(j.findings)
}

func summarize(ctx context.Context, opts *Options, jobs ...*job) error {
	records := make([]store.RunRecord, len(jobs))
	for i, j := range jobs {
		records[i] = j.record
	}
	results, err := Summarize(ctx, opts.Store, opts.Rules, records...)
	if err != nil {
		return err
	}
	for _, j := range jobs {
		result := results[j.record.Run.ID]
		j.summary = result.Summary
		j.fromMS, j.toMS = Extent(result.Timeline, j.record.Run.Sampled)
		for _, zone := range j.summary.Zones {
			zone.Stats = nil
			if err := checkEncodes(zone); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkEncodes catches a result that the store would refuse for ever.
func checkEncodes(result any) error {
	if _, err := json.Marshal(result); err != nil {
		return &bugError{cause: err}
	}
	return nil
}
