package store

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
)

// RulesFired lists, for each of some runs, the problems that it has a warning or worse for.
func (s *Store) RulesFired(ctx context.Context, runs []string) (map[string][]model.FiredRule, error) {
	fired := map[string][]model.FiredRule{}
	if len(runs) == 0 {
		return fired, nil
	}
	w := findingsWhere(model.FindingFilter{Run: runs, Severity: []string{analysis.SeverityWarning, analysis.SeverityCritical}})
	_, err := collect(ctx, s, func(rows driver.Rows) (f model.FiredRule, err error) {
		var run string
		err = rows.Scan(&run, &f.Rule, &f.Subject, &f.Problem)
		fired[run] = append(fired[run], f)
		return f, err
	}, "SELECT DISTINCT run_id, rule, subject, problem_id FROM finding_rows FINAL WHERE "+w.String()+" ORDER BY rule, subject, problem_id"+oneThread)
	return fired, err
}
