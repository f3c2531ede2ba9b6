package runs

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// maxDescription bounds a run's labels and settings, which add up over its batches.
const maxDescription = 16_384

// promise is what HTTP has accepted of a run. The run's owner checks each batch against the
// same one, so that nothing that reaches it first can take the room of what was accepted.
type promise struct {
	game        string
	description map[descriptionEntry]struct{}
	// made is when the first batch was accepted, and renewed when the latest was.
	made, renewed time.Time
	// holdsPlace counts the run as live, until its owner does or all of it is queued.
	holdsPlace bool
	// stored means that the run has been seen in the store.
	stored bool
	// next is the first frame that has not been accepted.
	next uint64
}

type descriptionEntry struct {
	name      string
	isSetting bool
}

// Promise says why a batch's owner would refuse it, or sees to it that the owner will not.
// While the store is down it goes by what it knows, since the queue is there to bridge an outage.
func (q *Quota) Promise(ctx context.Context, b *telemetry.Batch, now time.Time) error {
	id := b.Run.ID
	q.mu.Lock()
	p := q.promises[id]
	known := p != nil && p.game == b.Run.Game && b.FirstFrame > 0
	q.mu.Unlock()
	var stored *model.Run
	absent := false
	if !known {
		const timeout = 2 * time.Second
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		if records, err := q.Store.RunRecords(ctx, []string{id}); err == nil && q.LoadGame(ctx, b.Run.Game) == nil {
			if absent = len(records) == 0; !absent {
				stored = &records[0].Run
			}
		}
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	if p = q.promises[id]; p != nil && p.stored && absent {
		// Another daemon has deleted it.
		q.withdraw(id)
	}
	p, err := q.admit(b.Run, stored, q.LiveRuns()+q.placesHeld)
	if err == nil {
		err = q.admitStats(b)
	}
	if err != nil {
		return err
	}
	if q.promises[id] == nil {
		if q.promises == nil {
			q.promises = map[string]*promise{}
		}
		q.promises[id], p.made = p, now
		q.holdPlace(p, stored == nil)
	}
	p.game, p.renewed, p.stored = b.Run.Game, now, p.stored || stored != nil
	if b.FirstFrame <= p.next {
		p.next = max(p.next, b.EndFrame())
		q.holdPlace(p, p.holdsPlace && !b.Last)
	}
	return nil
}

// admitRun is the owner's side of Promise. Of a new run, stored is nil.
func (q *Quota) admitRun(said telemetry.Run, stored *model.Run) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	p, err := q.admit(said, stored, q.LiveRuns())
	if err == nil {
		q.holdPlace(p, false)
	}
	return err
}

// admit is the one check of what a batch says about its run. It returns the run's promise, or a new one that is not yet kept.
func (q *Quota) admit(said telemetry.Run, stored *model.Run, live int) (*promise, error) {
	p := q.promises[said.ID]
	var err error
	switch {
	case stored != nil:
		err = checkRun(*stored, said)
	case p != nil:
		err = checkRun(model.Run{Run: telemetry.Run{ID: said.ID, Game: p.game}}, said)
	case live >= q.MaxLiveRuns:
		err = api.Errorf(http.StatusTooManyRequests, "%d runs are live, which is the limit; keep one id for a whole run, or raise limits.live_runs", live)
	}
	if err != nil {
		return nil, err
	}
	if p == nil {
		p = &promise{game: said.Game}
	}
	if stored != nil {
		p.describe(p.unknown(stored.Run))
	}
	added := p.unknown(said)
	if entries := len(p.description) + len(added); len(added) > 0 && entries > maxDescription {
		return nil, api.Errorf(http.StatusUnprocessableEntity,
			"the run would have %d labels and settings, over the limit of %d; send changing values as stats or events", entries, maxDescription)
	}
	p.describe(added)
	return p, nil
}

// checkRun says why a stored run cannot take a batch that names it.
func checkRun(stored model.Run, said telemetry.Run) error {
	var reason string
	switch {
	// A run that was moved to another game may still be playing.
	case stored.Game != said.Game && stored.Labels[model.LabelFirstGame] != said.Game:
		reason = fmt.Sprintf("run %s belongs to the game %s, not %s; run ids are unique across games, so choose another", stored.ID, stored.Game, said.Game)
	case stored.Expired:
		reason = fmt.Sprintf("the frames of run %s have expired, and only its summary is kept; to store them again, first use `telemd run delete %[1]s`", stored.ID)
	default:
		return nil
	}
	return api.Errorf(http.StatusConflict, "%s", reason)
}

func (p *promise) unknown(run telemetry.Run) (entries []descriptionEntry) {
	note := func(named map[string]string, isSetting bool) {
		for name := range named {
			if _, known := p.description[descriptionEntry{name, isSetting}]; !known {
				entries = append(entries, descriptionEntry{name, isSetting})
			}
		}
	}
	note(run.Labels, false)
	note(run.Settings, true)
	return entries
}

func (p *promise) describe(entries []descriptionEntry) {
	for _, entry := range entries {
		if p.description == nil {
			p.description = make(map[descriptionEntry]struct{}, len(entries))
		}
		p.description[entry] = struct{}{}
	}
}

func (q *Quota) holdPlace(p *promise, holds bool) {
	if holds && !p.holdsPlace {
		q.placesHeld++
	} else if !holds && p.holdsPlace {
		q.placesHeld--
	}
	p.holdsPlace = holds
}

func (q *Quota) withdraw(id string) {
	if p := q.promises[id]; p != nil {
		q.holdPlace(p, false)
		delete(q.promises, id)
	}
}

// Kept lets go of the promises that are needed no more, given that all that was queued before a time is stored.
func (q *Quota) Kept(storedUpTo time.Time) {
	// The margin covers a publish under way, and spares a playing run a read of the store for each batch.
	before := storedUpTo.Add(-time.Minute)
	q.mu.Lock()
	defer q.mu.Unlock()
	maps.DeleteFunc(q.promises, func(_ string, p *promise) bool {
		// By then the run counts as live with its owner, even if that is another daemon.
		q.holdPlace(p, p.holdsPlace && !p.made.Before(before))
		return p.renewed.Before(before)
	})
}
