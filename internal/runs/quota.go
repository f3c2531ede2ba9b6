package runs

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// Quota holds senders to the limits that span batches. The manager and the
// HTTP route share it, so that HTTP can refuse before it acknowledges. In a
// cluster each daemon counts for itself.
type Quota struct {
	Store                     *store.Store
	MaxLiveRuns, MaxStatNames int

	live atomic.Int64
	mu   sync.Mutex
	// statNames holds each game's names in lower case.
	statNames map[string]map[string]struct{}
	// promised holds, by id, the new runs that HTTP has lately let in.
	promised map[string]promise
}

type promise struct {
	game  string
	until time.Time
	// kept means that the run counts as live by now.
	kept bool
}

// promiseLife is ample for a run's record to be stored, by whichever daemon owns it.
const promiseLife = time.Minute

// maxGamesKnown bounds the cache against a sender that makes up game names.
const maxGamesKnown = 10_000

// LoadGame reads a game's stat names, unless they are known.
func (q *Quota) LoadGame(ctx context.Context, game string) error {
	q.mu.Lock()
	_, known := q.statNames[game]
	q.mu.Unlock()
	if known {
		return nil
	}
	stored, err := q.Store.StatNames(ctx, game)
	if err != nil {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.statNames == nil || len(q.statNames) >= maxGamesKnown {
		q.statNames = map[string]map[string]struct{}{}
	}
	if q.statNames[game] == nil {
		q.statNames[game] = make(map[string]struct{}, len(stored))
	}
	for _, name := range stored {
		q.statNames[game][name] = struct{}{}
	}
	return nil
}

// forgetGame has a game's names counted anew, and its ids freed, after runs have gone.
func (q *Quota) forgetGame(game string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.statNames, game)
	maps.DeleteFunc(q.promised, func(_ string, p promise) bool { return p.kept && p.game == game })
}

// AdmitStats counts a batch's stat names toward its game's, or says why it cannot.
func (q *Quota) AdmitStats(b *telemetry.Batch) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	names := q.statNames[b.Run.Game]
	var added []string
	for i := range b.Stats {
		name := strings.ToLower(b.Stats[i].Name)
		if _, known := names[name]; !known {
			added = append(added, name)
		}
	}
	if len(added) > 0 && len(names)+len(added) > q.MaxStatNames {
		return fmt.Errorf("the game %s would have %d distinct stat names, over the limit of %d; keep ids out of stat names, or raise limits.stat_names",
			b.Run.Game, len(names)+len(added), q.MaxStatNames)
	}
	if names != nil {
		for _, name := range added {
			names[name] = struct{}{}
		}
	}
	return nil
}

// PromiseRun keeps a place for a run that is not yet stored, or says why it
// cannot. It returns the game that the id was first promised to.
func (q *Quota) PromiseRun(run telemetry.Run, now time.Time) (game string, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	maps.DeleteFunc(q.promised, func(_ string, p promise) bool { return now.After(p.until) })
	if earlier, made := q.promised[run.ID]; made {
		return earlier.game, nil
	}
	live := q.LiveRuns()
	for _, p := range q.promised {
		if !p.kept {
			live++
		}
	}
	if err := q.roomFor(live); err != nil {
		return "", err
	}
	if q.promised == nil {
		q.promised = map[string]promise{}
	}
	q.promised[run.ID] = promise{game: run.Game, until: now.Add(promiseLife)}
	return run.Game, nil
}

// admitRun says why a new run cannot begin just now.
func (q *Quota) admitRun(id string) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if _, made := q.promised[id]; made {
		return nil
	}
	return q.roomFor(q.LiveRuns())
}

// began counts a run as live, in place of its promise.
func (q *Quota) began(id string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if p, made := q.promised[id]; made {
		p.kept = true
		q.promised[id] = p
	}
	q.live.Add(1)
}

func (q *Quota) roomFor(live int) error {
	if live >= q.MaxLiveRuns {
		return fmt.Errorf("%d runs are live, which is the limit; keep one id for a whole run, or raise limits.live_runs", live)
	}
	return nil
}

// LiveRuns is how many live runs this daemon owns.
func (q *Quota) LiveRuns() int { return int(q.live.Load()) }
