package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/barchart"
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/statetimeline"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/xychart"

	"github.com/telemd/telemd/internal/grafana/panelquery"
)

// panelBuilder is what the SDK's builders for each type of panel have in common.
type panelBuilder[Self any] interface {
	Title(string) Self
	Description(string) Self
	Datasource(common.DataSourceRef) Self
	WithTarget(cog.Builder[variants.Dataquery]) Self
	Span(uint32) Self
	Height(uint32) Self
}

// source is a panel's one query: a query of our plugin's, or SQL for the ClickHouse data source.
type source any

func panel[B panelBuilder[B]](builder B, title, description string, from source) B {
	builder = builder.Title(title).Description(description).Span(12).Height(8)
	if q, ours := from.(query); ours {
		return builder.Datasource(chosenSource(panelquery.PluginID)).WithTarget(target(q))
	}
	return builder.Datasource(chosenSource(panelquery.ClickHousePluginID)).WithTarget(from.(clickHouseSQL))
}

// The SDK's defaults hide the legend and leave the tooltip's mode empty.
func legend() *common.VizLegendOptionsBuilder {
	return common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)
}

func tooltip(mode common.TooltipDisplayMode) *common.VizTooltipOptionsBuilder {
	return common.NewVizTooltipOptionsBuilder().Mode(mode).Sort(common.SortOrderDescending)
}

// palette gives each series a colour. With no scheme, a field takes its colour from its thresholds.
func palette() *dashboard.FieldColorBuilder {
	return dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdPaletteClassic)
}

func lines(title, description, unit string, from source) *timeseries.PanelBuilder {
	return panel(timeseries.NewPanelBuilder(), title, description, from).Unit(unit).AxisSoftMin(0).ColorScheme(palette()).
		LineWidth(1).ShowPoints(common.VisibilityModeAuto).Legend(legend()).Tooltip(tooltip(common.TooltipDisplayModeMulti))
}

// budgeted draws the threshold that comes with the data, as each run has a budget of its own.
func budgeted(title, description, unit string, from source) *timeseries.PanelBuilder {
	return lines(title, description, unit, from).Thresholds(steps("transparent")).
		ThresholdsStyle(common.NewGraphThresholdsStyleConfigBuilder().Mode(common.GraphThresholdsStyleModeDashed))
}

// shares is on a logarithmic scale, or one loading screen would flatten every game's line.
func shares(title, description string, q query) *timeseries.PanelBuilder {
	return budgeted(title, description+" The scale is logarithmic.", "percent", q).
		ScaleDistribution(common.NewScaleDistributionConfigBuilder().Type(common.ScaleDistributionLog).Log(10))
}

func stacked(title, description, unit string, from source) *timeseries.PanelBuilder {
	return lines(title, description, unit, from).LineWidth(0).FillOpacity(70).ShowPoints(common.VisibilityModeNever).
		Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal).Group("A"))
}

// ofRun charts stats of the chosen run. An empty reduce keeps the spikes.
func ofRun(reduce string, stats ...string) query {
	return query{Kind: "series", Filter: filter("run"), Stats: stats, Reduce: reduce}
}

// absent is the text of a run's empty chart. A run that lies outside the time range leaves it empty too.
func absent(stats string) string { return "No " + stats + " for this run and time range" }

// steps is a base colour, and red from the limit on, if one is given.
func steps(base string, limit ...float64) *dashboard.ThresholdsConfigBuilder {
	all := []dashboard.Threshold{{Color: base}}
	for _, value := range limit {
		all = append(all, dashboard.Threshold{Color: "red", Value: &value})
	}
	return dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps(all)
}

// figure is one large number. Without thresholds of its own, Grafana would turn it red at 80.
func figure(title, description, unit string, from source) *stat.PanelBuilder {
	return panel(stat.NewPanelBuilder(), title, description, from).Unit(unit).Span(4).Height(4).
		GraphMode(common.BigValueGraphModeNone).Orientation(common.VizOrientationAuto).Thresholds(steps("text")).
		ReduceOptions(reducer("lastNotNull"))
}

func reducer(calculation string) *common.ReduceDataOptionsBuilder {
	return common.NewReduceDataOptionsBuilder().Calcs([]string{calculation})
}

func lanes(title, description string, q query) *statetimeline.PanelBuilder {
	return panel(statetimeline.NewPanelBuilder(), title, description, q).Span(24).
		ColorScheme(palette()).
		ShowValue(common.VisibilityModeAuto).Legend(legend().ShowLegend(false)).Tooltip(tooltip(common.TooltipDisplayModeSingle))
}

func bars(title, description, unit, x string, q query) *barchart.PanelBuilder {
	return panel(barchart.NewPanelBuilder(), title, description, q).Unit(unit).XField(x).ColorScheme(palette()).
		Orientation(common.VizOrientationVertical).Legend(legend()).Tooltip(tooltip(common.TooltipDisplayModeMulti))
}

func histogram(description string, f map[string][]string, anyTime bool) *barchart.PanelBuilder {
	return bars("Frame-time histogram", description, "short", "bin", query{Kind: "histogram", Filter: f, AnyTime: anyTime}).
		WithTransformation(dashboard.DataTransformerConfig{
			Id: "filterFieldsByName", Options: map[string]any{"include": map[string]any{"names": []string{"bin", "frames"}}},
		}).
		ScaleDistribution(common.NewScaleDistributionConfigBuilder().Type(common.ScaleDistributionSymlog).Log(10)).
		ShowValue(common.VisibilityModeNever).XTickLabelSpacing(100).Legend(legend().ShowLegend(false))
}

// ranking is a bar for each stat of the chosen run, the largest first.
func ranking(title, description string, stats ...string) *barchart.PanelBuilder {
	q := query{Kind: "stats", Filter: filter("run"), Stats: stats, Metrics: []string{"mean", "p95"}, AnyTime: true}
	return bars(title, description, "ms", "stat", q).Orientation(common.VizOrientationHorizontal)
}

func heatMap(title, description string, q query) *xychart.PanelBuilder {
	q.Kind = "heatmap"
	named := func(field string) xychart.MatcherConfig { return xychart.MatcherConfig{Id: "byName", Options: field} }
	cells := xychart.XYSeriesConfig{
		Frame: &xychart.XychartXYSeriesConfigFrame{Matcher: xychart.MatcherConfig{Id: "byIndex", Options: 0}},
		X:     &xychart.XychartXYSeriesConfigX{Matcher: named("x")},
		Y:     &xychart.XychartXYSeriesConfigY{Matcher: named("y")},
		Color: &xychart.XychartXYSeriesConfigColor{Matcher: named("value")},
	}
	return panel(xychart.NewPanelBuilder(), title, description+" Blue is the lowest on this map, and red the highest.", q).
		Mapping(xychart.SeriesMappingManual).Series([]cog.Builder[xychart.XYSeriesConfig]{built[xychart.XYSeriesConfig]{cells}}).
		Show(xychart.XYShowModePoints).PointShape(xychart.PointShapeSquare).FillOpacity(100).
		PointSize(xychart.NewXychartFieldConfigPointSizeBuilder().Fixed(10)).FieldMinMax(true).
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdContinuousBlYlRd)).
		Legend(legend().ShowLegend(false)).Tooltip(tooltip(common.TooltipDisplayModeSingle))
}

// built is a builder for a value that is ready.
type built[T any] struct{ value T }

func (b built[T]) Build() (T, error) { return b.value, nil }
