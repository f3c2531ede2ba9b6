package pages

import (
	"context"

	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/web/internal/view"
)

func (s Site) sql(ctx context.Context, r Request) (view.Page, error) {
	views, err := s.Query.Schema(ctx)
	data := struct {
		Query    string
		Examples []example
		Views    []model.SQLView
	}{r.Query.Get("q"), examples, views}
	return view.Page{Template: "sql", Title: "SQL", Section: "/sql", Script: "sql", JSONURL: apiURL("/schema", nil), Data: data}, err
}

type example struct{ Title, Query string }

// examples run as they are, on whatever is stored.
var examples = []example{
	{"p95 by build and device", `SELECT r.game, r.build, r.device, count() AS runs, round(median(s.p95), 2) AS p95_ms
FROM summaries AS s JOIN runs AS r USING (run_id)
WHERE s.name = 'frame_ms' AND s.zone = ''
GROUP BY r.game, r.build, r.device
ORDER BY max(r.started) DESC
LIMIT 100`},
	{"The newest run's slowest frames", `SELECT run_id, frame, zone, frame_ms
FROM frames
WHERE run_id = (SELECT argMax(run_id, started) FROM runs) AND phase = 'play'
ORDER BY frame_ms DESC
LIMIT 20`},
	{"Dearest GPU passes by zone", `SELECT r.device, s.zone, s.name AS pass, round(avg(s.mean), 2) AS mean_ms
FROM summaries AS s JOIN runs AS r USING (run_id)
WHERE s.name LIKE 'gpu/%' AND s.zone != '' AND r.build = (SELECT argMax(build, started) FROM runs)
GROUP BY r.device, s.zone, pass
ORDER BY r.device, s.zone, mean_ms DESC
LIMIT 3 BY r.device, s.zone`},
	{"What rises in slow frames", `WITH (SELECT argMax(run_id, started) FROM runs WHERE state = 'ended') AS newest
SELECT name, round(corr(value, frame_ms), 2) AS correlation
FROM (SELECT frame, name, value FROM stats WHERE run_id = newest AND phase = 'play') AS s
JOIN (SELECT frame, frame_ms FROM frames WHERE run_id = newest) AS f USING (frame)
GROUP BY name
HAVING isFinite(correlation)
ORDER BY correlation DESC
LIMIT 15`},
	{"Why agents change tier", `SELECT name AS system, attrs['from'] AS from_tier, attrs['to'] AS to_tier, attrs['reason'] AS reason, count() AS changes
FROM events
WHERE kind = 'tier' AND run_id IN (SELECT run_id FROM runs ORDER BY started DESC LIMIT 10)
GROUP BY system, from_tier, to_tier, reason
ORDER BY changes DESC`},
	{"Findings by rule and zone", `SELECT rule, device, zone, count() AS findings, argMax(finding_id, time) AS finding_id
FROM findings
WHERE state != 'withdrawn'
GROUP BY rule, device, zone
ORDER BY findings DESC`},
}
