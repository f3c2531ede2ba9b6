package store

import (
	"context"
	"fmt"
	"time"

	"github.com/telemd/telemd/internal/lib/digest"
	"github.com/telemd/telemd/internal/model"
)

// BranchMark says what a branch's findings and verdicts were drawn from.
type BranchMark struct {
	model.BranchKey
	// Inputs is empty while work remains.
	Inputs, Method string
}

func markFields(m *BranchMark) []any { return []any{&m.Game, &m.Branch, &m.Inputs, &m.Method} }

// PutBranchMarks stores marks, each replacing that of its branch.
func (s *Store) PutBranchMarks(ctx context.Context, marks []BranchMark) error {
	return s.insert(ctx, "branch_rows", "game, branch, inputs, method", rowsOf(markFields, marks...))
}

// BranchMarks lists the marks, and an empty one for each branch that has verdicts and no mark.
func (s *Store) BranchMarks(ctx context.Context) ([]BranchMark, error) {
	return collect(ctx, s, scanFields(markFields), `SELECT game, branch, max(inputs), max(method) FROM (
			SELECT game, branch, inputs, method FROM branch_rows FINAL
			UNION ALL SELECT DISTINCT game, branch, '', '' FROM build_rows FINAL WHERE runs > 0
		) GROUP BY game, branch ORDER BY game, branch`)
}

// BranchDecisions gives a hash for each branch that a retirement, or a mark of expected, has ever
// borne on. It changes when one is made or undone, and not for those of other branches.
func (s *Store) BranchDecisions(ctx context.Context) (map[model.BranchKey]string, error) {
	type retirement struct {
		series, zone string
		through      time.Time
		retired      bool
	}
	retirements, err := collect(ctx, s, scanFields(func(r *retirement) []any { return []any{&r.series, &r.zone, &r.through, &r.retired} }),
		"SELECT series_id, zone, through, retired FROM retirement_rows FINAL ORDER BY series_id, zone")
	if err != nil {
		return nil, err
	}
	branchOf, err := s.retiredBranches(ctx)
	if err != nil {
		return nil, err
	}
	hashes := map[model.BranchKey]string{}
	for _, r := range retirements {
		if key, known := branchOf[r.series]; known {
			hashes[key] = digest.Of(hashes[key], r.series, r.zone, fmt.Sprint(r.through.UnixMilli(), r.retired))
		}
	}
	type triaged struct {
		model.BranchKey
		last time.Time
	}
	// A shift belongs to its series, whatever becomes of the run that its finding points at.
	marked, err := collect(ctx, s, scanFields(func(t *triaged) []any { return []any{&t.Game, &t.Branch, &t.last} }), `WITH marked AS (
			SELECT id, max(time) AS changed FROM triage_rows ARRAY JOIN if(empty(shifts), [problem_id], shifts) AS id
			WHERE status != '' GROUP BY id HAVING countIf(status = 'expected') > 0)
		SELECT game, branch, max(changed) FROM (
			SELECT finding_id AS id, game::String AS game, `+shiftBranchSQL+` AS branch FROM shift_rows WHERE finding_id IN (SELECT id FROM marked)
			UNION ALL SELECT DISTINCT problem_id, r.game::String, r.branch::String
			FROM (SELECT problem_id, run_id FROM finding_rows WHERE problem_id IN (SELECT id FROM marked)) AS f
			INNER JOIN (SELECT run_id, game, branch FROM run_records FINAL WHERE kind = 'nightly') AS r ON f.run_id = r.run_id
		) AS borne INNER JOIN marked ON borne.id = marked.id GROUP BY game, branch`)
	for _, t := range marked {
		hashes[t.BranchKey] = digest.Of(hashes[t.BranchKey], fmt.Sprint(t.last.UnixMicro()))
	}
	return hashes, err
}

// retiredBranches gives the branch of each series, by its id, in the games that have retirements.
func (s *Store) retiredBranches(ctx context.Context) (map[string]model.BranchKey, error) {
	keys, err := collect(ctx, s, scanFields(func(k *model.SeriesKey) (fields []any) {
		for _, field := range k.Fields() {
			fields = append(fields, field)
		}
		return fields
	}), "SELECT DISTINCT "+seriesColumns+" FROM run_records WHERE kind = 'nightly' AND game IN (SELECT game FROM retirement_rows)")
	branchOf := make(map[string]model.BranchKey, len(keys))
	for _, key := range keys {
		branchOf[key.Series().ID] = key.BranchKey()
	}
	return branchOf, err
}
