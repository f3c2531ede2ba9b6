package command

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/model"
)

// storeWithin bounds the wait for the daemon to take a record, which outlasts Ctrl-C.
const storeWithin = 10 * time.Second

// Report is Progress with the record's headline as the belief, and stores the
// record as running. It fills in what the runner knows: id, kind, times and machine.
func (r *Runner) Report(ctx context.Context, record model.Experiment, runsLeft int) {
	if r.Resuming() {
		return
	}
	r.Progress(record.Headline, runsLeft)
	record.State, record.SecondsLeft = model.ExperimentRunning, r.timeFor(runsLeft).Seconds()
	r.store(ctx, record)
}

// Conclude stores the record as done, and calls Finish. If cause is not nil it
// stores it as stopped instead, leaves it to be resumed, and returns cause.
func (r *Runner) Conclude(ctx context.Context, record model.Experiment, ranOut bool, cause error) error {
	if cause == nil {
		record.State = model.ExperimentDone
		r.store(ctx, record)
		return r.Finish(ranOut)
	}
	record.State, record.Verdict = model.ExperimentStopped, ""
	if record.Headline, _, _ = strings.Cut(cause.Error(), "\n"); ctx.Err() != nil {
		record.Headline = "interrupted"
	}
	if r.results > 0 {
		r.store(ctx, record)
		r.opts.Notify("the runs so far are saved; the same command resumes")
	}
	return cause
}

// PageURL is the address of the experiment's page, or empty if it is not stored.
func (r *Runner) PageURL() string {
	if !r.isStored {
		return ""
	}
	return r.opts.Daemon.ExperimentURL(r.ID())
}

// store only warns if it fails, since the answer does not need the page.
func (r *Runner) store(ctx context.Context, record model.Experiment) {
	if r.opts.Daemon == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeWithin)
	defer cancel()
	record.ID, record.Kind, record.Started = r.ID(), r.opts.Kind, r.Started()
	record.Machine, _ = os.Hostname()
	if record.Game == "" {
		record.Game = r.game
	}
	if err := r.opts.Daemon.PutExperiment(ctx, record); err != nil {
		r.warnOnce("cannot store the experiment: " + err.Error())
		return
	}
	r.isStored = true
	r.warnOnce("its page is " + r.PageURL())
}

// Progress tells the user what is now believed, and how long runsLeft more runs
// would take. It is silent while saved runs are being handed back.
func (r *Runner) Progress(belief string, runsLeft int) {
	if r.Resuming() {
		return
	}
	if left := r.timeFor(runsLeft); left > 0 {
		belief += "; about " + roughly(left) + " left"
	}
	r.opts.Notify("run %d: %s", r.played-r.unprepared, belief)
}

func (r *Runner) timeFor(runs int) time.Duration {
	return r.took / time.Duration(max(r.results, 1)) * time.Duration(runs)
}

func roughly(d time.Duration) string {
	switch {
	case d < 90*time.Second:
		return fmt.Sprintf("%.0f s", max(d.Seconds(), 1))
	case d < 90*time.Minute:
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.1f h", d.Hours())
}
