package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"
	"go.yaml.in/yaml/v3"

	"github.com/telemd/telemd/dashboards"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/grafana/panelquery"
)

type dashboardModel struct {
	Time       struct{ From string }
	Panels     []panelModel
	Templating struct {
		List []struct {
			Name, Type, AllValue string
			Query                json.RawMessage
			Current              struct{ Value string }
		}
	}
	Annotations struct {
		List []struct {
			Name   string
			Target json.RawMessage
		}
	}
}

type panelModel struct {
	Type, Title, TimeFrom string
	Targets               []json.RawMessage
	Options               struct{ XField string }
	FieldConfig           struct {
		Defaults  struct{ Unit string }
		Overrides []struct {
			Matcher    struct{ ID, Options string }
			Properties json.RawMessage
		}
	}
}

// testDashboards opens each dashboard that the daemon serves. No one run reports every stat, so one
// with a run variable is opened on several, and a panel needs rows in one of them.
func testDashboards(t *testing.T, w fixture) {
	listed := must(client.Get[[]api.Dashboard](t.Context(), w.admin, "/grafana/dashboards", nil))(t)
	equal(t, "dashboards served", len(listed), 11)
	if _, err := client.Get[any](t.Context(), w.admin, "/grafana/dashboards/none.json", nil); !client.IsStatus(err, http.StatusNotFound) {
		t.Errorf("a dashboard that does not exist: %v", err)
	}
	for _, entry := range listed {
		t.Run(entry.UID, func(t *testing.T) {
			d := must(client.Get[dashboardModel](t.Context(), w.admin, "/grafana/dashboards/"+entry.File, nil))(t)
			filled := map[string]bool{}
			for _, run := range w.showcase {
				v := visit{t: t, w: w, filled: filled, variables: panelquery.Variables{}}
				v.open(d, map[string]string{"game": run.Game, "run": run.ID})
				if !slices.Contains(slices.Collect(maps.Values(filled)), false) || v.variables["run"] == nil {
					break
				}
			}
			for part, ok := range filled {
				if !ok {
					t.Errorf("%s has no rows", part)
				}
			}
			t.Logf("%d panels, variables and annotations", len(filled))
		})
	}
}

// visit is one opening of a dashboard.
type visit struct {
	t         *testing.T
	w         fixture
	chart     chart
	variables panelquery.Variables
	// filled says of each part of the dashboard whether it has had rows.
	filled map[string]bool
}

func (v *visit) open(d dashboardModel, chosen map[string]string) {
	v.chart = v.since(d.Time.From)
	for _, variable := range d.Templating.List {
		if variable.Type != "query" {
			continue
		}
		options := v.options(variable.Query)
		v.note("variable "+variable.Name, len(options) > 0)
		value := cmp.Or(chosen[variable.Name], variable.AllValue, variable.Current.Value)
		if variable.AllValue == "" && !slices.Contains(options, value) {
			if chosen[variable.Name] != "" || len(options) == 0 {
				v.t.Fatalf("variable %s offers %q, and not %q", variable.Name, options, value)
			}
			value = options[0]
		}
		v.variables[variable.Name] = []string{value}
	}
	for _, annotation := range d.Annotations.List {
		if part := "annotation " + annotation.Name; !v.filled[part] {
			frame := v.run(v.chart, annotation.Target)[0]
			v.note(part, len(cells[time.Time](v.t, frame, "time")) > 0 && cells[string](v.t, frame, "title")[0] != "")
		}
	}
	for i, panel := range d.Panels {
		part := fmt.Sprintf("panel %d, %s,", i+1, panel.Title)
		if v.filled[part] {
			continue
		}
		c := v.chart
		if panel.TimeFrom != "" {
			c = v.since(panel.TimeFrom)
		}
		frames := v.run(c, panel.Targets[0])
		hasRows := len(frames) > 0 && frames[0].Rows() > 0
		if v.note(part, hasRows); hasRows {
			for _, problem := range misfits(panel, frames) {
				v.t.Errorf("%s %s", part, problem)
			}
		}
	}
}

// since reads a range's start as Grafana writes it, such as now-5m or 30d.
func (v *visit) since(from string) chart {
	from = strings.TrimPrefix(from, "now-")
	if days, found := strings.CutSuffix(from, "d"); found {
		return last(24 * must(time.ParseDuration(days+"h"))(v.t))
	}
	return last(must(time.ParseDuration(from))(v.t))
}

func (v *visit) note(part string, hasRows bool) { v.filled[part] = v.filled[part] || hasRows }

func (v *visit) options(query json.RawMessage) []string {
	var sql string
	if json.Unmarshal(query, &sql) == nil {
		frame := v.runClickHouse(v.chart, sql, panelquery.FormatTable)[0]
		return cells[string](v.t, frame, frame.Fields[0].Name)
	}
	return cells[string](v.t, v.run(v.chart, query)[0], "value")
}

func (v *visit) run(c chart, target json.RawMessage) data.Frames {
	var model map[string]any
	if err := json.Unmarshal(target, &model); err != nil {
		v.t.Fatal(err)
	}
	if sql, official := model["rawSql"].(string); official {
		return v.runClickHouse(c, sql, map[any]string{0.0: panelquery.FormatSeries, 1.0: panelquery.FormatTable}[model["format"]])
	}
	model["variables"] = v.variables
	return v.w.frames(v.t, c, model)
}

var clickHouseMacro = regexp.MustCompile(`\$__(timeFilter_ms|timeInterval_ms)\((\w+)\)`)

// runClickHouse stands in for Grafana's ClickHouse data source: it gives its
// two macros their documented meaning, and runs the SQL under the read-only login.
func (v *visit) runClickHouse(c chart, sql, format string) data.Frames {
	sql = clickHouseMacro.ReplaceAllStringFunc(sql, func(macro string) string {
		match := clickHouseMacro.FindStringSubmatch(macro)
		if match[1] == "timeInterval_ms" {
			return fmt.Sprintf("toStartOfInterval(toDateTime64(%s, 3), INTERVAL 500 millisecond)", match[2])
		}
		return fmt.Sprintf("%s >= fromUnixTimestamp64Milli(%d) AND %[1]s <= fromUnixTimestamp64Milli(%[3]d)", match[2], c.from.UnixMilli(), c.to.UnixMilli())
	})
	return v.w.frames(v.t, c, panelquery.Query{Kind: "sql", SQL: sql, Format: format, Variables: v.variables})
}

var linkedField = regexp.MustCompile(`__data\.fields\.(\w+)`)

// misfits says how frames differ from what a panel needs.
func misfits(panel panelModel, frames data.Frames) (problems []string) {
	need := func(ok bool, what string) {
		if !ok {
			problems = append(problems, "needs "+what)
		}
	}
	has := func(name string, kind func(data.FieldType) bool) bool {
		field, _ := frames[0].FieldByName(name)
		return field != nil && (kind == nil || kind(field.Type()))
	}
	switch panel.Type {
	case "timeseries", "state-timeline":
		for _, frame := range frames {
			need(ascends(frame.Fields[0]) && len(frame.Fields) > 1, "ascending times, and values")
			for _, field := range frame.Fields[1:] {
				need(field.Type().Numeric() == (panel.Type == "timeseries"), "another type in "+field.Name)
			}
		}
	case "stat":
		need(len(numbersIn(frames[0])) == 1, "one number column")
	case "barchart":
		need(has(panel.Options.XField, func(kind data.FieldType) bool { return kind == data.FieldTypeString }), "a text column "+panel.Options.XField)
	case "xychart":
		need(has("x", data.FieldType.Numeric) && has("y", data.FieldType.Numeric) && has("value", data.FieldType.Numeric), "x, y and value")
	}
	if panel.Type != "table" && panel.Type != "state-timeline" {
		need(slices.ContainsFunc(numbersIn(frames[0]), hasValue), "a number that is not null")
	}
	// A variable decides the unit of the panels that name one as their stat.
	if fixed := !regexp.MustCompile(`"\$(stat|metric)"`).Match(panel.Targets[0]); fixed && (panel.Type == "timeseries" || panel.Type == "stat") {
		unit := numbersIn(frames[0])[0].Config.Unit
		need(unit == "" || unit == panel.FieldConfig.Defaults.Unit, "the unit "+unit)
	}
	links, _ := json.Marshal(frames[0])
	for _, override := range panel.FieldConfig.Overrides {
		need(override.Matcher.ID != "byName" || has(override.Matcher.Options, nil), "the column "+override.Matcher.Options)
		links = append(links, override.Properties...)
	}
	for _, match := range linkedField.FindAllSubmatch(links, -1) {
		need(has(string(match[1]), nil), "the column "+string(match[1])+" for a link")
	}
	return problems
}

func numbersIn(frame *data.Frame) []*data.Field {
	return slices.DeleteFunc(slices.Clone(frame.Fields), func(field *data.Field) bool { return !field.Type().Numeric() })
}

func hasValue(field *data.Field) bool {
	for i := range field.Len() {
		if !field.NilAt(i) {
			return true
		}
	}
	return false
}

func ascends(field *data.Field) bool {
	var previous time.Time
	for i := range field.Len() {
		at, ok := field.At(i).(time.Time)
		if !ok || at.Before(previous) {
			return false
		}
		previous = at
	}
	return true
}

// testAlertRules holds each rule's answer to the numeric-multi form of Grafana's
// data plane, and checks that the demo's troubles fire theirs.
func firingRules(t *testing.T, w fixture) (firing []string) {
	var file struct {
		Groups []struct {
			Rules []struct {
				UID  string
				Data []struct {
					Range struct{ From int } `yaml:"relativeTimeRange"`
					Model map[string]any
				}
			}
		}
	}
	if err := yaml.Unmarshal([]byte(dashboards.AlertRules()), &file); err != nil {
		t.Fatal(err)
	}
	for _, rule := range file.Groups[0].Rules {
		var threshold struct {
			Conditions []struct{ Evaluator struct{ Params []float64 } }
		}
		if err := json.Unmarshal(must(json.Marshal(rule.Data[1].Model))(t), &threshold); err != nil {
			t.Fatal(err)
		}
		c := last(time.Duration(rule.Data[0].Range.From) * time.Second)
		c.forAlert = true
		seen := map[string]bool{}
		for _, frame := range w.frames(t, c, rule.Data[0].Model) {
			if frame.Meta.Type != data.FrameTypeNumericMulti || len(frame.Fields) != 1 || frame.Rows() != 1 || seen[frame.Fields[0].Labels.String()] {
				t.Fatalf("%s: want one number with labels of its own, got %s", rule.UID, must(frame.StringTable(5, 5))(t))
			}
			seen[frame.Fields[0].Labels.String()] = true
			if must(frame.Fields[0].FloatAt(0))(t) > threshold.Conditions[0].Evaluator.Params[0] {
				firing = append(firing, rule.UID)
			}
		}
	}
	return firing
}

func testAlertRules(t *testing.T, w fixture) {
	var firing []string
	// The live game fires nothing while it is loading.
	testenv.Eventually(t, "telemd-over-budget to fire", func() bool {
		firing = firingRules(t, w)
		return slices.Contains(firing, "telemd-over-budget")
	})
	for _, uid := range []string{"telemd-critical-finding", "telemd-nightly-regressed"} {
		if !slices.Contains(firing, uid) {
			t.Errorf("%s does not fire; these do: %q", uid, firing)
		}
	}
	if slices.Contains(firing, "telemd-lagging") {
		t.Error("telemd-lagging fires with an empty queue")
	}
}
