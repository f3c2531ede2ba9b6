// Command plugin is the backend of telemd's Grafana data source. Grafana
// starts it, as gpx_telemd_<os>_<arch>, and talks to it over gRPC.
package main

import (
	"os"

	"github.com/grafana/grafana-plugin-sdk-go/backend/datasource"
	"github.com/grafana/grafana-plugin-sdk-go/backend/log"

	"github.com/telemd/telemd/internal/grafana/panelquery"
	"github.com/telemd/telemd/plugin/internal/source"
)

func main() {
	if err := datasource.Manage(panelquery.PluginID, source.New, datasource.ManageOpts{}); err != nil {
		log.DefaultLogger.Error("the plugin stopped", "error", err)
		os.Exit(1)
	}
}
