package store

import (
	"context"
	"time"

	"github.com/telemd/telemd/internal/model"
)

// ActiveQuery selects the findings that an alert route cares about. An empty list matches all.
type ActiveQuery struct {
	Game, Device, Kind, Rule, Severity []string
	// Since keeps the findings that are open, or that changed after it.
	Since time.Time
}

// Active is the recent findings of one problem that share a root cause, or one regression.
type Active struct {
	// Key is the problem's id, or the regression's own.
	Key, Problem string
	// Finding is the newest of those with the worst Severity.
	Finding, Severity string
	// Cause is the problem that they are symptoms of, if any, and CauseFinding the root cause of Finding.
	Cause, CauseFinding string
	Runs                []string
}

// ActiveProblems lists what is going wrong now. It leaves out regressions that
// are over or that repeat one which the query also matches, and findings that
// analysis raised over a day after their run was played and stored.
func (s *Store) ActiveProblems(ctx context.Context, q ActiveQuery) ([]Active, error) {
	matching := findingsWhere(model.FindingFilter{Game: q.Game, Device: q.Device, Rule: q.Rule, Severity: q.Severity})
	var changed, kind where
	changed.compare("updated", ">", q.Since)
	kind.in("kind", q.Kind)
	const ofRecentRuns = "run_id IN (SELECT run_id FROM recent)"
	return collect(ctx, s, scanFields(func(a *Active) []any {
		return []any{&a.Key, &a.Cause, &a.Problem, &a.Finding, &a.Severity, &a.CauseFinding, &a.Runs}
	}), `WITH recent AS (
			SELECT finding_id, run_id FROM finding_rows FINAL
			WHERE `+matching.String()+` AND (state = 'open' OR rule != 'regression' AND `+changed.String()+`))
		SELECT if(rule = 'regression', finding_id, problem_id) AS key, cause, any(problem_id),
			argMax(finding_id, (rank, time, finding_id)), argMax(severity, rank),
			argMax(cause_finding, (rank, time, finding_id)), groupUniqArray(f.run_id)
		FROM (
			SELECT finding_id, problem_id, run_id, rule, severity, time, end_time, updated,
				indexOf(['info', 'warning', 'critical'], severity) AS rank
			FROM finding_rows FINAL
			WHERE finding_id IN (SELECT finding_id FROM recent)
				AND caused_by NOT IN (SELECT finding_id FROM finding_rows FINAL WHERE rule = 'regression' AND `+matching.String()+`)) AS f
		INNER JOIN (
			SELECT run_id, last_arrived FROM run_records FINAL WHERE `+ofRecentRuns+` AND `+kind.String()+`) AS r ON f.run_id = r.run_id
		LEFT JOIN (`+rootCauses(ofRecentRuns)+`) AS c ON f.finding_id = c.symptom
		WHERE rule = 'regression' OR updated < greatest(last_arrived, end_time) + INTERVAL 1 DAY
		GROUP BY key, cause ORDER BY key, cause`)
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
