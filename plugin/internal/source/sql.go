package source

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/grafana/panelquery"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/plugin/internal/macro"
)

// maxSQLSeries stops a query that groups by something like the frame number from freezing the browser.
const maxSQLSeries = 500

// baseType finds a ClickHouse type's name inside the wrappers that do not change its values.
var baseType = regexp.MustCompile(`^(?:Nullable\(|LowCardinality\(|SimpleAggregateFunction\(\w+, )*([A-Za-z]+)`)

func (s *Source) sql(ctx context.Context, r request) (data.Frames, error) {
	query, err := macro.Scope{From: r.from, To: r.to, Interval: r.interval, Variables: r.Variables}.Expand(r.SQL)
	if err != nil {
		return nil, model.Invalid("%v", err)
	}
	result, err := s.runSQL(ctx, query)
	if err != nil {
		return nil, err
	}
	frames := data.Frames{sqlTable(result)}
	if r.Format == panelquery.FormatSeries {
		if frames, err = sqlSeries(frames[0]); err != nil {
			return nil, err
		}
	}
	frames[0].Meta.ExecutedQueryString = query
	return frames, nil
}

func sqlTable(result api.SQLResult) *data.Frame {
	frame := data.NewFrame("").SetMeta(&data.FrameMeta{PreferredVisualization: data.VisTypeTable})
	for i, c := range result.Columns {
		cells := make([]any, len(result.Rows))
		for row := range cells {
			cells[row] = result.Rows[row][i]
		}
		frame.Fields = append(frame.Fields, sqlField(c, cells))
	}
	return frame
}

func sqlField(c model.SQLColumn, cells []any) *data.Field {
	var name string
	if match := baseType.FindStringSubmatch(c.Type); match != nil {
		name = match[1]
	}
	switch name {
	case "Date", "DateTime":
		return column(c.Name, cells, asTime)
	case "Float", "BFloat", "Decimal":
		return column(c.Name, cells, asNumber)
	case "Int", "UInt":
		// A browser would round ids this large, so they stay text.
		if !slices.ContainsFunc(cells, func(cell any) bool { n := asNumber(cell); return n != nil && math.Abs(*n) >= 1<<53 }) {
			return column(c.Name, cells, asNumber)
		}
	}
	return column(c.Name, cells, asText)
}

func asText(cell any) *string {
	if cell == nil {
		return nil
	}
	if text, ok := cell.(string); ok {
		return &text
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(cell) // It was decoded from JSON.
	return new(strings.TrimSpace(out.String()))
}

func asNumber(cell any) *float64 {
	value, err := strconv.ParseFloat(fmt.Sprint(cell), 64)
	if err != nil {
		return nil
	}
	return present(value)
}

func asTime(cell any) *time.Time {
	for _, layout := range []string{time.RFC3339Nano, time.DateOnly} {
		if t, err := time.Parse(layout, fmt.Sprint(cell)); err == nil {
			return &t
		}
	}
	return nil
}

// sqlSeries sorts rows by their first time column, and gives each number
// column a series for each combination of the text columns.
func sqlSeries(table *data.Frame) (data.Frames, error) {
	times := table.TypeIndices(data.FieldTypeNullableTime)
	numbers := table.TypeIndices(data.FieldTypeNullableFloat64)
	if len(times) == 0 || len(numbers) == 0 {
		return nil, model.Invalid("series need a time column and a number column, as in SELECT $__timeGroup(time) AS at, max(frame_ms); or set the format to table")
	}
	groups := groupRows(table, table.Fields[times[0]])
	if len(groups)*len(numbers) > maxSQLSeries {
		return nil, model.Invalid("the query gives %d series, and the most is %d; group by fewer text columns", len(groups)*len(numbers), maxSQLSeries)
	}
	var frames data.Frames
	for _, g := range groups {
		slices.SortStableFunc(g.rows, func(a, b timedRow) int { return a.time.Compare(b.time) })
		at := column("time", g.rows, func(row timedRow) time.Time { return row.time })
		for _, index := range numbers {
			all := table.Fields[index]
			field := column(all.Name, g.rows, func(row timedRow) *float64 { value, _ := all.NullableFloatAt(row.index); return value })
			field.Labels, field.Config.DisplayNameFromDS = g.labels.Copy(), g.name
			if len(numbers) > 1 {
				// Alerting tells series apart by their labels alone.
				field.Labels["figure"], field.Config.DisplayNameFromDS = all.Name, join(" ", g.name, all.Name)
			}
			frames = append(frames, typed(data.FrameTypeTimeSeriesMulti, at, field))
		}
	}
	return orEmpty(frames, data.FrameTypeTimeSeriesMulti), nil
}

type timedRow struct {
	time  time.Time
	index int
}

type rowGroup struct {
	name   string
	labels data.Labels
	rows   []timedRow
}

// groupRows keeps the groups in the order that they first appear, so ORDER BY sets the legend's.
func groupRows(table *data.Frame, times *data.Field) (groups []*rowGroup) {
	known := map[string]*rowGroup{}
	texts := table.TypeIndices(data.FieldTypeNullableString)
	for row := range table.Rows() {
		at, _ := times.At(row).(*time.Time)
		if at == nil {
			continue
		}
		labels, values := data.Labels{}, make([]string, len(texts))
		for i, index := range texts {
			if text, _ := table.Fields[index].At(row).(*string); text != nil {
				values[i] = *text
			}
			labels[table.Fields[index].Name] = values[i]
		}
		key := fmt.Sprintf("%q", values)
		if known[key] == nil {
			known[key] = &rowGroup{name: join(" ", values...), labels: labels}
			groups = append(groups, known[key])
		}
		known[key].rows = append(known[key].rows, timedRow{*at, row})
	}
	return groups
}
