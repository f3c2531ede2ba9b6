package bundle

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/grafana/panelquery"
)

// TestArchive holds the zip to what Grafana's documentation asks of a plugin.
func TestArchive(t *testing.T) {
	dir := filepath.Join(t.TempDir(), panelquery.PluginID)
	if err := Build(t.Context(), Options{Source: "../..", Dir: dir, Version: "1.2.3", Date: time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)}); err != nil {
		t.Fatal(err)
	}
	// The plugin's own tests build a backend; here only its name and mode matter.
	if err := os.WriteFile(filepath.Join(dir, Executable("linux/arm64")), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var archive bytes.Buffer
	if err := Zip(dir, &archive); err != nil {
		t.Fatal(err)
	}
	unzipped, err := zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len()))
	if err != nil {
		t.Fatal(err)
	}
	files, _ := fs.Sub(unzipped, panelquery.PluginID)

	var manifest struct {
		ID, Type, Name, Executable                         string
		Backend, Metrics, Alerting, Annotations, Streaming bool
		Dependencies                                       struct{ GrafanaDependency string }
		Info                                               struct {
			Version, Updated string
			Keywords         []string
			Logos            struct{ Small, Large string }
		}
	}
	content, _ := fs.ReadFile(files, "plugin.json")
	if err := json.Unmarshal(content, &manifest); err != nil {
		t.Fatal(err)
	}
	m, info := manifest, manifest.Info
	module, _ := fs.ReadFile(files, "module.js")
	backend, missing := fs.Stat(files, m.Executable+"_linux_arm64")
	_, noLogo := fs.Stat(files, info.Logos.Small)
	for what, ok := range map[string]bool{
		"an id as org-name-datasource": m.ID == panelquery.PluginID && regexp.MustCompile(`^[a-z0-9]+-[a-z0-9]+-datasource$`).MatchString(m.ID),
		"a type and a name":            m.Type == "datasource" && m.Name != "",
		"every ability":                m.Backend && m.Metrics && m.Alerting && m.Annotations && m.Streaming,
		"a version and a date":         info.Version == "1.2.3" && info.Updated == "2026-03-02",
		"keywords and a dependency":    len(info.Keywords) > 0 && m.Dependencies.GrafanaDependency != "",
		"its logos":                    noLogo == nil && info.Logos.Large == info.Logos.Small,
		"an executable backend":        missing == nil && backend.Mode().Perm() == 0o755,
		"an AMD module":                bytes.HasPrefix(module, []byte(`define(["react", `)),
		// Grafana takes a module with any of these for an Angular plugin, and refuses it.
		"nothing that looks like Angular": !regexp.MustCompile(`[a-z]Ctrl|ctrl\.annotation|[Aa]ngular|app/plugins/|editor\.html`).Match(module),
		"no library bundled in":           !bytes.Contains(module, []byte("node_modules")),
	} {
		if !ok {
			t.Errorf("the plugin should have %s", what)
		}
	}
}

func TestPlatforms(t *testing.T) {
	if got := Executable("windows/amd64"); got != "gpx_telemd_windows_amd64.exe" {
		t.Errorf("got %s", got)
	}
	err := Build(t.Context(), Options{Source: "../..", Dir: t.TempDir(), Platforms: []string{"linux"}})
	if err == nil || !strings.Contains(err.Error(), "as in linux/amd64") {
		t.Errorf("got %v", err)
	}
}
