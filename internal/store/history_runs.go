package store

import (
	"context"
	"slices"
	"time"

	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
)

// seriesColumns are the fields of a model.SeriesKey.
const seriesColumns = "game, branch, build_config, kind, role, source, device, scenario, config"

// HistoryFilter selects the newest builds of each of some series.
type HistoryFilter struct {
	Runs model.RunFilter
	// Series keeps to these, if it names any, and Idle leaves those branches out.
	Series []model.SeriesKey
	Idle   map[model.BranchKey]bool
	// Until leaves out later builds, if set.
	Until time.Time
	// Builds is how many builds of each series to give.
	Builds int
	// Included passes over excluded runs, so that a build with no others does not count.
	Included bool
}

// History lists runs that have a build and are no playtests, with only what places
// them: their series, state, start and update, and the commit and time of their build.
func (c *Catalog) History(ctx context.Context, f HistoryFilter) ([]model.Run, error) {
	keys, err := c.branchesFor(ctx, f)
	if err != nil {
		return nil, err
	}
	if err := c.Load(ctx, keys); err != nil {
		return nil, err
	}
	matches, err := c.store.matcher(ctx, f.Runs)
	if err != nil {
		return nil, err
	}
	var runs []model.Run
	for _, key := range keys {
		for series, nights := range c.loaded[key].series {
			if lists.Allows(f.Runs.Kind, series.Kind) && (len(f.Series) == 0 || slices.Contains(f.Series, series)) {
				runs = f.appendRuns(runs, series, nights, matches)
			}
		}
	}
	return runs, nil
}

// branchesFor names the branches that may hold what a filter selects.
func (c *Catalog) branchesFor(ctx context.Context, f HistoryFilter) ([]model.BranchKey, error) {
	keys := slices.DeleteFunc(c.matching(f.Runs.Game, f.Runs.Branch), func(key model.BranchKey) bool {
		isOf := func(series model.SeriesKey) bool { return series.BranchKey() == key }
		return f.Idle[key] || len(f.Series) > 0 && !slices.ContainsFunc(f.Series, isOf)
	})
	if len(f.Runs.Build) == 0 || len(c.missing(keys)) < 2 {
		return keys, nil
	}
	// Asking where a build is spares reading every other branch.
	holders, err := collect(ctx, c.store, scanFields(branchFields), "SELECT DISTINCT game, branch FROM run_records WHERE "+runsWhere(f.Runs).String()+oneThread)
	return slices.DeleteFunc(keys, func(key model.BranchKey) bool { return !slices.Contains(holders, key) }), err
}

func branchFields(key *model.BranchKey) []any { return []any{&key.Game, &key.Branch} }

// matcher tells the runs that meet what a filter asks besides a game, branch, kind and build.
func (s *Store) matcher(ctx context.Context, f model.RunFilter) (func(id string) bool, error) {
	rest := f
	rest.Game, rest.Branch, rest.Kind, rest.Build = nil, nil, nil, nil
	if len(runsWhere(rest)) == 0 {
		return func(string) bool { return true }, nil
	}
	ids, err := collect(ctx, s, scanOne[string], "SELECT run_id FROM run_records FINAL WHERE "+runsWhere(f).String()+oneThread)
	slices.Sort(ids)
	return func(id string) bool {
		_, found := slices.BinarySearch(ids, id)
		return found
	}, err
}

func (f HistoryFilter) appendRuns(runs []model.Run, series model.SeriesKey, nights []*night, matches func(id string) bool) []model.Run {
	var r model.Run
	r.Game, r.Branch, r.BuildConfig, r.Kind, r.Role = series.Game, series.Branch, series.BuildConfig, series.Kind, series.Role
	r.Source, r.Device, r.Scenario, r.Config = series.Source, series.Device, series.Scenario, series.Config
	for i, wanted := len(nights)-1, f.Builds; i >= 0 && wanted > 0; i-- {
		n, before := nights[i], len(runs)
		if !f.Until.IsZero() && n.Time.After(f.Until) || !lists.Allows(f.Runs.Build, n.Build) {
			continue
		}
		r.Build, r.Commit, r.BuildTime = n.Build, n.Commit, n.Time
		for _, run := range n.runs {
			if matches(run.id) && (!run.excluded || !f.Included) {
				r.ID, r.State, r.Excluded = run.id, run.state, run.excluded
				r.Started, r.Updated = time.UnixMilli(run.startedMS).UTC(), time.UnixMicro(run.updatedUS).UTC()
				runs = append(runs, r)
			}
		}
		if len(runs) > before {
			wanted--
		}
	}
	return runs
}
