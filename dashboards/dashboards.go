// Package dashboards holds telemd's Grafana dashboards and example alert
// rules. They are written in internal/generate; edit them there.
package dashboards

import (
	"embed"
	"io/fs"
)

//go:generate go run ./internal/generate

//go:embed json/*.json
var generated embed.FS

//go:embed alert-rules.yaml
var alertRules string

// JSON holds each dashboard, as <uid>.json.
func JSON() fs.FS {
	files, _ := fs.Sub(generated, "json") // The name is a valid path.
	return files
}

// AlertRules is a file for Grafana's provisioning/alerting folder.
func AlertRules() string { return alertRules }
