package runs

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
)

const (
	// Runs that are analysed together share their queries and inserts.
	finalsAtOnce, replaysAtOnce = 100, 8
	framesAtOnce                = 1 << 19
	// minPause is the pause after a failed job, and the least between replays of a live run.
	minPause = 5 * time.Second
)

// Analyse makes runs final, and replays live ones, until ctx is done. Run two,
// so that one long run does not hold up the rest.
func (m *Manager) Analyse(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.wake:
			for m.analyseSome(ctx) {
			}
		}
	}
}

// analyseSome does the jobs that are due first, and reports whether it found any.
func (m *Manager) analyseSome(ctx context.Context) bool {
	var jobs []*job
	err := m.withLock(ctx, func() error {
		jobs = m.nextJobs(m.opts.Now())
		return nil
	})
	if err != nil || len(jobs) == 0 {
		return false
	}
	m.wakeAnalysis()
	work(ctx, &m.opts, jobs)
	return m.withLock(ctx, func() error { return m.commit(ctx, m.opts.Now(), jobs) }) == nil
}

// nextJobs picks runs that are due to become final or, with none, to be replayed.
func (m *Manager) nextJobs(now time.Time) (jobs []*job) {
	var finals, replays []*run
	for _, r := range m.runs {
		switch {
		case !r.live() || r.job != nil || !m.owns(r) || now.Before(r.retryAt):
		case r.complete() || r.Settled || r.silence >= m.opts.Timeout:
			finals = append(finals, r)
		case r.wantsReplay && now.After(r.replayAt):
			replays = append(replays, r)
		}
	}
	for _, r := range firstFew(finals, finalsAtOnce) {
		r.job = &job{run: r, record: r.record, generation: r.generation, finalState: model.RunEnded}
		if r.LastEnd == nil {
			r.job.finalState = model.RunLost
		}
		if r.exact {
			r.job.rules, r.rules, r.exact, r.wantsReplay = r.rules, nil, false, true
		}
		jobs = append(jobs, r.job)
	}
	if len(jobs) > 0 {
		return jobs
	}
	for _, r := range firstFew(replays, replaysAtOnce) {
		// A run that stays disordered is replayed ever more rarely as it grows.
		r.replayAt = now.Add(max(minPause, now.Sub(r.record.Run.Arrived)/4))
		r.job, r.wantsReplay = &job{run: r, record: r.record}, false
		jobs = append(jobs, r.job)
	}
	return jobs
}

// firstFew takes the runs that ingest may be waiting for, then short runs before long ones,
// and otherwise those that lie together in the store.
func firstFew(runs []*run, most int) []*run {
	slices.SortFunc(runs, func(a, b *run) int {
		switch {
		case a.brief && !b.brief:
			return -1
		case b.brief && !a.brief:
			return 1
		}
		return cmp.Or(cmp.Compare(a.coverage.frames>>16, b.coverage.frames>>16), strings.Compare(a.id(), b.id()))
	})
	var frames uint64
	for i, r := range runs {
		frames += r.coverage.frames
		if i == most || i > 0 && frames > framesAtOnce {
			return runs[:i]
		}
	}
	return runs
}

const zonesWarning = "The run has too many zones, so only the first ones have figures of their own. Keep ids out of zone names."

const bugWarning = "Analysis failed on this run, so its figures and findings are incomplete. This is a bug in telemd; the daemon's log has the details."

// commit stores the results that still hold: summaries and findings first, and
// then the records that call them final.
func (m *Manager) commit(ctx context.Context, now time.Time, jobs []*job) error {
	summaries, findings := map[string]analysis.Summary{}, map[string][]model.Finding{}
	var finals []*job
	for _, j := range jobs {
		if !m.usable(now, j) {
			continue
		}
		r := j.run
		findings[r.id()] = place(j.findings, r.record.Run.Run, now)
		if j.finalState != "" {
			summaries[r.id()], finals = j.summary, append(finals, j)
			continue
		}
		r.rules, r.exact = j.rules, false
		_ = guarded(func() error {
			for _, b := range j.held {
				r.rules.Observe(b)
			}
			findings[r.id()] = append(findings[r.id()], place(r.rules.Changed(), r.record.Run.Run, now)...)
			return nil
		})
	}
	err := m.retry(ctx, func(ctx context.Context) error {
		for id := range findings {
			if !m.owns(m.runs[id]) {
				delete(summaries, id)
				delete(findings, id)
			}
		}
		if err := m.opts.Store.PutSummaries(ctx, summaries); err != nil {
			return err
		}
		return m.reconcile(ctx, now, findings)
	})
	if err != nil {
		return err
	}
	for _, j := range finals {
		r := j.run
		if j.summary.ZonesLeftOut {
			r.warn(zonesWarning)
		}
		whole, _ := j.summary.Zone("")
		r.record.Run.State, r.record.Run.FrameMS = j.finalState, whole.FrameMS
		r.record.Renames = j.record.Renames
		r.setSilentSince(time.Time{})
		r.FromMS, r.ToMS, r.Settled = j.fromMS, j.toMS, false
		r.rules, r.exact, r.wantsReplay, r.replayAt, r.unsaved = nil, false, true, time.Time{}, saveFirst
	}
	m.recount()
	if err := m.save(ctx, now, saveFirst); err != nil {
		return err
	}
	crowded := len(m.runs) > maxWaiting
	for _, j := range finals {
		// Tick would forget it in a few seconds, in which a backlog brings thousands.
		if crowded && j.run.brief && m.owns(j.run) {
			delete(m.runs, j.run.id())
		}
	}
	return nil
}

// usable ends a job, and reports whether its result is to be stored.
func (m *Manager) usable(now time.Time, j *job) bool {
	r := j.run
	r.job = nil
	var bug *bugError
	switch {
	case !m.owns(r):
		return false
	case errors.As(j.err, &bug):
		m.opts.Log.Error("analysis failed", "run", r.id(), "error", j.err)
		r.warn(bugWarning)
		j.findings, j.summary = nil, analysis.Summary{}
		return j.finalState != "" && j.generation == r.generation
	case j.err != nil:
		m.opts.Log.Warn("cannot read a run to analyse it; will try again", "run", r.id(), "error", j.err)
		r.retryAt, r.replayAt, r.wantsReplay = now.Add(minPause), time.Time{}, true
		return false
	case j.finalState != "":
		return j.generation == r.generation
	case j.heldValues > maxHeldValues:
		r.wantsReplay = true
		return false
	}
	return true
}
