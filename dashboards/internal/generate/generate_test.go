package main

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/cog/plugins"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/telemd/telemd/dashboards"
)

func TestMain(m *testing.M) {
	// Without this, the SDK leaves panels' options unchecked.
	plugins.RegisterDefaultPlugins()
	m.Run()
}

func generated(t *testing.T) map[string][]byte {
	t.Helper()
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestCommittedFilesAreCurrent(t *testing.T) {
	files := generated(t)
	for name, want := range files {
		if got, _ := os.ReadFile(filepath.Join("..", "..", name)); !bytes.Equal(got, want) {
			t.Errorf("dashboards/%s is stale; run go generate ./dashboards", name)
		}
	}
	served, _ := fs.Glob(dashboards.JSON(), "*")
	for _, name := range served {
		if files["json/"+name] == nil {
			t.Errorf("nothing generates dashboards/json/%s; delete it", name)
		}
	}
}

// validate returns what the SDK finds wrong, or "".
func validate(content []byte) string {
	// The strict reader returns an empty error on success, and drops the panels.
	if err := new(dashboard.Dashboard).UnmarshalJSONStrict(content); err != nil && err.Error() != "" {
		return err.Error()
	}
	var d dashboard.Dashboard
	if err := json.Unmarshal(content, &d); err != nil {
		return err.Error()
	}
	if err := d.Validate(); err != nil {
		return err.Error()
	}
	return ""
}

func TestDashboardsPassValidationAndLint(t *testing.T) {
	files := generated(t)
	for name, content := range files {
		if !strings.HasSuffix(name, ".json") {
			continue
		}
		if problem := validate(content); problem != "" {
			t.Errorf("%s: %s", name, problem)
		}
		for _, problem := range lint(content, files) {
			t.Errorf("%s: %s", name, problem)
		}
	}
}

func TestChecksCatchMistakes(t *testing.T) {
	files := generated(t)
	f := func(right, wrong, want string) {
		t.Helper()
		content := bytes.Replace(files["json/telemd-playtest.json"], []byte(right), []byte(wrong), 1)
		if got := validate(content) + strings.Join(lint(content, files), "\n"); !strings.Contains(got, want) {
			t.Errorf("with %s for %s, the checks say %q; want %q", wrong, right, got, want)
		}
	}
	f(`"lineWidth"`, `"lineWidht"`, "lineWidht")
	f(`"w": 24`, `"w": 25`, "must be <= 24")
	f(`"type": "timeseries"`, `"type": "time-series"`, "panel type")
	f(`"unit": "percent"`, `"unit": "pct"`, "unit")
	f(`"noValue"`, `"novalue"`, "novalue")
	f(`"mode": "dashed"`, `"mode": "dash"`, "thresholdsStyle.mode")
	f(`"displayMode": "list"`, `"displayMode": ""`, "legend.displayMode")
	f(`"id": 2,`, `"id": 1,`, "id 1")
	f(`"x": 6,`, `"x": 5,`, "overlaps")
	f(`"ofBudget"`, `"ofBugdet"`, "ofBugdet")
	f(`"queryType": "spans"`, `"queryType": "span"`, "query type")
	f(`"$device"`, `"$devise"`, "$devise")
	f(`"custom.width"`, `"custom.widht"`, "custom.widht")
	f(`/d/telemd-run?`, `/d/telemd-runs?`, "telemd-runs")
	f(`"allValue": "*"`, `"allValue": ""`, "All")
	f(`"pluginVersion": "12.3.0"`, `"pluginVersion": ""`, "pluginVersion")
	f(`"keepTime": true`, `"keepTime": true, "placement": "inControlsMenu"`, "inControlsMenu")
	f(`"mergeValues": true`, `"mergeValues": true, "perPage": 20`, "pager")
	f(`"uid": "${source}"`, `"uid": "abc"`, "data source")
}
