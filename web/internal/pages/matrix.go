package pages

import (
	"cmp"
	"context"
	"slices"

	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
)

// matrix is the config by zone table, for one figure.
type matrix struct {
	Build, Figure, JSONURL string
	Figures                []matrixFigure
	Zones                  []string
	Rows                   []matrixRow
	Notes                  []string
}

type matrixFigure struct{ Name, Link string }

type matrixRow struct {
	Label, Run     string
	Runs, SlowRuns int
	// Cells follow the zones, and are nil where there is no figure.
	Cells []*matrixCell
}

type matrixCell struct{ MS, BudgetMS float64 }

// matrix returns nil if no final run matches.
func (s Site) matrix(ctx context.Context, r Request, filter model.RunFilter) (*matrix, error) {
	const mostPasses = 6
	table, err := s.Query.ZoneTable(ctx, filter)
	if _, other := userError(err); err != nil || len(table.Rows) == 0 {
		return nil, other
	}
	m := &matrix{
		Build: lists.First(filter.Build), Figure: cmp.Or(r.Query.Get("figure"), "p95"), JSONURL: apiURL("/report", filter),
		Zones: table.Zones, Notes: table.Notes,
	}
	for _, name := range slices.Concat([]string{"median", "p95", "p99", "game_ms", "gpu_ms"}, table.Passes[:min(len(table.Passes), mostPasses)]) {
		m.Figures = append(m.Figures, matrixFigure{name, r.with("figure", name) + "#matrix"})
	}
	for _, row := range table.Rows {
		out := matrixRow{Label: row.Label, Run: lists.First(row.Runs), Runs: len(row.Runs), Cells: make([]*matrixCell, len(table.Zones))}
		for _, cell := range row.Cells {
			if cell.Zone == "" {
				out.SlowRuns = cell.SlowRuns
			}
			ms, present := map[string]float64{"median": cell.MedianMS, "p95": cell.P95MS, "p99": cell.P99MS}[m.Figure]
			if !present {
				ms, present = cell.Stats[m.Figure]
			}
			if column := slices.Index(table.Zones, cell.Zone); present && column >= 0 {
				out.Cells[column] = &matrixCell{ms, cell.BudgetMS}
			}
		}
		m.Rows = append(m.Rows, out)
	}
	return m, nil
}
