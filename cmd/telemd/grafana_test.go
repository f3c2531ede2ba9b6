package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestGrafanaWritesProvisioning(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	provisioned := func(kind string) string {
		content, _ := os.ReadFile(filepath.Join(dir, "provisioning", kind, "telemd.yaml"))
		return string(content)
	}
	o := telemd(t, "grafana", dir, "--server", "perf:7470/").exits(0).prints("telemd-playtest.json").warns("TELEMD_READ_TOKEN")
	o.holds(provisioned("datasources"), []string{"url: http://perf:7470\n"})
	o.holds(provisioned("dashboards"), []string{filepath.Join(dir, "dashboards")})

	var written []string
	telemd(t, "grafana", dir, "--json", "--root", "/srv/g", "--clickhouse", "clickhouse://reader:hunter2@db").exits(0).decode(&written)
	o.holds(provisioned("datasources"), []string{"host: db", "port: 9000", "username: reader", "defaultDatabase: telemd"})
	o.holds(provisioned("dashboards"), []string{"/srv/g/dashboards"})
	if len(written) != 3 || strings.Contains(provisioned("datasources"), "hunter2") {
		t.Errorf("want three files and no password: %q\n%s", written, provisioned("datasources"))
	}
}

func TestGrafanaRefuses(t *testing.T) {
	dir := t.TempDir()
	telemd(t, "grafana", dir, "--public-url", "ftp://perf").exits(2).warns("--public-url: bad server address")
	telemd(t, "grafana", dir, "--clickhouse", "db:9000").exits(2).warns("clickhouse://USER@HOST")
	telemd(t, "grafana", dir, "--clickhouse", "clickhouse://reader@db:99999").exits(2).warns("clickhouse://USER@HOST")
	telemd(t, "grafana", dir, "--clickhouse", "clickhouse://reader@db", "--alerts").exits(2).warns("together")
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("a refused command wrote %v", left)
	}
	telemd(t, "grafana", "grafana_test.go").exits(2).warns("name a folder")
}
