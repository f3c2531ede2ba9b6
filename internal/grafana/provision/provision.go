// Package provision lists the dashboards, and makes the files that set them up in a Grafana server.
package provision

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/telemd/telemd/dashboards"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/grafana/panelquery"
)

// Options describes a Grafana server's view of telemd.
type Options struct {
	// Root is the folder that will hold the files, as Grafana sees it.
	Root string
	// URL is where Grafana reaches telemd, and PublicURL where browsers do.
	URL, PublicURL string
	// Alerts provisions the example rules. Otherwise they are only set beside the rest.
	Alerts bool
	// ClickHouse, if set, replaces our plugin with Grafana's ClickHouse data source.
	ClickHouse *ClickHouse
}

// ClickHouse is the read-only login, less its password.
type ClickHouse struct {
	Host, User, Database string
	Port                 int
	Secure               bool
}

// Dashboards describes each dashboard, in order of file name.
func Dashboards() ([]api.Dashboard, error) {
	names, err := fs.Glob(dashboards.JSON(), "*.json")
	if err != nil {
		return nil, err
	}
	all := make([]api.Dashboard, len(names))
	for i, name := range names {
		content, err := fs.ReadFile(dashboards.JSON(), name)
		if err == nil {
			err = json.Unmarshal(content, &all[i])
		}
		if err != nil {
			return nil, err
		}
		all[i].File, all[i].Plugin = name, panelquery.PluginID
		if strings.Contains(string(content), panelquery.ClickHousePluginID) {
			all[i].Plugin = panelquery.ClickHousePluginID
		}
	}
	return all, nil
}

type object = map[string]any

// Files returns each file's content by its path under the root. None holds a
// secret: Grafana reads those from its own environment.
func Files(opts Options) (map[string][]byte, error) {
	source := opts.dataSource()
	files := map[string][]byte{}
	all, err := Dashboards()
	if err != nil {
		return nil, err
	}
	for _, dashboard := range all {
		if dashboard.Plugin != source["type"] {
			continue
		}
		if files["dashboards/"+dashboard.File], err = fs.ReadFile(dashboards.JSON(), dashboard.File); err != nil {
			return nil, err
		}
	}
	provider := object{"name": "telemd", "type": "file", "folder": "telemd", "options": object{"path": literal(path.Join(opts.Root, "dashboards"))}}
	for name, content := range map[string]object{
		"provisioning/datasources/telemd.yaml": {"apiVersion": 1, "datasources": []object{source}},
		"provisioning/dashboards/telemd.yaml":  {"apiVersion": 1, "providers": []object{provider}},
	} {
		if files[name], err = yaml.Marshal(content); err != nil {
			return nil, err
		}
	}
	switch {
	case opts.ClickHouse != nil:
	case opts.Alerts:
		files["provisioning/alerting/telemd.yaml"] = []byte(dashboards.AlertRules())
	default:
		files["example-alert-rules.yaml"] = []byte(dashboards.AlertRules())
	}
	return files, nil
}

func (opts Options) dataSource() object {
	if c := opts.ClickHouse; c != nil {
		return object{
			"name": "telemd SQL", "uid": "telemd-sql", "type": panelquery.ClickHousePluginID, "access": "proxy",
			"jsonData": object{
				"host": literal(c.Host), "port": c.Port, "protocol": "native", "secure": c.Secure,
				"username": literal(c.User), "defaultDatabase": literal(c.Database),
			},
			"secureJsonData": object{"password": "$TELEMD_READER_PASSWORD"},
		}
	}
	return object{
		"name": "telemd", "uid": "telemd", "type": panelquery.PluginID, "access": "proxy", "url": literal(opts.URL),
		"jsonData":       object{"publicUrl": cmp.Or(literal(opts.PublicURL), "$TELEMD_PUBLIC_URL")},
		"secureJsonData": object{"token": "$TELEMD_READ_TOKEN"},
	}
}

// literal keeps Grafana from reading a dollar sign as a variable of its environment.
func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }
