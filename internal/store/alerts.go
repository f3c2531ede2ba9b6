package store

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/telemd/telemd/internal/model"
)

// TroubleQuery selects the findings that an alert route cares about. An empty list matches all.
type TroubleQuery struct {
	Game, Device, Kind, Rule, Severity []string
	// Since keeps the findings that are open, or that changed after it.
	Since time.Time
}

// Trouble is the recent findings of one problem, or one regression.
type Trouble struct {
	// Key is the problem's id, or the regression's own.
	Key, Problem string
	// Finding is the newest of those with the worst Severity.
	Finding, Severity string
	Runs              uint64
}

// Troubles lists what is going wrong now. It leaves out regressions that are
// over, symptoms of a finding that the query also matches, and findings that
// analysis raised over a day after their run was played and stored.
func (s *Store) Troubles(ctx context.Context, q TroubleQuery) ([]Trouble, error) {
	matching := findingsWhere(model.FindingFilter{Game: q.Game, Device: q.Device, Rule: q.Rule, Severity: q.Severity})
	var changed, kind where
	changed.compare("updated", ">", q.Since)
	kind.in("kind", q.Kind)
	return collect(ctx, s, func(rows driver.Rows) (t Trouble, err error) {
		err = rows.Scan(&t.Key, &t.Problem, &t.Finding, &t.Severity, &t.Runs)
		return t, err
	}, `WITH recent AS (
			SELECT finding_id, run_id FROM finding_rows FINAL
			WHERE `+matching.String()+` AND (state = 'open' OR rule != 'regression' AND `+changed.String()+`))
		SELECT if(rule = 'regression', finding_id, problem_id) AS key, any(problem_id),
			argMax(finding_id, (rank, time, finding_id)), argMax(severity, rank), uniqExact(f.run_id)
		FROM (
			SELECT finding_id, problem_id, run_id, rule, severity, time, end_time, updated,
				indexOf(['info', 'warning', 'critical'], severity) AS rank
			FROM finding_rows FINAL
			WHERE finding_id IN (SELECT finding_id FROM recent)
				AND JSONExtractString(body, 'caused_by') NOT IN (SELECT finding_id FROM finding_rows FINAL WHERE `+matching.String()+`)) AS f
		INNER JOIN (
			SELECT run_id, last_arrived FROM run_records FINAL
			WHERE run_id IN (SELECT run_id FROM recent) AND `+kind.String()+`) AS r ON f.run_id = r.run_id
		WHERE rule = 'regression' OR updated < greatest(last_arrived, end_time) + INTERVAL 1 DAY
		GROUP BY key ORDER BY key`)
}

// AlertState returns what a route last stored, or nil.
func (s *Store) AlertState(ctx context.Context, route string) ([]byte, error) {
	states, err := collect(ctx, s, scanOne[string], "SELECT state FROM alert_rows FINAL WHERE route = "+quote(route))
	if len(states) == 0 {
		return nil, err
	}
	return []byte(states[0]), err
}

// PutAlertState replaces a route's state.
func (s *Store) PutAlertState(ctx context.Context, route string, state []byte) error {
	return s.insert(ctx, "alert_rows", "route, state", [][]any{{route, state}})
}
