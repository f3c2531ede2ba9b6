package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/model"
)

// OrderBuilds places every build of some games, or of all, by its runs of any kind.
func (s *Store) OrderBuilds(ctx context.Context, games []string) (model.BuildOrder, error) {
	c, err := s.Catalog(ctx)
	if err != nil {
		return model.BuildOrder{}, err
	}
	return c.order(ctx, c.matching(games, nil))
}

// order joins those of some branches, since each is placed by its own runs alone.
func (c *Catalog) order(ctx context.Context, keys []model.BranchKey) (model.BuildOrder, error) {
	order := model.BuildOrder{Times: map[model.BuildKey]time.Time{}}
	if err := c.Load(ctx, keys); err != nil {
		return order, err
	}
	for _, key := range keys {
		maps.Copy(order.Times, c.loaded[key].order.Times)
		order.WrongDates = append(order.WrongDates, c.loaded[key].order.WrongDates...)
	}
	return order, nil
}

// ClockWarnings tells of the dates that were set aside in placing some builds of a branch.
func (c *Catalog) ClockWarnings(ctx context.Context, key model.BranchKey, builds []string) ([]string, error) {
	order, err := c.order(ctx, []model.BranchKey{key})
	wrong := slices.DeleteFunc(order.WrongDates, func(w model.WrongDate) bool { return !slices.Contains(builds, w.Run.Build) })
	// A device with a wrong clock has it in every run, so its latest speaks for it.
	var warnings []string
	told := map[[3]string]bool{}
	for _, w := range slices.Backward(wrong) {
		if clock := [3]string{w.Run.Device, w.Run.Machine, w.Field}; !told[clock] {
			warnings, told[clock] = append(warnings, w.Warning()), true
		}
	}
	const most = 5
	return warnings[:min(len(warnings), most)], err
}

// buildTimeSQL is an expression over run_records for the place of a run's build.
// A build that the order lacks lies at -1 ms, before all others.
func buildTimeSQL(order model.BuildOrder) string {
	keys, times := []string{"''"}, []string{"-1"}
	for key, at := range order.Times {
		keys = append(keys, quote(key.Game+"\x00"+key.Branch+"\x00"+key.Build))
		times = append(times, strconv.FormatInt(at.UnixMilli(), 10))
	}
	return fmt.Sprintf(`fromUnixTimestamp64Milli(transform(CAST(concat(game, '\0', branch, '\0', build), 'String'),
		[%s], CAST([%s], 'Array(Int64)'), toInt64(-1)), 'UTC')`, strings.Join(keys, ","), strings.Join(times, ","))
}

// GameBuild names a build on whichever branch.
type GameBuild struct{ Game, Build string }

// BuildOrder places those of the named builds that have runs, each on the branch that had it first.
func (s *Store) BuildOrder(ctx context.Context, builds []string) (map[GameBuild]time.Time, error) {
	times := map[GameBuild]time.Time{}
	if len(builds) == 0 {
		return times, nil
	}
	order, err := s.OrderBuilds(ctx, nil)
	for key, at := range order.Times {
		build := GameBuild{key.Game, key.Build}
		if first, known := times[build]; slices.Contains(builds, key.Build) && (!known || at.Before(first)) {
			times[build] = at
		}
	}
	return times, err
}

// newestBuilds names the builds of the runs that match, newest first.
func (s *Store) newestBuilds(ctx context.Context, f model.RunFilter) ([]string, error) {
	order, err := s.OrderBuilds(ctx, f.Game)
	if err != nil {
		return nil, err
	}
	return collect(ctx, s, scanOne[string], "SELECT build FROM run_records FINAL WHERE "+runsWhere(f).String()+
		" AND build != '' GROUP BY build ORDER BY min("+buildTimeSQL(order)+") DESC, "+laterName+" "+page(f.Limit, f.Offset))
}

// laterName breaks a tie in time as model.CompareBuilds does, newest first.
const laterName = "length(build) DESC, build DESC"
