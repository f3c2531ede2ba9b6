package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"regexp"
	"slices"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/telemd/telemd/internal/grafana/panelquery"
)

// allowed holds the values that Grafana knows, for the enums that the SDK does not check.
var allowed = map[string][]string{
	"unit":                   {"ns", "ms", "s", "percent", "short", "bytes", "mbytes", "binBps", "suffix:fps"},
	"color.mode":             {"fixed", "thresholds", "palette-classic", "continuous-BlYlRd"},
	"thresholds.mode":        {"absolute", "percentage"},
	"thresholdsStyle.mode":   {"off", "line", "dashed", "area"},
	"stacking.mode":          {"none", "normal", "percent"},
	"tooltip.mode":           {"single", "multi", "none"},
	"tooltip.sort":           {"asc", "desc", "none"},
	"legend.displayMode":     {"list", "table"},
	"placement":              {"bottom", "right"},
	"scaleDistribution.type": {"linear", "log", "symlog"},
	"matcher.id":             {"byName", "byRegexp", "byIndex", "byType"},
	"showPoints":             {"auto", "never", "always"},
	"showValue":              {"auto", "never", "always"},
	"orientation":            {"auto", "horizontal", "vertical"},
	"colorMode":              {"none", "value", "background"},
	"graphMode":              {"none", "area"},
	"align":                  {"auto", "left", "right", "center"},
	"calcs":                  {"lastNotNull", "min", "max", "sum", "count"},
	"cellOptions.type":       {"auto", "color-text", "color-background"},
	"transformations.id":     {"filterFieldsByName"},
	"properties.id": {
		"links", "mappings", "color", "noValue", "decimals", "custom.width", "custom.cellOptions", "custom.hideFrom", "custom.hideFrom.viz",
		"custom.showPoints", "custom.lineWidth", "custom.lineInterpolation", "custom.fillOpacity", "custom.minWidth", "custom.wrapText",
	},
}

type lintedPanel struct {
	ID                       int
	Type, Title, Description string
	PluginVersion            string
	Options                  struct{ PerPage int }
	GridPos                  struct{ X, Y, W, H int }
	FieldConfig              struct{ Defaults json.RawMessage }
	Targets                  []json.RawMessage
}

type linter struct {
	problems  []string
	variables panelquery.Variables
	files     map[string][]byte
}

func (l *linter) report(format string, args ...any) {
	l.problems = append(l.problems, fmt.Sprintf(format, args...))
}

// lint finds the mistakes that the SDK's validation lets through.
func lint(content []byte, files map[string][]byte) []string {
	var d struct {
		Description string
		Panels      []lintedPanel
		Templating  struct {
			List []struct {
				Name, AllValue string
				IncludeAll     bool
				Query          json.RawMessage
			}
		}
		Annotations struct {
			List []struct{ Target json.RawMessage }
		}
	}
	var tree any
	if json.Unmarshal(content, &d) != nil || json.Unmarshal(content, &tree) != nil || d.Description == "" {
		return []string{"it is not a dashboard with a description"}
	}
	l := linter{variables: panelquery.Variables{}, files: files}
	for _, v := range d.Templating.List {
		// In order, since a variable can only use those before it.
		l.query("variable "+v.Name, v.Query)
		l.variables[v.Name] = []string{"x"}
		// Lifting the filter on Decks would let in every device.
		if v.IncludeAll && v.AllValue != panelquery.All && v.Name != "deck" {
			l.report("variable %s: All must be %s", v.Name, panelquery.All)
		}
	}
	for _, annotation := range d.Annotations.List {
		l.query("annotation", annotation.Target)
	}
	for i, p := range d.Panels {
		l.panel(p, d.Panels[:i])
	}
	l.walk("", tree)
	return l.problems
}

func (l *linter) panel(p lintedPanel, earlier []lintedPanel) {
	area := func(p lintedPanel) image.Rectangle {
		return image.Rect(0, 0, p.GridPos.W, p.GridPos.H).Add(image.Pt(p.GridPos.X, p.GridPos.Y))
	}
	for _, other := range earlier {
		if other.ID == p.ID {
			l.report("%s: id %d is taken", p.Title, p.ID)
		}
		if area(other).Overlaps(area(p)) {
			l.report("%s overlaps %s", p.Title, other.Title)
		}
	}
	if area(p).Max.X > 24 || p.Title == "" || p.Description == "" || len(p.Targets) == 0 {
		l.report("panel %d must fit the grid, and have a title, a description and a query", p.ID)
	}
	if p.PluginVersion != oldestGrafana || p.Options.PerPage != 0 {
		l.report("%s must have the pluginVersion %s, and no pager", p.Title, oldestGrafana)
	}
	var defaults dashboard.FieldConfig
	if err := decodeStrictly(p.FieldConfig.Defaults, &defaults); err != nil {
		l.report("%s: %v", p.Title, err)
	}
	switch p.Type {
	case "timeseries", "stat", "barchart":
		if defaults.Unit == nil {
			l.report("%s has no unit", p.Title)
		}
	case "table", "state-timeline", "xychart", "flamegraph":
	default:
		l.report("%s: there is no panel type %q", p.Title, p.Type)
	}
	for _, target := range p.Targets {
		l.query(p.Title, target)
	}
}

func (l *linter) query(owner string, model json.RawMessage) {
	if model[0] != '{' || bytes.Contains(model, []byte(`"rawSql"`)) {
		return
	}
	var q struct {
		panelquery.Query
		RefID string `json:"refId"`
	}
	err := decodeStrictly(model, &q)
	if err == nil {
		q.Variables = l.variables
		model, _ = json.Marshal(q)
		_, err = panelquery.Parse(model)
	}
	if err != nil {
		l.report("%s: %v", owner, err)
	}
}

// decodeStrictly refuses the keys that do not come back, as Go reads any letter case and Grafana does not.
func decodeStrictly(content json.RawMessage, into any) error {
	if err := json.Unmarshal(content, into); err != nil {
		return err
	}
	given, _ := convert[object](content)
	known, err := convert[object](into)
	for key := range given {
		if _, ok := known[key]; !ok {
			return fmt.Errorf("unknown key %q", key)
		}
	}
	return err
}

var (
	ownVariable   = regexp.MustCompile(`\$\{?([a-z]\w*)`)
	dashboardLink = regexp.MustCompile(`^/d/([\w-]+)`)
)

func (l *linter) walk(path string, node any) {
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			l.walk(path+"."+key, child)
		}
	case []any:
		for _, child := range node {
			l.walk(path, child)
		}
	case string:
		l.text(path, node)
	}
}

func (l *linter) text(path, text string) {
	for key, values := range allowed {
		if strings.HasSuffix(path, "."+key) && !slices.Contains(values, text) {
			l.report("%s is %q; want one of %q", path, text, values)
		}
	}
	for _, match := range ownVariable.FindAllStringSubmatch(text, -1) {
		if l.variables[match[1]] == nil {
			l.report("%s names $%s, which is no variable", path, match[1])
		}
	}
	if match := dashboardLink.FindStringSubmatch(text); match != nil && l.files["json/"+match[1]+".json"] == nil {
		l.report("%s links to %s, which is no dashboard", path, match[1])
	}
	if strings.HasSuffix(path, ".datasource.uid") && text != "${source}" {
		l.report("%s fixes the data source to %q", path, text)
	}
}
