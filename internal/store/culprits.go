package store

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
)

// BuildCulprit is a culprit's hitches in one build.
type BuildCulprit struct {
	GameBuild
	analysis.Culprit
	Runs                   int
	LastSeen               time.Time
	WorstRun, WorstFinding string
}

// Culprits counts, for each build, the hitches that each scope caused in the runs that match, whatever the filter's limit.
// Zones and names narrow it, unless they are empty. An excluded run counts only if the filter names it.
func (s *Store) Culprits(ctx context.Context, f model.RunFilter, zones, names []string) ([]BuildCulprit, error) {
	runs := runsWhere(f)
	if len(f.ID) == 0 {
		runs = append(runs, "NOT excluded")
	}
	w := where{"run_id IN (SELECT run_id FROM run_records FINAL WHERE " + runs.String() + ")"}
	w.in("game", f.Game)
	w.in("zone", zones)
	w.in("name", names)
	return collect(ctx, s, func(rows driver.Rows) (c BuildCulprit, err error) {
		var hitches, runs uint64
		err = rows.Scan(&c.Game, &c.Build, &c.Name, &hitches, &runs, &c.TotalMS, &c.LastSeen,
			&c.WorstMS, &c.WorstRun, &c.WorstFinding, &c.WorstFrame, &c.Thread, &c.Path, &c.Subject, &c.Category)
		c.Hitches, c.Runs = int(hitches), int(runs)
		return c, err
	}, `SELECT game, build, name, sum(hitches), uniqExact(run_id), sum(total_ms), max(end_time),
			untuple(max((worst_ms, run_id, finding_id, worst_frame, thread, path, subject, category)))
		FROM culprits WHERE `+w.String()+" GROUP BY game, build, name")
}

// ScopedRuns says which of some runs have stored scopes.
func (s *Store) ScopedRuns(ctx context.Context, runs []string) ([]string, error) {
	if len(runs) == 0 {
		return nil, nil
	}
	return collect(ctx, s, scanOne[string], "SELECT DISTINCT run_id FROM scope_rows WHERE run_id IN "+quoteList(runs)+oneThread)
}
