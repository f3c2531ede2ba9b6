package source

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/telemetry"
)

// configs is the table of `telemd report`.
func (s *Source) configs(ctx context.Context, r request) (data.Frames, error) {
	stat, err := only("stat", r.Stats)
	if err != nil {
		return nil, err
	}
	// A time range would select every build in it.
	r.from, r.to = time.Time{}, time.Time{}
	table, err := get[api.ZoneTable](ctx, s, "/report", r.runFilter())
	if err != nil {
		return nil, err
	}
	fields := []*data.Field{
		column("config", table.Rows, func(row api.ZoneRow) string { return row.Label }),
		column("build", table.Rows, func(row api.ZoneRow) string { return row.Build }),
	}
	for _, zone := range table.Zones {
		var budgets []float64
		field := number(cmp.Or(zone, "(whole run)"), unitMS, table.Rows, func(row api.ZoneRow) float64 {
			at := slices.IndexFunc(row.Cells, func(cell api.ZoneCell) bool { return cell.Zone == zone })
			if at < 0 {
				return math.NaN()
			}
			budgets = append(budgets, row.Cells[at].BudgetMS)
			return cellFigure(row.Cells[at], stat, r.Reduce)
		})
		// A column has one threshold, so rows with different budgets get none.
		budgets = slices.Compact(budgets)
		if len(budgets) == 1 && hasFrameBudget(stat) {
			limited(field, budgets[0]*(1+analysis.BudgetMargin))
		}
		fields = append(fields, field)
	}
	frames := r.table(fields)
	for _, note := range table.Notes {
		frames[0].AppendNotices(data.Notice{Severity: data.NoticeSeverityInfo, Text: note})
	}
	return frames, nil
}

func cellFigure(cell api.ZoneCell, stat, figure string) float64 {
	if strings.EqualFold(stat, telemetry.FrameStat) {
		return map[string]float64{"p50": cell.MedianMS, "p95": cell.P95MS, "p99": cell.P99MS}[figure]
	}
	for name, mean := range cell.Stats {
		if strings.EqualFold(name, stat) {
			return mean
		}
	}
	return math.NaN()
}
