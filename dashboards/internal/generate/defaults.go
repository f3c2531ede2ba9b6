package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/statetimeline"
)

// oldestGrafana is the version whose form the panels' options have.
const oldestGrafana = "12.3.0"

// correctDefaults undoes those of the SDK's defaults that Grafana draws badly, and that its builders cannot unset.
func correctDefaults(d *dashboard.Dashboard) {
	// The SDK takes the only placement that has a name, which folds a control away behind a button.
	for i := range d.Links {
		d.Links[i].Placement = nil
	}
	for i := range d.Annotations.List {
		d.Annotations.List[i].Placement = nil
	}
	for i, entry := range d.Panels {
		panel := entry.Panel
		panel.Id = new(uint32(i + 1))
		// With no version, Grafana migrates a panel from its oldest form, which ruins an XY chart.
		panel.PluginVersion = new(oldestGrafana)
		if options, ok := panel.Options.(*statetimeline.Options); ok {
			options.PerPage = nil // Any page size brings a pager, even for one page.
		}
		if panel.Type == "table" || panel.Type == "timeseries" {
			confineNoValue(panel.FieldConfig)
		}
	}
}

// confineNoValue keeps a panel's text for having no data out of its blank cells, and out of
// its tooltips in a gap. Grafana reads the panel's default for the one, and each field's for the others.
func confineNoValue(config *dashboard.FieldConfigSource) {
	if config.Defaults.NoValue == nil {
		return
	}
	config.Overrides = append(config.Overrides, dashboard.DashboardFieldConfigSourceOverrides{
		Matcher: dashboard.MatcherConfig{Id: "byRegexp", Options: "/.*/"}, Properties: set("noValue", nil),
	})
}
