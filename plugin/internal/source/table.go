package source

import (
	"fmt"
	"math"
	"slices"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/grafana/panelquery"
	"github.com/telemd/telemd/internal/lib/lists"
)

// Grafana's names for our units.
const (
	unitMS      = "ms"
	unitSeconds = "s"
	unitPercent = "percent"
	unitBytes   = "bytes"
	unitCount   = "short"
	unitFPS     = "suffix:fps"
)

func grafanaUnit(unit string) string {
	switch unit {
	case "", unitMS:
		return unit
	case "count":
		return unitCount
	case "MB":
		return "mbytes"
	}
	return "suffix:" + unit
}

func column[Row, Value any](name string, rows []Row, get func(Row) Value) *data.Field {
	values := lists.Map(rows, get)
	return data.NewField(name, nil, values).SetConfig(&data.FieldConfig{})
}

// number is a column in which NaN is null.
func number[Row any](name, unit string, rows []Row, get func(Row) float64) *data.Field {
	field := column(name, rows, func(row Row) *float64 { return present(get(row)) })
	field.Config.Unit = unit
	return field
}

func present(value float64) *float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}

// limited colours a field red past a limit, which charts can also draw as a line.
func limited(field *data.Field, limit float64) *data.Field {
	field.Config.Thresholds = &data.ThresholdsConfig{
		Mode: data.ThresholdsModeAbsolute,
		Steps: []data.Threshold{
			data.NewThreshold(math.Inf(-1), "green", ""),
			// Grafana's steps include their lower edge, and being at a limit is within it.
			data.NewThreshold(math.Nextafter(limit, math.Inf(1)), "red", ""),
		},
	}
	return field
}

func shareOfBudget[Row any](rows []Row, p95AndBudget func(Row) (float64, float64)) *data.Field {
	return limited(number("p95_of_budget", unitPercent, rows, func(row Row) float64 {
		p95, budget := p95AndBudget(row)
		return 100 * p95 / budget
	}), 100*(1+analysis.BudgetMargin))
}

// figures keeps the fields that the query's metrics name, in that order.
func (r request) figures(fields ...*data.Field) []*data.Field {
	if len(r.Metrics) == 0 {
		return fields
	}
	var kept []*data.Field
	for _, name := range r.Metrics {
		if at := slices.IndexFunc(fields, func(f *data.Field) bool { return f.Name == name }); at >= 0 {
			kept = append(kept, fields[at])
		}
	}
	return kept
}

// table returns the fields in the query's format. As numbers, a row is known by its key columns.
func (r request) table(fields []*data.Field, keys ...string) data.Frames {
	frame := data.NewFrame(r.Kind, fields...).SetMeta(&data.FrameMeta{PreferredVisualization: data.VisTypeTable})
	if r.Format == panelquery.FormatNumbers {
		return asNumbers(frame, keys)
	}
	r.noteLimit(frame, frame.Rows())
	return data.Frames{frame}
}

// noteLimit warns that rows may be missing. A limit of 1 asks for the newest, and needs no warning.
func (r request) noteLimit(frame *data.Frame, read int) {
	if read == r.Limit && r.Limit > 1 {
		frame.AppendNotices(data.Notice{
			Severity: data.NoticeSeverityInfo,
			Text:     fmt.Sprintf("The limit of %d was reached. Narrow the filters or the time range, or raise the limit.", r.Limit),
		})
	}
}

// asNumbers gives each figure of each row a frame and labels of its own, as alerting needs.
func asNumbers(table *data.Frame, keys []string) data.Frames {
	var frames data.Frames
	for row := range table.Rows() {
		labels := data.Labels{}
		for _, key := range keys {
			field, _ := table.FieldByName(key)
			labels[key] = fmt.Sprint(field.At(row))
		}
		for _, field := range table.Fields {
			if !field.Type().Numeric() {
				continue
			}
			own := labels.Copy()
			own["figure"] = field.Name
			value, _ := field.NullableFloatAt(row)
			one := data.NewField(field.Name, own, []*float64{value}).SetConfig(field.Config)
			frames = append(frames, typed(data.FrameTypeNumericMulti, one))
		}
	}
	return orEmpty(frames, data.FrameTypeNumericMulti)
}

func typed(kind data.FrameType, fields ...*data.Field) *data.Frame {
	return data.NewFrame("", fields...).SetMeta(&data.FrameMeta{Type: kind, TypeVersion: data.FrameTypeVersion{0, 1}})
}

// orEmpty says "no data" the way that Grafana's data plane does: one typed frame with no fields.
func orEmpty(frames data.Frames, kind data.FrameType) data.Frames {
	if len(frames) == 0 {
		return data.Frames{typed(kind)}
	}
	return frames
}
