package store

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
)

// PutFindings stores findings, each replacing the one with its id.
func (s *Store) PutFindings(ctx context.Context, findings []model.Finding) error {
	rows := make([][]any, len(findings))
	for i, f := range findings {
		body, err := json.Marshal(f.Finding)
		if err != nil {
			return fmt.Errorf("finding %s: %w", f.ID, err)
		}
		rows[i] = []any{
			f.ID, f.Problem, f.Run, f.Game, f.Build, f.Device, f.Rule, f.Subject, f.Zone, f.Severity, f.State, f.Title,
			f.Time, f.EndTime, f.Updated, body,
		}
	}
	return s.insert(ctx, "finding_rows",
		"finding_id, problem_id, run_id, game, build, device, rule, subject, zone, severity, state, title, time, end_time, updated, body", rows)
}

// findingsWhere is the condition on finding_rows that a filter stands for.
func findingsWhere(f model.FindingFilter) where {
	var w where
	w.in("finding_id", f.ID)
	w.in("problem_id", f.Problem)
	w.in("run_id", f.Run)
	w.in("game", f.Game)
	w.in("build", f.Build)
	w.in("device", f.Device)
	w.ofRunsWith(f.Traits)
	w.in("zone", f.Zone)
	w.in("rule", f.Rule)
	w.in("severity", f.Severity)
	w.in("state", f.State)
	if len(f.State) == 0 {
		w = append(w, "state != "+quote(analysis.StateWithdrawn))
	}
	w.compare("end_time", ">=", f.From)
	w.compare("time", "<=", f.To)
	return w
}

// Findings lists findings, newest first.
func (s *Store) Findings(ctx context.Context, f model.FindingFilter) ([]model.Finding, error) {
	// Choosing the ids first spares reading every finding's body.
	return collect(ctx, s, scanFinding, fmt.Sprintf(`SELECT time, end_time, updated, body FROM finding_rows FINAL
		WHERE finding_id IN (SELECT finding_id FROM finding_rows FINAL WHERE %[1]s ORDER BY %[2]s %[3]s) ORDER BY %[2]s`,
		findingsWhere(f), "time DESC, finding_id", page(f.Limit, f.Offset)))
}

func scanFinding(rows driver.Rows) (model.Finding, error) {
	var f model.Finding
	var body string
	if err := rows.Scan(&f.Time, &f.EndTime, &f.Updated, &body); err != nil {
		return f, err
	}
	err := json.Unmarshal([]byte(body), &f.Finding)
	if f.Causes == nil {
		f.Causes = []analysis.Cause{}
	}
	return f, err
}

// CountFindings counts each run's findings that are not withdrawn.
func (s *Store) CountFindings(ctx context.Context, runs []string) (map[string]int, error) {
	counts := map[string]int{}
	if len(runs) == 0 {
		return counts, nil
	}
	_, err := collect(ctx, s, func(rows driver.Rows) (struct{}, error) {
		var run string
		var count uint64
		err := rows.Scan(&run, &count)
		counts[run] = int(count)
		return struct{}{}, err
	}, "SELECT run_id, count() FROM finding_rows FINAL WHERE "+findingsWhere(model.FindingFilter{Run: runs}).String()+" GROUP BY run_id")
	return counts, err
}
