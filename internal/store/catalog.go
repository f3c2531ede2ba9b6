package store

import (
	"context"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
)

// Catalog is the branches, and what people have decided of them, for one request or one
// round of analysis. While the tables stay as they were, it costs one small query. It is not
// safe for concurrent use, and what it returns is shared and must not be changed.
type Catalog struct {
	*listing
	store  *Store
	loaded map[model.BranchKey]*branchBuilds
}

// listing is what catalogs share.
type listing struct {
	stamp stamp
	// Branches are in order of game and name.
	Branches []model.BranchActivity
	// runHashes change when any run of a branch does.
	runHashes map[model.BranchKey]uint64
	Retired   []model.Retirement
	Expected  model.Expectations
}

// stamp changes when a table does, whichever daemon wrote to it. A merge may change it too.
type stamp struct {
	runs      uint64
	decisions DecisionStamp
}

// DecisionStamp changes with each triage and retirement.
type DecisionStamp struct{ triage, retirements uint64 }

// oneThread spares a small query the threads and planning that are half of its cost.
const oneThread = " SETTINGS max_threads = 1, optimize_use_projections = 0"

// Catalog returns the branches as they now stand.
func (s *Store) Catalog(ctx context.Context) (*Catalog, error) {
	now, err := s.readStamp(ctx)
	if err != nil {
		return nil, err
	}
	l := s.listing.Load()
	if l == nil || l.stamp != now {
		if l, err = s.readListing(ctx, now, l); err != nil {
			return nil, err
		}
		// What changed during the read might be undone, and leave the old stamp on it.
		if after, err := s.readStamp(ctx); err == nil && after == now {
			s.listing.Store(l)
		}
	}
	return &Catalog{l, s, map[model.BranchKey]*branchBuilds{}}, nil
}

// Decided stands for Retired and Expected.
func (c *Catalog) Decided() DecisionStamp { return c.stamp.decisions }

func (s *Store) readStamp(ctx context.Context) (now stamp, err error) {
	parts := []*uint64{&now.runs, &now.decisions.triage, &now.decisions.retirements}
	_, err = collect(ctx, s, func(rows driver.Rows) (part uint8, err error) {
		var hash uint64
		err = rows.Scan(&part, &hash)
		*parts[part] = hash
		return part, err
	}, `SELECT 0, sum(cityHash64(updated, version)) FROM run_records
		UNION ALL SELECT 1, count() FROM triage_rows
		UNION ALL SELECT 2, sum(cityHash64(series_id, zone, through, retired)) FROM retirement_rows FINAL`+oneThread)
	return now, err
}

// runHashSQL tells one version of a run's record from any other.
const runHashSQL = "cityHash64(run_id, updated, version)"

// readListing reads those parts of an old listing, if there is one, that have changed.
func (s *Store) readListing(ctx context.Context, now stamp, old *listing) (l *listing, err error) {
	l = new(listing)
	if old != nil {
		*l = *old
	}
	if old == nil || l.stamp.decisions != now.decisions {
		if l.Retired, err = s.Retirements(ctx); err != nil {
			return nil, err
		}
		if l.Expected, err = s.Expected(ctx); err != nil {
			return nil, err
		}
	}
	if old == nil || l.stamp.runs != now.runs {
		err = s.readBranches(ctx, l)
	}
	l.stamp = now
	return l, err
}

func (s *Store) readBranches(ctx context.Context, l *listing) error {
	type row struct {
		model.BranchActivity
		hash uint64
	}
	// A run of any kind can move its build in the order. Counting each date once keeps a playtest's many runs from all being news.
	rows, err := collect(ctx, s, scanFields(func(r *row) []any {
		return []any{&r.Game, &r.Branch, &r.Runs, &r.NightlyRuns, &r.LastArrived, &r.NightlyHash, &r.hash}
	}), `WITH kind = 'nightly' AND build != '' AS nightly
		SELECT game, branch, count(), countIf(nightly), max(last_arrived),
			sumIf(if(state = 'live', cityHash64(run_id), cityHash64(run_id, updated)), nightly)
				+ sumDistinctIf(cityHash64(build, toInt64(ifNull(build_time, toStartOfHour(started)))), build != ''),
			sumIf(`+runHashSQL+`, build != '')
		FROM run_records FINAL GROUP BY game, branch ORDER BY game, branch`+oneThread)
	l.Branches, l.runHashes = make([]model.BranchActivity, len(rows)), make(map[model.BranchKey]uint64, len(rows))
	for i, r := range rows {
		l.Branches[i], l.runHashes[r.BranchKey] = r.BranchActivity, r.hash
	}
	return err
}

// matching names the branches of some games and names. An empty list matches all.
func (c *Catalog) matching(games, names []string) (keys []model.BranchKey) {
	for _, b := range c.Branches {
		if lists.Allows(games, b.Game) && lists.Allows(names, b.Branch) {
			keys = append(keys, b.BranchKey)
		}
	}
	return keys
}

// ofBranches matches at least one branch, given the expression for a row's.
func (w *where) ofBranches(branch string, keys []model.BranchKey) {
	if len(keys) == 1 {
		// The engine takes longer to build a set than to answer for one branch.
		*w = append(*w, "game = "+quote(keys[0].Game), branch+" = "+quote(keys[0].Branch))
		return
	}
	// A condition on the game alone can use an index.
	w.in("game", slices.Compact(lists.Map(keys, func(key model.BranchKey) string { return key.Game })))
	*w = append(*w, "(game, "+branch+") IN "+quoteBranches(keys))
}

func quoteBranches(keys []model.BranchKey) string {
	return "[" + strings.Join(lists.Map(keys, func(key model.BranchKey) string { return quoteList([]string{key.Game, key.Branch}) }), ",") + "]"
}
