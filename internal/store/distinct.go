package store

import (
	"context"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/model"
)

// namedRuns is how many of the newest runs are asked for their zones and stats.
const namedRuns = 500

var distinctColumns = []string{
	"game", "build", "branch", "build_config", "kind", "role", "source", "device", "machine", "scenario", "config", "match", "state",
}

// Distinct lists the values of a field, as api.ValuesRequest describes.
func (s *Store) Distinct(ctx context.Context, field string, f model.RunFilter) ([]string, error) {
	runs := " FROM run_records FINAL WHERE " + runsWhere(f).String()
	newest := runs + " ORDER BY started DESC " + page(namedRuns, 0)
	if _, isTrait := traitSQL(field); isTrait {
		return s.traitValues(ctx, field, f)
	}
	var query string
	switch {
	case field == "id" || field == "run":
		query = "SELECT run_id" + runs + " ORDER BY started DESC, run_id"
	case field == "build":
		return s.newestBuilds(ctx, f)
	case field == "stat":
		query = "WITH if(JSONHas(renames, stored), JSONExtractString(renames, stored, 'to'), stored) AS name " +
			"SELECT max(name) FROM (SELECT stat_names, renames" + newest + ") ARRAY JOIN arrayPushBack(stat_names, 'frame_ms') AS stored" +
			" GROUP BY lowerUTF8(name) ORDER BY lowerUTF8(name)"
	case field == "zone":
		// A live run has no summary yet.
		query = "SELECT DISTINCT name FROM (" +
			"SELECT arrayJoin(arrayDistinct(stat_zone)) AS name FROM summary_rows FINAL WHERE run_id IN (SELECT run_id" + newest + ") UNION ALL " +
			"SELECT DISTINCT CAST(zone, 'String') FROM batch_rows WHERE run_id IN (SELECT run_id" + runs + " AND state = 'live')" +
			") WHERE name != '' ORDER BY name"
	case field == "first_game":
		label := "labels[" + quote(model.LabelFirstGame) + "]"
		query = "SELECT DISTINCT if(" + label + " = '', CAST(game, 'String'), " + label + ") AS name" + runs + " ORDER BY name"
	case field == "label" || field == "setting":
		query = "SELECT DISTINCT concat(pair.1, '=', pair.2) AS name FROM (SELECT arrayJoin(CAST(pairs, 'Array(Tuple(String, String))')) AS pair FROM (SELECT " +
			field + "s AS pairs" + newest + ")) ORDER BY name"
	case field == "rule":
		query = "SELECT DISTINCT CAST(rule, 'String') AS name FROM finding_rows WHERE " +
			findingsWhere(model.FindingFilter{Game: f.Game, Build: f.Build, Device: f.Device, Run: f.ID}).String() + " ORDER BY name"
	case slices.Contains(distinctColumns, field):
		query = "SELECT DISTINCT CAST(" + field + ", 'String') AS name" + runs + " AND name != '' ORDER BY name"
	default:
		return nil, model.Invalid("there is no field %.40q; use run, zone, stat, rule, gpu, cpu, driver, os, label.KEY, setting.KEY, %s", field, strings.Join(distinctColumns, ", "))
	}
	return collect(ctx, s, scanOne[string], query+" "+page(f.Limit, f.Offset))
}
