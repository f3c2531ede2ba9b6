package main

import (
	"encoding/json"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/grafana/panelquery"
	"github.com/telemd/telemd/internal/model"
)

const month = 30 * 24 * time.Hour

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-9, 0), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want it to hold %q", got, want)
	}
}

func legends(frames data.Frames) (names []string) {
	for _, frame := range frames {
		names = append(names, frame.Fields[1].Config.DisplayNameFromDS)
	}
	return names
}

func testAgreesWithCLI(t *testing.T, w fixture) {
	var runs []model.Run
	output := must(exec.Command(testenv.Binary(t), "runs", "--json", "--limit", "1000", "--server", w.url, "--token", readToken).Output())(t)
	if err := json.Unmarshal(output, &runs); err != nil {
		t.Fatal(err)
	}
	want := map[string]float64{}
	for _, run := range runs {
		if run.State == model.RunEnded && run.Game == "demo" {
			want[run.ID] = run.FrameMS.P95
		}
	}
	if len(want) < len(w.schedule.History()) {
		t.Fatalf("the CLI lists %d ended runs", len(want))
	}
	const ended = `"filter": {"state": ["ended"], "game": ["demo"]}, "limit": 1000}`
	for _, query := range []string{`{"queryType": "runs", ` + ended, `{"queryType": "zones", "wholeRun": true, ` + ended} {
		table, got := w.frames(t, last(month), query)[0], map[string]float64{}
		for i, id := range cells[string](t, table, "run") {
			got[id] = cells[float64](t, table, "p95")[i]
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: p95 (-CLI +plugin):\n%s", query, diff)
		}
	}
	t.Logf("p95 is the same for %d runs", len(want))
}

func testSeries(t *testing.T, w fixture) {
	c := last(time.Hour)
	c.points = 20
	of := func(options string) data.Frames { return w.frames(t, c, `{"filter": {"run": ["odd"]}`+options+`}`) }

	frame := of("")[0]
	values, times, field := cells[float64](t, frame, "frame_ms"), cells[time.Time](t, frame, "time"), frame.Fields[1]
	if len(values) > 21 || slices.Max(values) != oddSpike {
		t.Errorf("20 points and a gap should keep the spike: %v", values)
	}
	equal(t, "the spike's time", times[slices.Index(values, oddSpike)], w.odd.Started.Add(7*time.Second))
	if gap := slices.Index(values, 0); gap < 0 || !field.NilAt(gap) || times[gap].Sub(w.odd.Started).Round(time.Second) != 15*time.Second {
		t.Errorf("the missing frames should be one null: %v", values)
	}
	equal(t, "labels", field.Labels, data.Labels{"game": "odd", "run": "odd", "build": oddBuild, "device": "pc", "stat": "frame_ms"})
	equal(t, "type", frame.Meta.Type, data.FrameTypeTimeSeriesMulti)
	equal(t, "budget", float64(field.Config.Thresholds.Steps[1].Value), 20.0)
	equal(t, "link", field.Config.Links[0].URL, publicURL+"/runs/odd?time=${__value.time}")

	share := of(`, "ofBudget": true`)[0]
	equal(t, "the spike as a share of the budget", slices.Max(cells[float64](t, share, "frame_ms")), 2500.0)
	equal(t, "its unit", share.Fields[1].Config.Unit, "percent")
	if means := cells[float64](t, of(`, "reduce": "mean"`)[0], "frame_ms"); slices.Max(means) >= oddSpike {
		t.Errorf("means: %v", means)
	}
	dips := of(`, "stats": ["AMMO"], "reduce": "min"`)[0]
	equal(t, "the first dips", cells[float64](t, dips, "Ammo")[:3], []float64{30, 0, 30})
	equal(t, "the game's own unit", dips.Fields[1].Config.Unit, "suffix:rounds")
	equal(t, "a pattern", legends(of(`, "stats": ["*_ms"]`)), []string{"frame_ms", "gpu_ms"})
	equal(t, "several runs", legends(w.frames(t, c, `{"filter": {"game": ["odd"]}}`)), []string{"pc odd"})
	equal(t, "no such stat", len(of(`, "stats": ["nothing"]`)[0].Fields), 0)

	lane := of(`, "queryType": "spans"`)[0]
	equal(t, "zones", cells[string](t, lane, "pc odd"), []string{oddZone, "", "yard", ""})

	c.from, c.to = w.odd.Started.Add(6995*time.Millisecond), w.odd.Started.Add(7515*time.Millisecond)
	if zoomed := cells[float64](t, of("")[0], "frame_ms"); len(zoomed) > 4 || !slices.Contains(zoomed, oddSpike) {
		t.Errorf("half a second around the spike: %v", zoomed)
	}
	c.from, c.to = w.odd.Started.Add(-time.Hour), w.odd.Started.Add(-time.Minute)
	contains(t, of("")[0].Meta.Notices[0].Text, "outside this time range")
}

func testTables(t *testing.T, w fixture) {
	of := func(kind, options string) data.Frames {
		return w.frames(t, last(time.Hour), `{"queryType": "`+kind+`", "filter": {"run": ["odd"]}`+options+`}`)
	}
	zones := of("zones", `, "stats": ["gpu*"], "metrics": ["max", "p95_of_budget"]`)[0]
	equal(t, "zones", cells[string](t, zones, "zone"), []string{oddZone, "yard"})
	equal(t, "their slowest frames", cells[float64](t, zones, "max"), []float64{oddSpike, 10})
	equal(t, "their p95 against the budget", cells[float64](t, zones, "p95_of_budget"), []float64{50, 50})
	equal(t, "their columns", len(numbersIn(zones)), 3)
	if gpu := numbersIn(zones)[2]; gpu.NilAt(0) || !gpu.NilAt(1) {
		t.Error("a stat that is absent in a zone should be null there")
	}
	equal(t, "stats, the largest first", cells[string](t, of("stats", "")[0], "stat"), []string{"Ammo", "frame_ms", "gpu_ms"})
	equal(t, "histogram", cells[float64](t, of("histogram", "")[0], "frames"), []float64{1999, 0, 1})

	numbers := of("zones", `, "format": "numbers", "metrics": ["max"]`)
	equal(t, "numbers", len(numbers), 2)
	equal(t, "their labels", numbers[1].Fields[0].Labels, data.Labels{
		"run": "odd", "game": "odd", "build": oddBuild, "device": "pc", "zone": "yard", "figure": "max",
	})

	events := of("events", "")[0]
	equal(t, "entity", cells[string](t, events, "entity"), []string{"18446744073709551615"})
	equal(t, "details", cells[string](t, events, "details"), []string{"a=1 b=2"})
	equal(t, "its time", cells[time.Time](t, events, "time"), []time.Time{w.odd.Started.Add(50 * time.Millisecond)})
	later := chart{from: w.odd.Started.Add(time.Second), to: time.Now(), points: 1}
	equal(t, "events in a later range", w.frames(t, later, `{"queryType": "events", "filter": {"run": ["odd"]}}`)[0].Rows(), 0)

	equal(t, "an event's mark", cells[string](t, of("events", `, "format": "annotations"`)[0], "title"), []string{"marker: &lt;b&gt;boss&lt;/b&gt;"})
	notes := w.frames(t, last(time.Hour), `{"queryType": "notes", "format": "annotations", "filter": {"run": ["playing"]}}`)[0]
	equal(t, "a note's mark", cells[string](t, notes, "title")[0], "felt bad: a &lt;b&gt;stutter&lt;/b&gt;")
	contains(t, cells[string](t, notes, "text")[0], "The worst frame took")
	hitch := of("findings", `, "format": "annotations"`)[0]
	contains(t, cells[string](t, hitch, "title")[0], "&lt;img src=x")
	contains(t, cells[string](t, hitch, "text")[0], `<a href="`+publicURL+"/findings/f-")

	equal(t, "the run's problem", cells[string](t, of("problems", "")[0], "rule"), []string{"hitch"})
	earlier := chart{from: w.odd.Started.Add(-time.Hour), to: w.odd.Started.Add(-time.Minute), points: 1}
	equal(t, "problems in an earlier range", w.frames(t, earlier, `{"queryType": "problems", "filter": {"run": ["odd"]}}`)[0].Rows(), 0)
	lost := w.frames(t, last(month), `{"queryType": "problems", "filter": {"rule": ["profile-mismatch"]}}`)[0]
	equal(t, "a lost profile's symptoms", cells[string](t, lost, "symptoms"), []string{"frame-overrun"})

	limited := w.frames(t, last(month), `{"queryType": "runs", "limit": 3}`)[0]
	equal(t, "a limit", limited.Rows(), 3)
	contains(t, limited.Meta.Notices[0].Text, "limit of 3")
}

func testNightlies(t *testing.T, w fixture) {
	planted, newest := w.schedule.Changes(), w.schedule.Build(w.schedule.Nights-1)
	of := func(query string) data.Frames { return w.frames(t, last(month), query) }

	band := of(`{"queryType": "trend", "filter": {"device": ["pc"]}, "stats": ["game_ms"], "band": true}`)
	equal(t, "a point for each build", band[0].Rows(), w.schedule.Nights)
	equal(t, "the band's fill", band[3].Fields[1].Config.Custom["fillBelowTo"], legends(band)[2])
	if low, high := cells[float64](t, band[2], "low"), cells[float64](t, band[3], "high"); !(low[0] < high[0]) {
		t.Errorf("the band runs from %v to %v", low, high)
	}
	both := legends(of(`{"queryType": "trend", "stats": ["game_ms"], "band": true}`))
	equal(t, "the lines, before any band", both[:2], legends(of(`{"queryType": "trend", "stats": ["game_ms"]}`)))
	if passes := legends(of(`{"queryType": "trend", "filter": {"device": ["pc"], "zone": ["crypt"]}, "stats": ["gpu/Shadow*", "gpu_ms"]}`)); len(passes) < 2 {
		t.Errorf("a pattern of metrics gives %q", passes)
	}
	changes := of(`{"queryType": "changes", "filter": {"device": ["pc"]}, "stats": ["game_ms"]}`)[0]
	equal(t, "change points", cells[string](t, changes, "build"), []string{w.schedule.Build(planted.DearerEnemies)})
	equal(t, "their direction", cells[string](t, changes, "direction"), []string{"worse"})

	builds := of(`{"queryType": "builds"}`)[0]
	equal(t, "the newest build", cells[string](t, builds, "build")[0], newest)
	equal(t, "its Deck verdict", cells[string](t, builds, "deck")[0], "fail")

	for stat, larger := range map[string]bool{"frame_ms": true, "gpu/ShadowDepths": false} {
		table := of(`{"queryType": "configs", "stats": ["` + stat + `"], "filter": {"kind": ["nightly"], "device": ["deck"]}}`)[0]
		equal(t, "the config table's build", cells[string](t, table, "build"), []string{newest})
		if crypt := cells[float64](t, table, "crypt")[0]; crypt <= 0 || crypt > 20 != larger {
			t.Errorf("%s in the crypt is %v ms", stat, crypt)
		}
	}

	verdict := of(`{"queryType": "verdict"}`)[0]
	equal(t, "the judged build", cells[string](t, verdict, "build")[0], newest)
	contains(t, strings.Join(cells[string](t, verdict, "first_bad"), " "), w.schedule.Build(planted.DearerEnemies))
	healthy := of(`{"queryType": "verdict", "filter": {"build": ["` + w.schedule.Build(planted.DearerEnemies-1) + `"]}}`)[0]
	equal(t, "a healthy build's verdict", cells[string](t, healthy, "verdict")[0], "pass")
	equal(t, "a game with no nightlies", len(of(`{"queryType": "verdict", "filter": {"game": ["odd"]}}`)), 0)
}

func testVariables(t *testing.T, w fixture) {
	list := func(field string, variables panelquery.Variables) []string {
		query := panelquery.Query{Kind: "values", Field: field, AnyTime: true, Filter: map[string][]string{"build": {"$build"}}, Variables: variables}
		return cells[string](t, w.frames(t, last(time.Second), query)[0], "value")
	}
	all := panelquery.Variables{"build": {panelquery.All}}
	equal(t, "All", list("game", all), []string{"demo", "odd"})
	equal(t, "one value", list("game", panelquery.Variables{"build": {oddBuild}}), []string{"odd"})
	equal(t, "two values", len(list("run", panelquery.Variables{"build": {oddBuild, w.schedule.Build(0)}})), 1+2*w.schedule.RunsPerNight)
	equal(t, "no value", list("game", panelquery.Variables{"build": {}}), []string{})
	for field, want := range map[string]string{
		"system": "enemy", "zone": "crypt", "stat": "gpu_ms", "metric": "frame_ms.p95", "rule": "hitch",
		"severity": "critical", "finding_state": "open", "event": "marker",
	} {
		if got := list(field, all); !slices.Contains(got, want) {
			t.Errorf("%s lists %q, and not %q", field, got, want)
		}
	}

	// The editor asks for suggestions for every filter that it offers.
	asked := map[string]bool{}
	for _, kind := range panelquery.Kinds() {
		for _, field := range kind.FilterFields() {
			if !asked[field] {
				response := must(w.callResource(t.Context(), "suggestions", []byte(`{"queryType": "values", "field": "`+field+`"}`)))(t)
				equal(t, field+": "+string(response.Body), response.Code, int32(200))
			}
			asked[field] = true
		}
	}
	response := must(w.callResource(t.Context(), "suggestions", []byte(`{"queryType": "values", "field": "colour"}`)))(t)
	equal(t, "an unknown field", response.Code, int32(400))
	contains(t, string(response.Body), "colour")
}

func testSQL(t *testing.T, w fixture) {
	c := chart{from: w.odd.Started.Add(time.Second), to: w.odd.Started.Add(41 * time.Second), points: 4}
	run := func(format, sql string) data.Frames {
		return w.frames(t, c, panelquery.Query{Kind: "sql", Format: format, SQL: sql, Variables: panelquery.Variables{"build": {oddBuild}, "all": {panelquery.All}}})
	}
	types := run("table", `SELECT toUInt64(9007199254740993) AS id, 3 AS n, nan AS none, toDecimal32(1.5, 1) AS d, toDate('2026-03-02') AS day,
		toLowCardinality(toNullable('<a>')) AS text, ['x', '<'] AS list, $__timeFrom AS since`)[0]
	equal(t, "a large id", cells[string](t, types, "id"), []string{"9007199254740993"})
	equal(t, "numbers", append(cells[float64](t, types, "n"), cells[float64](t, types, "d")...), []float64{3, 1.5})
	equal(t, "NaN", math.IsNaN(must(types.Fields[2].FloatAt(0))(t)), true)
	equal(t, "times", append(cells[time.Time](t, types, "day"), cells[time.Time](t, types, "since")...), []time.Time{time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC), c.from})
	equal(t, "text", append(cells[string](t, types, "text"), cells[string](t, types, "list")...), []string{"<a>", `["x","<"]`})

	for _, where := range []string{"build = $build", "build = '$build'", "$__in(build, $build) AND $__in(device, $all)"} {
		equal(t, where, cells[string](t, run("table", "SELECT run_id FROM runs WHERE "+where)[0], "run_id"), []string{"odd"})
	}
	equal(t, "frames in range", cells[float64](t, run("table", "SELECT count() AS n FROM frames WHERE run_id = 'odd' AND $__timeFilter(time)")[0], "n"), []float64{1900})

	series := run("series", "SELECT $__timeGroup(time) AS at, zone, max(frame_ms) AS worst FROM frames WHERE run_id = 'odd' GROUP BY at, zone ORDER BY at DESC")
	equal(t, "a series for each zone, in the query's order", legends(series), []string{"yard", oddZone})
	equal(t, "sorted times", ascends(series[1].Fields[0]), true)
	equal(t, "the spike", slices.Max(cells[float64](t, series[1], "worst")), float64(oddSpike))
	contains(t, series[0].Meta.ExecutedQueryString, "10000) * 10000")
	equal(t, "two figures", legends(run("series", "SELECT now() AS at, 1 AS a, 2 AS b")), []string{"a", "b"})
	equal(t, "no rows", len(run("series", "SELECT now() AS at, 1 AS a WHERE 0")[0].Fields), 0)
}

func testErrors(t *testing.T, w fixture) {
	f := func(query, want string) {
		t.Helper()
		response := w.ask(t, last(month), query)
		if response.Error == nil || !strings.Contains(response.Error.Error(), want) || response.Status/100 != 4 {
			t.Errorf("%s: status %d, error %v; want %q", query, response.Status, response.Error, want)
		}
	}
	f(`{"queryType": "nothing"}`, "no query type")
	f(`{"filter": {"game": ["$game"]}}`, "no variable $game")
	f(`{"queryType": "heatmap", "stats": ["a", "b"]}`, "takes one stat")
	f(`{"queryType": "verdict", "filter": {"build": ["cl-1"]}}`, `is named "cl-1"`)
	f(`{"queryType": "trend", "stats": ["*"], "filter": {"zone": ["a", "b", "c", "d", "e", "f"]}}`, "too many")
	f(`{"queryType": "sql", "sql": "SELECT nothing FROM runs"}`, "nothing")
	f(`{"queryType": "sql", "sql": "DROP VIEW runs"}`, "can only read")
	f(`{"queryType": "sql", "sql": "SELECT $__timeFilter"}`, "write it as")
	f(`{"queryType": "sql", "format": "series", "sql": "SELECT 1"}`, "need a time column")
	f(`{"queryType": "sql", "format": "series", "sql": "SELECT now(), toString(arrayJoin(range(501))), 1"}`, "501 series")

	both := must(w.queryData(t.Context(), backend.QueryDataRequest{Queries: []backend.DataQuery{
		{RefID: "bad", JSON: []byte(`{"limit": -1}`)}, {RefID: "good", JSON: []byte(`{"queryType": "status"}`)},
	}}))(t).Responses
	if both["bad"].Error == nil || both["good"].Error != nil {
		t.Errorf("a bad query should fail alone: %+v", both)
	}

	// Each kind offers only the figures that it has, and answers when nothing matches.
	for _, kind := range panelquery.Kinds() {
		query := panelquery.Query{Kind: kind.ID, SQL: "SELECT 1 WHERE 0", Metrics: kind.Metrics}
		if slices.Contains(kind.FilterFields(), "game") {
			query.Filter = map[string][]string{"game": {"none"}}
		}
		if frames := w.frames(t, last(time.Hour), query); kind.Metrics != nil {
			var figures []string
			for _, field := range numbersIn(frames[0]) {
				figures = append(figures, field.Name)
			}
			equal(t, kind.ID+"'s figures", figures, kind.Metrics)
		}
	}
}
