package runs

import (
	"context"
	"maps"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/runs/alias"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// Quota holds senders to the limits that span batches. The manager and the
// HTTP route share it, so that HTTP can refuse before it acknowledges. In a
// cluster each daemon counts for itself.
type Quota struct {
	Store                     *store.Store
	Aliases                   *alias.Map
	MaxLiveRuns, MaxStatNames int

	live atomic.Int64
	mu   sync.Mutex
	// statNames holds each game's names, aliased and in lower case.
	statNames map[string]map[string]struct{}
	// promises are by run id, and placesHeld counts those that hold a place.
	promises   map[string]*promise
	placesHeld int
}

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

// forget has a game's names counted anew, and a run looked up anew, after its frames have gone.
func (q *Quota) forget(run telemetry.Run) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.statNames, run.Game)
	q.withdraw(run.ID)
}

// AdmitStats counts a batch's stat names toward its game's, or says why it cannot.
func (q *Quota) AdmitStats(b *telemetry.Batch) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.admitStats(b)
}

func (q *Quota) admitStats(b *telemetry.Batch) error {
	names, added := q.statNames[b.Run.Game], map[string]struct{}{}
	for i := range b.Stats {
		name := strings.ToLower(q.Aliases.Name(b.Run.Game, b.Stats[i].Name))
		if _, known := names[name]; !known {
			added[name] = struct{}{}
		}
	}
	if len(added) > 0 && len(names)+len(added) > q.MaxStatNames {
		return api.Errorf(http.StatusUnprocessableEntity,
			"the game %s would have %d distinct stat names, over the limit of %d; keep ids out of stat names, or raise limits.stat_names",
			b.Run.Game, len(names)+len(added), q.MaxStatNames)
	}
	if names != nil {
		maps.Copy(names, added)
	}
	return nil
}

// LiveRuns is how many live runs this daemon owns.
func (q *Quota) LiveRuns() int { return int(q.live.Load()) }
