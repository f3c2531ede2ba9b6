package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// branchBuilds is a branch's builds in order, with what places each of their runs. It never changes.
type branchBuilds struct {
	// hash is the sum of its runs' own.
	hash  uint64
	order model.BuildOrder
	// series has the nights of each, oldest first. Playtests have a say in the order, and are then left out.
	series map[model.SeriesKey][]*night
}

// night is one build's runs in one series.
type night struct {
	model.BuildRef
	runs []placedRun
}

type placedRun struct {
	id, state            string
	excluded             bool
	startedMS, updatedUS int64
}

// branchBytes bounds the branches that are kept in memory: about 200,000 runs.
const branchBytes = 32 << 20

// Load reads those of some branches that have changed since they were last read, in one query.
// Other methods do so as they need, so this only saves queries.
func (c *Catalog) Load(ctx context.Context, keys []model.BranchKey) error {
	if len(c.missing(keys)) == 0 {
		return nil
	}
	// The parts of a page ask at the same time, and need only one read between them.
	select {
	case c.store.loading <- struct{}{}:
		defer func() { <-c.store.loading }()
	case <-ctx.Done():
		return ctx.Err()
	}
	missing := c.missing(keys)
	if len(missing) == 0 {
		return nil
	}
	read := make(map[model.BranchKey]*branchReader, len(missing))
	for _, key := range missing {
		read[key] = &branchReader{nights: map[nightKey]*night{}}
	}
	if err := c.store.readPlaces(ctx, missing, read); err != nil {
		return err
	}
	for key, reader := range read {
		builds, bytes := reader.finish()
		c.loaded[key] = builds
		c.store.branches.Put(key, builds, bytes)
	}
	return nil
}

// missing takes what it can of some branches from memory, and returns the rest.
func (c *Catalog) missing(keys []model.BranchKey) (missing []model.BranchKey) {
	for _, key := range keys {
		if c.loaded[key] != nil {
			continue
		}
		if kept, found := c.store.branches.Get(key); found && kept.hash == c.runHashes[key] {
			c.loaded[key] = kept
		} else {
			missing = append(missing, key)
		}
	}
	return missing
}

type nightKey struct {
	series model.SeriesKey
	build  string
}

// branchReader gathers a branch's runs as they come.
type branchReader struct {
	hash   uint64
	dates  []model.RunDates
	nights map[nightKey]*night
}

func (s *Store) readPlaces(ctx context.Context, keys []model.BranchKey, into map[model.BranchKey]*branchReader) error {
	var (
		id, game, branch, buildConfig, kind, role, source, device, scenario, config, state, build, commit, machine proto.ColStr
		built, started, arrived, updated                                                                           proto.ColInt64
		excluded                                                                                                   proto.ColBool
		hash                                                                                                       proto.ColUInt64
	)
	builtOrNull := proto.NewColNullable[int64](&built)
	w := where{"build != ''"}
	w.ofBranches("branch", keys)
	text := sharedText{}
	return s.columns.read(ctx, `SELECT run_id, game::String, branch::String, build_config::String, kind::String, role::String, source::String,
			device::String, scenario::String, config::String, state::String, build, commit, machine,
			toUnixTimestamp64Milli(build_time), toUnixTimestamp64Milli(started), toUnixTimestamp64Milli(arrived), toUnixTimestamp64Micro(updated),
			excluded, `+runHashSQL+` FROM run_records FINAL WHERE `+w.String()+oneThread,
		proto.Results{
			{Data: &id}, {Data: &game}, {Data: &branch}, {Data: &buildConfig}, {Data: &kind}, {Data: &role}, {Data: &source},
			{Data: &device}, {Data: &scenario}, {Data: &config}, {Data: &state}, {Data: &build}, {Data: &commit}, {Data: &machine},
			{Data: builtOrNull}, {Data: &started}, {Data: &arrived}, {Data: &updated}, {Data: &excluded}, {Data: &hash},
		},
		func(row int) error {
			at := func(column *proto.ColStr) string { return text.of(column.RowBytes(row)) }
			key := nightKey{build: at(&build), series: model.SeriesKey{
				Game: at(&game), Branch: at(&branch), BuildConfig: at(&buildConfig), Kind: at(&kind), Role: at(&role),
				Source: at(&source), Device: at(&device), Scenario: at(&scenario), Config: at(&config),
			}}
			dates := model.RunDates{
				BuildKey: model.BuildKey{Game: key.series.Game, Branch: key.series.Branch, Build: key.build},
				ID:       id.Row(row), Source: key.series.Source, Device: key.series.Device, Machine: at(&machine),
				Started: time.UnixMilli(started[row]).UTC(), Arrived: time.UnixMilli(arrived[row]).UTC(),
			}
			if !builtOrNull.IsElemNull(row) {
				dates.BuildTime = time.UnixMilli(built[row]).UTC()
			}
			r := into[key.series.BranchKey()]
			r.hash, r.dates = r.hash+hash[row], append(r.dates, dates)
			if key.series.Kind != telemetry.KindPlaytest {
				r.add(key, at(&commit), placedRun{dates.ID, at(&state), excluded[row], started[row], updated[row]})
			}
			return nil
		})
}

func (r *branchReader) add(key nightKey, commit string, run placedRun) {
	n := r.nights[key]
	if n == nil {
		n = &night{BuildRef: model.BuildRef{Build: key.build}}
		r.nights[key] = n
	}
	n.Commit, n.runs = max(n.Commit, commit), append(n.runs, run)
}

// finish places the builds, and says about how much memory they take.
func (r *branchReader) finish() (b *branchBuilds, bytes int) {
	const perBranch, perBuild, perWrongDate, perNight, perRun = 2048, 160, 300, 128, 112
	b = &branchBuilds{hash: r.hash, order: model.OrderBuilds(r.dates), series: map[model.SeriesKey][]*night{}}
	bytes = perBranch + perBuild*len(b.order.Times) + perWrongDate*len(b.order.WrongDates)
	for key, n := range r.nights {
		n.Time = b.order.Times[model.BuildKey{Game: key.series.Game, Branch: key.series.Branch, Build: key.build}]
		slices.SortFunc(n.runs, func(a, b placedRun) int { return cmp.Compare(a.id, b.id) })
		b.series[key.series] = append(b.series[key.series], n)
		bytes += perNight + perRun*len(n.runs)
	}
	for _, nights := range b.series {
		slices.SortFunc(nights, func(a, b *night) int { return model.CompareBuilds(a.BuildRef, b.BuildRef) })
	}
	return b, bytes
}

// sharedText makes one string of a value that many rows repeat.
type sharedText map[string]string

func (t sharedText) of(value []byte) string {
	text, known := t[string(value)]
	if !known {
		text = string(value)
		t[text] = text
	}
	return text
}
