package history

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"time"

	"github.com/telemd/telemd/internal/lib/digest"
	"github.com/telemd/telemd/internal/lib/wait"
)

const (
	pollEvery = time.Second
	// A branch is analysed once its runs have stopped changing for a poll,
	// or after this long if they do not stop.
	longestWait = 10 * time.Second
	retryAfter  = 15 * time.Second
)

type branchKey struct{ game, branch string }

// progress is how far the analysis of a branch has come.
type progress struct {
	// seen and analysed stand for the state of its runs, triage and retirements.
	seen, analysed string
	// due is when to analyse it even if it is still changing, and notBefore when a failure may be retried.
	due, notBefore time.Time
	// upToDate holds, for each series, a hash of what its findings rest on.
	upToDate map[string]string
}

// watcher follows the store rather than events, since runs end on any daemon
// and can be relabelled, excluded or deleted later.
type watcher struct {
	*Service
	branches map[branchKey]*progress
}

// Watch keeps regression findings and the verdicts of builds up to date, until ctx ends.
func (s *Service) Watch(ctx context.Context) {
	w := watcher{s, map[branchKey]*progress{}}
	for pause := time.Duration(0); wait.For(ctx, pause) == nil; {
		pause = pollEvery
		if err := w.poll(ctx, time.Now()); err != nil && ctx.Err() == nil {
			s.opts.Log.Warn("cannot analyse the history of builds", "error", err)
			pause = 5 * pollEvery
		}
	}
}

func (w watcher) poll(ctx context.Context, now time.Time) error {
	branches, err := w.opts.Store.NightlyBranches(ctx)
	if err != nil || len(branches) == 0 {
		return err
	}
	expected, err := w.opts.Store.Expected(ctx)
	if err != nil {
		return err
	}
	retired, err := w.opts.Store.Retirements(ctx)
	if err != nil {
		return err
	}
	triage := digest.Of(append(slices.Sorted(maps.Keys(expected.IDs)), fmt.Sprint(retired))...)
	var failures error
	for _, branch := range branches {
		key, state := branchKey{branch.Game, branch.Branch}, fmt.Sprint(branch.Hash, triage)
		if w.branches[key] == nil {
			w.branches[key] = &progress{upToDate: map[string]string{}}
		}
		p := w.branches[key]
		if p.seen == p.analysed {
			p.due = now.Add(longestWait)
		}
		settled := state == p.seen || now.After(p.due)
		p.seen = state
		if state == p.analysed || !settled || now.Before(p.notBefore) {
			continue
		}
		if err := w.analyseGuarded(ctx, now, key, p); err != nil {
			failures, p.notBefore = errors.Join(failures, fmt.Errorf("%s %s: %w", key.game, key.branch, err)), now.Add(retryAfter)
			continue
		}
		p.analysed = state
	}
	return failures
}

// analyseGuarded keeps one odd history from bringing down each leader in turn.
func (w watcher) analyseGuarded(ctx context.Context, now time.Time, key branchKey, p *progress) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a bug in telemd: %v\n%s", cause, debug.Stack())
		}
	}()
	return w.analyse(ctx, now, key, p.upToDate)
}
