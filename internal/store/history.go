package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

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
	return s.shifts(ctx, where{"game = " + quote(game)})
}

const shiftBranchSQL = "JSONExtractString(body, 'series', 'branch')"

// BranchShifts returns the records of some branches.
func (s *Store) BranchShifts(ctx context.Context, keys ...model.BranchKey) (map[model.BranchKey][]model.ShiftRecord, error) {
	byBranch := map[model.BranchKey][]model.ShiftRecord{}
	if len(keys) == 0 {
		return byBranch, nil
	}
	var w where
	w.ofBranches(shiftBranchSQL, keys)
	records, err := s.shifts(ctx, w)
	for _, r := range records {
		byBranch[r.Series.BranchKey()] = append(byBranch[r.Series.BranchKey()], r)
	}
	return byBranch, err
}

func (s *Store) shifts(ctx context.Context, w where) ([]model.ShiftRecord, error) {
	records, err := collect(ctx, s, func(rows driver.Rows) (record model.ShiftRecord, err error) {
		body, err := scanOne[string](rows)
		if err != nil {
			return record, err
		}
		err = json.Unmarshal([]byte(body), &record)
		return record, err
	}, "SELECT body FROM shift_rows FINAL WHERE "+w.String()+oneThread)
	slices.SortFunc(records, func(a, b model.ShiftRecord) int { return strings.Compare(a.Shift.Finding, b.Shift.Finding) })
	return records, err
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

// Builds lists stored verdicts, newest first, apart from those of some branches.
func (s *Store) Builds(ctx context.Context, f model.BuildFilter, except ...model.BranchKey) ([]BuildRecord, error) {
	var w where
	if len(except) > 0 {
		w = append(w, "(game, branch) NOT IN "+quoteBranches(except))
	}
	w.in("game", f.Game)
	w.in("branch", f.Branch)
	w.in("build", f.Build)
	w.compare("time", ">=", f.From)
	w.compare("time", "<=", f.To)
	if f.Narrows() {
		runs := runsWhere(model.RunFilter{Game: f.Game, Kind: []string{telemetry.KindNightly}, Traits: f.Traits})
		w = append(w, "(game, branch, build) IN (SELECT game, branch, build FROM run_records FINAL WHERE "+runs.String()+")")
	}
	return s.builds(ctx, w, page(f.Limit, f.Offset))
}

// BranchBuilds returns the newest stored verdicts of each of some branches, newest first.
func (s *Store) BranchBuilds(ctx context.Context, keys []model.BranchKey, each int) (map[model.BranchKey][]BuildRecord, error) {
	var w where
	w.ofBranches("branch", keys)
	records, err := s.builds(ctx, w, fmt.Sprintf("LIMIT %d BY game, branch", each))
	byBranch := map[model.BranchKey][]BuildRecord{}
	for _, r := range records {
		key := model.BranchKey{Game: r.Game, Branch: r.Branch}
		byBranch[key] = append(byBranch[key], r)
	}
	return byBranch, err
}

func (s *Store) builds(ctx context.Context, w where, limit string) ([]BuildRecord, error) {
	return collect(ctx, s, func(rows driver.Rows) (b BuildRecord, err error) {
		var runs, regressions uint32
		err = rows.Scan(&b.Game, &b.Branch, &b.Build.Build, &b.Commit, &b.Time, &runs, &b.Verdict, &b.Headline, &b.Deck, &regressions, &b.Evidence)
		b.Runs, b.Regressions = int(runs), int(regressions)
		return b, err
	}, "SELECT "+buildColumns+" FROM build_rows FINAL WHERE runs > 0 AND "+w.String()+" ORDER BY time DESC, "+laterName+" "+limit+oneThread)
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
