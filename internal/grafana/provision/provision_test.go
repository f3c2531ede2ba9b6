package provision

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
)

func files(t *testing.T, opts Options) (names []string, source map[string]any, dashboardPath string) {
	t.Helper()
	all, err := Files(opts)
	if err != nil {
		t.Fatal(err)
	}
	var read struct {
		Datasources []map[string]any
		Providers   []struct{ Options struct{ Path string } }
	}
	for _, name := range []string{"provisioning/datasources/telemd.yaml", "provisioning/dashboards/telemd.yaml"} {
		if err := yaml.Unmarshal(all[name], &read); err != nil || !strings.HasPrefix(string(all[name]), "apiVersion: 1\n") {
			t.Fatalf("%s: %v\n%s", name, err, all[name])
		}
	}
	return slices.Sorted(maps.Keys(all)), read.Datasources[0], read.Providers[0].Options.Path
}

func TestFilesForOurPlugin(t *testing.T) {
	names, source, path := files(t, Options{Root: "/srv/$a: #b", URL: "http://telemd:7470"})
	want := object{
		"name": "telemd", "uid": "telemd", "type": "telemd-telemd-datasource", "access": "proxy", "url": "http://telemd:7470",
		"jsonData": object{"publicUrl": "$TELEMD_PUBLIC_URL"}, "secureJsonData": object{"token": "$TELEMD_READ_TOKEN"},
	}
	if diff := cmp.Diff(want, source); diff != "" {
		t.Error(diff)
	}
	if path != "/srv/$$a: #b/dashboards" {
		t.Errorf("the dashboards' path is %q", path)
	}
	if len(names) != 10+3 || slices.Contains(names, "dashboards/telemd-overview.json") || !slices.Contains(names, "example-alert-rules.yaml") {
		t.Errorf("want ten dashboards, and the rules left unprovisioned: %q", names)
	}

	names, source, _ = files(t, Options{Alerts: true, PublicURL: "https://perf.example"})
	if !slices.Contains(names, "provisioning/alerting/telemd.yaml") || !cmp.Equal(source["jsonData"], object{"publicUrl": "https://perf.example"}) {
		t.Errorf("got %q and %v", names, source)
	}
}

func TestFilesForTheClickHousePlugin(t *testing.T) {
	names, source, _ := files(t, Options{ClickHouse: &ClickHouse{Host: "db", Port: 9440, User: "reader", Database: "telemd", Secure: true}})
	wantNames := []string{"dashboards/telemd-overview.json", "provisioning/dashboards/telemd.yaml", "provisioning/datasources/telemd.yaml"}
	if diff := cmp.Diff(wantNames, names); diff != "" {
		t.Error(diff)
	}
	want := object{"host": "db", "port": 9440, "protocol": "native", "secure": true, "username": "reader", "defaultDatabase": "telemd"}
	if diff := cmp.Diff(want, source["jsonData"]); diff != "" || source["type"] != "grafana-clickhouse-datasource" {
		t.Error(source["type"], diff)
	}
}
