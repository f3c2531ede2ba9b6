package importer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// placed is a capture with the run that it is to be.
type placed struct {
	*capture.Capture
	// ownGame is the game that the capture would have as a new run.
	ownGame string
	// stored is nil for a new run.
	stored *model.Run
	match  capture.Match
	notes  []string
}

// lookalike is a run that opens as a capture does.
type lookalike struct {
	telemetry.Run
	// stored is nil if the run was sent a moment ago, and is still in the queue.
	stored *model.Run
	ended  bool
}

type opener func(context.Context, capture.Source, capture.Options) (*capture.Capture, error)

// place opens a source, and finds the stored run that it is, or a free id.
func (i *Importer) place(ctx context.Context, source capture.Source, open opener) (*placed, error) {
	c, err := open(ctx, source, i.Options)
	if err != nil {
		return nil, err
	}
	if i.sent == nil {
		i.sent, i.followed = map[string]telemetry.Run{}, map[string]bool{}
	}
	namesGame := i.Options.Run.Game+source.Run.Game != ""
	// Watching makes a run of an Unreal log before the log's last line names its game.
	if id := c.ID(capture.UnknownGame); i.followed[id] && !namesGame {
		c.Run.ID, c.Run.Game = id, capture.UnknownGame
	}
	others, freeID, err := i.lookalikes(ctx, c)
	if err != nil {
		return nil, daemonError(err)
	}
	if slices.ContainsFunc(others, func(other lookalike) bool { return other.stored != nil && other.stored.State == model.RunLive }) {
		// A watcher may have sent rows that were written since the file was opened.
		if fresh, err := open(ctx, source, i.Options); err == nil {
			fresh.Run, c = c.Run, fresh
		}
	}

	p := &placed{Capture: c, ownGame: c.Run.Game}
	same, match, err := findSame(ctx, c, others)
	switch {
	case err != nil:
		return nil, err
	case match == capture.Differs && len(others) > 0 && i.Options.Run.ID != "":
		return nil, fmt.Errorf("%s: run %s holds other frames; give another --id, or none", source.Files[0].Path, c.Run.ID)
	case match == capture.Differs && freeID != c.Run.ID:
		p.notes = []string{"it opens like run " + c.Run.ID + " and then differs, so it is a run of its own"}
	case match == capture.Differs:
	case same.Game != c.Run.Game && namesGame && i.IfStored == "" && i.Options.Run.ID == "":
		p.notes = []string{fmt.Sprintf("it is also stored as run %s of the game %s; --if-stored %s moves such a run, and makes no second one",
			same.ID, same.Game, api.IfStoredRelabel)}
	default:
		p.Run.ID, p.Run.Game, p.stored, p.match = same.ID, same.Game, same.stored, match
		return p, nil
	}
	p.Run.ID = freeID
	return p, nil
}

// lookalikes lists the runs that a capture may have become, in any game, and the id that it would get as a new one.
func (i *Importer) lookalikes(ctx context.Context, c *capture.Capture) (found []lookalike, freeID string, err error) {
	if i.Options.Run.ID != "" {
		found, err = i.lookUp(ctx, []string{c.Run.ID})
		return found, c.Run.ID, err
	}
	games, err := i.Daemon.Values(ctx, api.ValuesRequest{Field: "first_game"})
	if err != nil {
		return nil, "", err
	}
	for _, run := range i.sent {
		games = append(games, run.Game)
	}
	games = slices.Compact(slices.Sorted(slices.Values(append(games, c.Run.Game))))
	for n, suffix := 1, ""; ; n, suffix = n+1, fmt.Sprint("-", n+1) {
		ids := make([]string, len(games))
		for g, game := range games {
			ids[g] = c.ID(game) + suffix
		}
		taken, err := i.lookUp(ctx, ids)
		if err != nil {
			return nil, "", err
		}
		if !slices.ContainsFunc(taken, func(other lookalike) bool { return other.ID == c.Run.ID+suffix }) {
			freeID = cmp.Or(freeID, c.Run.ID+suffix)
		}
		found = append(found, taken...)
		// The first may have been deleted, and the second kept.
		if len(taken) == 0 && n > 1 {
			return found, freeID, nil
		}
	}
}

func (i *Importer) lookUp(ctx context.Context, ids []string) (found []lookalike, err error) {
	stored, err := i.Daemon.Runs(ctx, ids)
	for _, id := range ids {
		var other lookalike
		if at := slices.IndexFunc(stored, func(run model.Run) bool { return run.ID == id }); at >= 0 {
			other = lookalike{Run: stored[at].Run, stored: &stored[at], ended: stored[at].State == model.RunEnded}
		}
		if sent, wasSent := i.sent[id]; wasSent {
			other.ID, other.Game, other.Labels, other.ended = id, cmp.Or(other.Game, sent.Game), sent.Labels, true
		}
		if other.ID != "" {
			found = append(found, other)
		}
	}
	return found, err
}

// findSame picks the run that has the capture's frames or, failing that, the one that it has grown from.
// One of the capture's own game comes before any other.
func findSame(ctx context.Context, c *capture.Capture, others []lookalike) (same lookalike, best capture.Match, err error) {
	for _, inOwnGame := range []bool{true, false} {
		for _, other := range others {
			if (other.Game == c.Run.Game) != inOwnGame {
				continue
			}
			match, err := c.Match(ctx, other.Run)
			if err != nil {
				return same, capture.Differs, err
			}
			// Under another name, a finished run was a trimmed copy, and keeps its figures.
			if match == capture.Extends && other.ended && fileOf(other.Run) != fileOf(c.Run) {
				continue
			}
			if match > best {
				same, best = other, match
			}
		}
		if best != capture.Differs {
			break
		}
	}
	return same, best, nil
}

// fileOf is the name of a run's file, packed or not.
func fileOf(run telemetry.Run) string {
	return strings.TrimSuffix(run.Labels["capture.file"], ".gz")
}
