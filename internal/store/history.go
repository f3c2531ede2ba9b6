package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/telemd/telemd/internal/model"
)

// seriesColumns are the fields of a model.SeriesKey.
const seriesColumns = "game, branch, build_config, kind, role, source, device, scenario, config"

// HistoryFilter selects the newest builds of each of some series.
type HistoryFilter struct {
	Runs model.RunFilter
	// Until leaves out later builds, if set.
	Until time.Time
	// Builds is how many builds of each series to give.
	Builds int
}

// History lists runs that have a build, with only what places them: their
// series, state, start and update, and the commit and time of their build.
func (s *Store) History(ctx context.Context, f HistoryFilter) ([]model.Run, error) {
	order, err := s.OrderBuilds(ctx, f.Runs.Game)
	if err != nil {
		return nil, err
	}
	// A build whose first run has only just arrived has no place yet.
	placed := where{"toUnixTimestamp64Milli(time) != -1"}
	placed.compare("time", "<=", f.Until)
	return collect(ctx, s, scanFields(func(r *model.Run) []any {
		return []any{&r.Game, &r.Branch, &r.BuildConfig, &r.Kind, &r.Role, &r.Source, &r.Device, &r.Scenario, &r.Config,
			&r.Build, &r.Commit, &r.BuildTime, &r.ID, &r.State, &r.Excluded, &r.Started, &r.Updated}
	}), fmt.Sprintf(`SELECT %[1]s, build, last_commit, time, run.1, run.2, run.3, run.4, run.5 FROM (
		SELECT * FROM (
			SELECT %[1]s, build, max(commit) AS last_commit, groupArray((run_id, toString(state), excluded, started, updated)) AS members,
				any(%[5]s) AS time
			FROM run_records FINAL WHERE %[2]s AND build != '' GROUP BY %[1]s, build
		) WHERE %[3]s ORDER BY time DESC, %[6]s LIMIT %[4]d BY %[1]s
	) ARRAY JOIN members AS run`, seriesColumns, runsWhere(f.Runs), placed, f.Builds, buildTimeSQL(order), laterName))
}

// Branch is a game's branch, with a hash that changes when any of its nightly runs does.
type Branch struct {
	Game, Branch string
	Hash         uint64
}

// NightlyBranches lists the branches that have nightly runs or stored verdicts.
// The progress of a live run does not change the hash.
func (s *Store) NightlyBranches(ctx context.Context) ([]Branch, error) {
	return collect(ctx, s, scanFields(func(b *Branch) []any { return []any{&b.Game, &b.Branch, &b.Hash} }),
		`SELECT game, branch, sum(hash) FROM (
			SELECT game, branch, if(state = 'live', cityHash64(run_id), cityHash64(run_id, toUnixTimestamp64Micro(updated))) AS hash
			FROM run_records FINAL WHERE kind = 'nightly' AND build != ''
			UNION ALL SELECT game, branch, toUInt64(0) FROM build_rows FINAL WHERE runs > 0
		) GROUP BY game, branch ORDER BY game, branch`)
}

// PutShifts stores records, each replacing that of its finding.
func (s *Store) PutShifts(ctx context.Context, records []model.ShiftRecord) error {
	rows := make([][]any, len(records))
	for i, record := range records {
		body, err := json.Marshal(record)
		if err != nil {
			return fmt.Errorf("the shift of finding %s: %w", record.Shift.Finding, err)
		}
		rows[i] = []any{record.Series.Game, record.Shift.Finding, body}
	}
	return s.insert(ctx, "shift_rows", "game, finding_id, body", rows)
}

// Shifts returns a game's records.
func (s *Store) Shifts(ctx context.Context, game string) ([]model.ShiftRecord, error) {
	return collect(ctx, s, func(rows driver.Rows) (record model.ShiftRecord, err error) {
		body, err := scanOne[string](rows)
		if err != nil {
			return record, err
		}
		err = json.Unmarshal([]byte(body), &record)
		return record, err
	}, "SELECT body FROM shift_rows FINAL WHERE game = "+quote(game)+" ORDER BY finding_id")
}

// BuildRecord is a stored verdict.
type BuildRecord struct {
	model.Build
	// Evidence is a hash of what the verdict rests on.
	Evidence string
}

const buildColumns = "game, branch, build, commit, time, runs, verdict, headline, deck, regressions, evidence"

// PutBuilds stores verdicts, each replacing that of its build. One with no runs removes it.
func (s *Store) PutBuilds(ctx context.Context, records []BuildRecord) error {
	rows := make([][]any, len(records))
	for i, b := range records {
		rows[i] = []any{b.Game, b.Branch, b.Build.Build, b.Commit, b.Time, uint32(b.Runs), b.Verdict, b.Headline, b.Deck, uint32(b.Regressions), b.Evidence}
	}
	return s.insert(ctx, "build_rows", buildColumns, rows)
}

// Builds lists stored verdicts, newest first.
func (s *Store) Builds(ctx context.Context, f model.BuildFilter) ([]BuildRecord, error) {
	w := where{"runs > 0"}
	w.in("game", f.Game)
	w.in("branch", f.Branch)
	w.in("build", f.Build)
	w.compare("time", ">=", f.From)
	w.compare("time", "<=", f.To)
	return collect(ctx, s, func(rows driver.Rows) (b BuildRecord, err error) {
		var runs, regressions uint32
		err = rows.Scan(&b.Game, &b.Branch, &b.Build.Build, &b.Commit, &b.Time, &runs, &b.Verdict, &b.Headline, &b.Deck, &regressions, &b.Evidence)
		b.Runs, b.Regressions = int(runs), int(regressions)
		return b, err
	}, "SELECT "+buildColumns+" FROM build_rows FINAL WHERE "+w.String()+" ORDER BY time DESC, "+laterName+" "+page(f.Limit, f.Offset))
}

// standingRegressions returns the findings of the regressions that stand in some builds, wherever they began.
func (s *Store) standingRegressions(ctx context.Context, games, names []string) (findings []string, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	builds, err := s.Builds(ctx, model.BuildFilter{Game: games, Build: names})
	for _, b := range builds {
		shifts, err := s.Shifts(ctx, b.Game)
		if err != nil {
			return nil, err
		}
		for _, r := range shifts {
			if r.StandsIn(b.Build) {
				findings = append(findings, r.Shift.Finding)
			}
		}
	}
	return findings, err
}

// PutRetirements makes retirements, or undoes them.
func (s *Store) PutRetirements(ctx context.Context, retirements []model.Retirement, undo bool) error {
	rows := make([][]any, len(retirements))
	for i, r := range retirements {
		rows[i] = []any{r.Game, r.Series, r.Zone, r.Through, !undo}
	}
	return s.insert(ctx, "retirement_rows", "game, series_id, zone, through, retired", rows)
}

// Retirements lists those in force.
func (s *Store) Retirements(ctx context.Context) ([]model.Retirement, error) {
	return collect(ctx, s, scanFields(func(r *model.Retirement) []any { return []any{&r.Game, &r.Series, &r.Zone, &r.Through} }),
		"SELECT game, series_id, zone, through FROM retirement_rows FINAL WHERE retired ORDER BY game, series_id, zone")
}
