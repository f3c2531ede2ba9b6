package store

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/telemd/telemd/internal/model"
)

// ProblemRecord is what the findings say of a problem. Triage fills in the rest.
type ProblemRecord struct {
	model.Problem
	// LastBuildAt places LastBuild in the order of builds.
	LastBuildAt time.Time
	// LastUnnamed is the start of the newest run with no build that shows it.
	LastUnnamed time.Time
	// Shifts are its regression findings, oldest first, and Standing those still open.
	Shifts, Standing []string
}

// placedRuns gives each run its build's place in the order of builds, and the
// newest finished build of its series.
func placedRuns(order model.BuildOrder) string {
	return `SELECT run_id, started, build_at,
		argMaxIf(build, build_at, state != 'live') OVER (PARTITION BY series) AS newest_build,
		maxIf(build_at, state != 'live') OVER (PARTITION BY series) AS newest_build_at
	FROM (
		SELECT run_id, build, state, started, cityHash64(` + seriesColumns + `) AS series, ` + buildTimeSQL(order) + ` AS build_at
		FROM run_records FINAL)`
}

// Problems groups findings into problems, last seen first. It applies only the
// parts of the filter that findings can answer: not status, owner, severity or paging.
func (s *Store) Problems(ctx context.Context, f model.ProblemFilter) ([]ProblemRecord, error) {
	w := findingsWhere(model.FindingFilter{Problem: f.ID, Game: f.Game, Rule: f.Rule, Device: f.Device, Zone: f.Zone})
	if len(f.Build) > 0 || len(f.Run) > 0 {
		w = append(w, "problem_id IN (SELECT problem_id FROM finding_rows FINAL WHERE "+
			findingsWhere(model.FindingFilter{Build: f.Build, Run: f.Run}).String()+")")
	}
	order, err := s.OrderBuilds(ctx, f.Game)
	if err != nil {
		return nil, err
	}
	// A regression that stands is shown by every build since. An improvement
	// shares its rule, but must not count as the trouble showing again.
	return collect(ctx, s, scanProblem, `SELECT problem_id, any(game), any(rule), any(subject), any(device), any(zone),
			argMax(finding_id, (trouble, time, finding_id)), argMax(title, (trouble, time, finding_id)),
			argMax(severity, indexOf(['info', 'warning', 'critical'], severity)),
			toInt64(count()), toInt64(countIf(state = 'open')), toInt64(uniqExact(run_id)),
			argMinIf(build, (NOT trouble, build_at), build != ''),
			argMaxIf(shown_build, (trouble, shown_at), shown_build != ''),
			min(time), max(end_time) AS last_seen,
			maxIf(shown_at, trouble AND shown_build != ''), maxIf(started, trouble AND shown_build = ''),
			arrayMap(x -> x.2, arraySort(groupArrayIf((build_at, finding_id), trouble AND rule = 'regression'))),
			groupArrayIf(finding_id, stands)
		FROM (
			SELECT f.*, r.started AS started, r.build_at AS build_at,
				NOT (rule = 'regression' AND severity = 'info') AS trouble,
				trouble AND rule = 'regression' AND state = 'open' AS stands,
				if(stands AND r.newest_build != '', r.newest_build, build) AS shown_build,
				if(stands AND r.newest_build != '', r.newest_build_at, r.build_at) AS shown_at
			FROM (
				SELECT finding_id, problem_id, run_id, game, build, device, rule, subject, zone, severity, state, title, time, end_time
				FROM finding_rows FINAL WHERE `+w.String()+`) AS f
			LEFT JOIN (`+placedRuns(order)+`) AS r ON f.run_id = r.run_id)
		GROUP BY problem_id ORDER BY last_seen DESC, problem_id`)
}

func scanProblem(rows driver.Rows) (p ProblemRecord, err error) {
	var findings, open, runs int64
	err = rows.Scan(&p.ID, &p.Game, &p.Rule, &p.Subject, &p.Device, &p.Zone, &p.Finding, &p.Title, &p.Severity,
		&findings, &open, &runs, &p.FirstBuild, &p.LastBuild, &p.FirstSeen, &p.LastSeen,
		&p.LastBuildAt, &p.LastUnnamed, &p.Shifts, &p.Standing)
	p.Findings, p.Open, p.Runs = int(findings), int(open), int(runs)
	return p, err
}
