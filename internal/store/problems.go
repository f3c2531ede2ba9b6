package store

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/telemd/telemd/internal/model"
)

// ProblemRecord is what those findings of a problem that share a root cause say
// of it. CausedBy is that cause's problem, or empty. Triage fills in the rest.
type ProblemRecord struct {
	model.Problem
	// TopCause is the stat that the newest finding blames most, and NewestAt that finding's time.
	TopCause string
	NewestAt time.Time
	// RunKeys has a hash of each run's id, so that runs can be counted over several records.
	RunKeys []uint64
	// SelectedRunKeys and SelectedOpen are RunKeys and Open within the filter's builds, runs, traits and zones.
	SelectedRunKeys []uint64
	SelectedOpen    int
	// Appeared is when the daemon could first have listed it.
	Appeared time.Time
	// FirstBuildAt and LastBuildAt place FirstBuild and LastBuild in the order of builds.
	FirstBuildAt, LastBuildAt time.Time
	// LastUnnamed is the start of the newest run with no build that shows it, or its arrival if its clock was ahead.
	LastUnnamed time.Time
	// Shifts are its regression findings, oldest first, and Standing those still open.
	Shifts, Standing []string
}

// rootCauses gives each symptom among some findings the finding at the end of its
// chain of causes, up to eight links away, and that one's problem. Links stay within a run.
func rootCauses(among string) string {
	return `SELECT symptom, cause_finding, cause FROM (
			SELECT groupArray(finding_id) AS ids, groupArray(problem_id) AS problems, groupArray(caused_by) AS links,
				arrayMap((link, own) -> if(has(ids, link), indexOf(ids, link), own), links, arrayEnumerate(ids)) AS up1,
				arrayMap(i -> up1[i], up1) AS up2, arrayMap(i -> up2[i], up2) AS up4, arrayMap(i -> up4[i], up4) AS roots
			FROM finding_rows FINAL WHERE state != 'withdrawn' AND rule != 'regression' AND ` + among + `
			GROUP BY run_id HAVING max(caused_by) != '')
		ARRAY JOIN ids AS symptom, problems AS problem, arrayMap(i -> ids[i], roots) AS cause_finding, arrayMap(i -> problems[i], roots) AS cause
		WHERE cause != problem`
}

// placedRuns gives each run its build's place in the order of builds, and the
// newest finished build of its series.
func placedRuns(order model.BuildOrder) string {
	return `SELECT run_id, started, arrived, last_arrived, build_at,
		argMaxIf(build, build_at, state != 'live') OVER (PARTITION BY series) AS newest_build,
		maxIf(build_at, state != 'live') OVER (PARTITION BY series) AS newest_build_at
	FROM (
		SELECT run_id, build, state, started, arrived, last_arrived, cityHash64(` + seriesColumns + `) AS series, ` + buildTimeSQL(order) + ` AS build_at
		FROM run_records FINAL)`
}

// Problems groups findings by problem and root cause. As problems bear on one
// another, it returns all those of the filter's games and devices, or of its ids'.
func (s *Store) Problems(ctx context.Context, f model.ProblemFilter) ([]ProblemRecord, error) {
	w := findingsWhere(model.FindingFilter{Game: f.Game, Device: f.Device})
	if len(f.ID) > 0 {
		w = append(w, "(game, device) IN (SELECT game, device FROM finding_rows WHERE problem_id IN "+quoteList(f.ID)+")")
	}
	standing, err := s.standingRegressions(ctx, f.Game, f.Build)
	if err != nil {
		return nil, err
	}
	var selected where
	selected.in("build", f.Build)
	if len(standing) > 0 {
		selected = where{"(" + selected.String() + " OR finding_id IN " + quoteList(standing) + ")"}
	}
	selected.in("run_id", f.Run)
	selected.ofRunsWith(f.Traits)
	selected.in("zone", f.Zone)
	order, err := s.OrderBuilds(ctx, f.Game)
	if err != nil {
		return nil, err
	}
	// A regression that stands is shown by every build since. An improvement
	// shares its rule, but must not count as the trouble showing again.
	return collect(ctx, s, scanProblem, `SELECT problem_id, cause, any(game), any(rule), any(subject), any(device), any(zone),
			argMax(finding_id, (trouble, time, finding_id)), argMax(title, (trouble, time, finding_id)),
			argMax(severity, indexOf(['info', 'warning', 'critical'], severity)),
			toInt64(count()), toInt64(countIf(state = 'open')), groupUniqArray(cityHash64(run_id)),
			argMax(top_cause, (time, finding_id)), max(time), min(greatest(least(time, last_arrived), arrived)),
			groupUniqArrayIf(cityHash64(run_id), `+selected.String()+`), toInt64(countIf(state = 'open' AND `+selected.String()+`)),
			minIf(build_at, build != ''),
			argMinIf(build, (NOT trouble, build_at), build != ''),
			argMaxIf(shown_build, (trouble, shown_at), shown_build != ''),
			min(time), max(end_time),
			maxIf(shown_at, trouble AND shown_build != ''), maxIf(least(started, arrived), trouble AND shown_build = ''),
			arrayMap(x -> x.2, arraySort(groupArrayIf((build_at, finding_id), trouble AND rule = 'regression'))),
			groupArrayIf(finding_id, stands)
		FROM (
			SELECT f.* EXCEPT (finding_id, run_id), f.finding_id AS finding_id, f.run_id AS run_id,
				c.cause AS cause, r.started AS started, r.arrived AS arrived, r.last_arrived AS last_arrived, r.build_at AS build_at,
				NOT (rule = 'regression' AND severity = 'info') AS trouble,
				trouble AND rule = 'regression' AND state = 'open' AS stands,
				if(stands AND r.newest_build != '', r.newest_build, build) AS shown_build,
				if(stands AND r.newest_build != '', r.newest_build_at, r.build_at) AS shown_at
			FROM (
				SELECT finding_id, problem_id, run_id, game, build, device, rule, subject, zone, severity, state, title, time, end_time, top_cause
				FROM finding_rows FINAL WHERE `+w.String()+`) AS f
			LEFT JOIN (`+rootCauses(w.String())+`) AS c ON f.finding_id = c.symptom
			LEFT JOIN (`+placedRuns(order)+`) AS r ON f.run_id = r.run_id)
		GROUP BY problem_id, cause ORDER BY problem_id, cause`)
}

func scanProblem(rows driver.Rows) (p ProblemRecord, err error) {
	var findings, open, selectedOpen int64
	err = rows.Scan(&p.ID, &p.CausedBy, &p.Game, &p.Rule, &p.Subject, &p.Device, &p.Zone, &p.Finding, &p.Title, &p.Severity,
		&findings, &open, &p.RunKeys, &p.TopCause, &p.NewestAt, &p.Appeared, &p.SelectedRunKeys, &selectedOpen,
		&p.FirstBuildAt, &p.FirstBuild, &p.LastBuild, &p.FirstSeen, &p.LastSeen,
		&p.LastBuildAt, &p.LastUnnamed, &p.Shifts, &p.Standing)
	p.Findings, p.Open, p.Runs, p.SelectedOpen = int(findings), int(open), len(p.RunKeys), int(selectedOpen)
	return p, err
}
