package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"github.com/telemd/telemd/internal/lib/digest"
	"github.com/telemd/telemd/internal/lib/wait"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
)

const (
	pollEvery = time.Second
	// A branch is analysed once its runs have stopped changing for a poll,
	// or after this long if they do not stop.
	longestWait = 10 * time.Second
	retryAfter  = 15 * time.Second
	// roundRuns bounds the branches that share one round's queries, and so the wait of a new build behind them.
	roundRuns = 2000
)

// progress is how far the analysis of a branch has come.
type progress struct {
	// The activity and idle are as last seen. A branch whose runs are all gone has only its key.
	model.BranchActivity
	idle bool
	// seen stands for its runs, triage and retirements, as they have been since seenAt.
	seen   string
	seenAt time.Time
	// begun is what its findings and newest verdicts rest on, and mark what all of its verdicts do.
	begun string
	mark  store.BranchMark
	// left names the builds that were due a verdict, and did not fit in the last round.
	left map[string]bool
	// due is when to analyse it even if it is still changing, and notBefore when a failure may be retried.
	due, notBefore time.Time
	// upToDate holds, for each series, a hash of what its findings rest on.
	upToDate map[string]string
}

// isNews is false while only older builds remain to be judged, or only the method has changed.
func (p *progress) isNews() bool { return p.seen != p.begun && p.seen != p.mark.Inputs }

// watcher follows the store rather than events, since runs end on any daemon
// and can be relabelled, excluded or deleted later.
type watcher struct {
	*Service
	// branches is nil until the stored marks have been read.
	branches map[model.BranchKey]*progress
	// method stands for the config and the version.
	method    string
	decided   store.DecisionStamp
	decisions map[model.BranchKey]string
}

// Watch keeps regression findings and the verdicts of builds up to date, until ctx ends.
func (s *Service) Watch(ctx context.Context) {
	w := &watcher{Service: s}
	for pause := time.Duration(0); wait.For(ctx, pause) == nil; {
		switch more, err := w.poll(ctx, s.opts.Now()); {
		case err != nil && ctx.Err() == nil:
			s.opts.Log.Warn("cannot analyse the history of builds", "error", err)
			pause = 5 * pollEvery
		case more:
			pause = 0
		default:
			pause = pollEvery
		}
	}
}

// poll does one round of the most urgent work, and reports whether more is ready.
func (w *watcher) poll(ctx context.Context, now time.Time) (more bool, err error) {
	catalog, err := w.opts.Store.Catalog(ctx)
	if err != nil {
		return false, err
	}
	if err := w.look(ctx, now, catalog); err != nil {
		return false, err
	}
	ready := w.ready(now)
	if len(ready) == 0 {
		return false, nil
	}
	round := nextRound(ready)
	if err = w.analyseGuarded(ctx, now, catalog, round); err != nil {
		// One odd branch must not hold up the others.
		err = nil
		for _, p := range round {
			if failure := w.analyseGuarded(ctx, now, catalog, []*progress{p}); failure != nil {
				err, p.notBefore = errors.Join(err, fmt.Errorf("%s %s: %w", p.Game, p.Branch, failure)), now.Add(retryAfter)
			}
		}
	}
	return len(w.ready(now)) > 0, err
}

// resume takes up where the last leader left off.
func (w *watcher) resume(ctx context.Context) error {
	settings, err := w.settings()
	if err != nil {
		return err
	}
	marks, err := w.opts.Store.BranchMarks(ctx)
	if err != nil {
		return err
	}
	w.method, w.branches = digest.Of(settings), map[model.BranchKey]*progress{}
	for _, mark := range marks {
		w.branches[mark.BranchKey] = &progress{mark: mark}
	}
	return nil
}

// settings is the config and the version that verdicts go by.
func (s *Service) settings() (string, error) {
	settings, err := json.Marshal([]any{s.opts.Config, s.opts.Rules, s.version})
	return string(settings), err
}

// look notes how each branch now stands.
func (w *watcher) look(ctx context.Context, now time.Time, catalog *store.Catalog) error {
	if w.branches == nil {
		if err := w.resume(ctx); err != nil {
			return err
		}
	}
	if w.decided != catalog.Decided() {
		decisions, err := w.opts.Store.BranchDecisions(ctx)
		if err != nil {
			return err
		}
		w.decided, w.decisions = catalog.Decided(), decisions
	}
	for key, p := range w.branches {
		p.BranchActivity = model.BranchActivity{BranchKey: key}
	}
	for _, b := range catalog.Branches {
		if b.NightlyRuns > 0 {
			p := cmp.Or(w.branches[b.BranchKey], new(progress))
			w.branches[b.BranchKey], p.BranchActivity = p, b
		}
	}
	idle := w.opts.Idling.Idle(catalog.Branches, now)
	for key, p := range w.branches {
		if !p.isNews() {
			p.due = now.Add(longestWait)
		}
		p.idle = idle[key]
		if inputs := digest.Of(strconv.FormatUint(p.NightlyHash, 16), w.decisions[key], strconv.FormatBool(p.idle)); inputs != p.seen {
			p.seen, p.seenAt = inputs, now
		}
	}
	return nil
}

// ready lists the branches that have work to do now: those with news first, and then by their newest run.
func (w *watcher) ready(now time.Time) (ready []*progress) {
	for _, p := range w.branches {
		done := p.seen == p.mark.Inputs && (p.idle || p.mark.Method == w.method)
		settled := p.seen == p.begun || now.Sub(p.seenAt).Abs() >= pollEvery || now.After(p.due)
		if !done && settled && !now.Before(p.notBefore) {
			ready = append(ready, p)
		}
	}
	rank := func(p *progress) int {
		if p.isNews() {
			return 0
		}
		return 1
	}
	slices.SortFunc(ready, func(a, b *progress) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), b.LastArrived.Compare(a.LastArrived),
			cmp.Compare(a.Game, b.Game), cmp.Compare(a.Branch, b.Branch))
	})
	return ready
}

// nextRound is the first branch, and as many that are as urgent as fit with it.
func nextRound(ready []*progress) []*progress {
	var runs uint64
	for i, p := range ready {
		if runs += p.NightlyRuns; i > 0 && (runs > roundRuns || p.isNews() != ready[0].isNews()) {
			return ready[:i]
		}
	}
	return ready
}

// analyseGuarded keeps one odd history from bringing down each leader in turn.
func (w *watcher) analyseGuarded(ctx context.Context, now time.Time, catalog *store.Catalog, round []*progress) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a bug in telemd: %v\n%s", cause, debug.Stack())
		}
	}()
	return w.analyse(ctx, now, catalog, round)
}
