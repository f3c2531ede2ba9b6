package zonetable

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

// shownPasses is how many passes fit beside each other. CSV and JSON hold them all.
const shownPasses = 6

// sheet is one table of a report that people read.
type sheet struct {
	title  string
	header []string
	rows   [][]string
}

// sheets lays the report out. Without byZone it covers only the whole of each run.
func sheets(t api.ZoneTable, byZone bool) []sheet {
	if !byZone {
		t.Zones = []string{""}
	}
	var all []sheet
	if len(t.Zones) > 1 {
		all = append(all, zoneSheet(t))
	}
	all = append(all, overallSheet(t))
	if len(t.Passes) > 0 {
		all = append(all, passSheet(t))
	}
	return all
}

func zoneSheet(t api.ZoneTable) sheet {
	zones := t.Zones[:len(t.Zones)-1]
	s := sheet{title: "Frame ms by zone, median / p95 (! marks a p95 over budget)", header: append([]string{"config"}, zones...)}
	anySlow := false
	for _, row := range t.Rows {
		cells := []string{row.Label}
		for _, zone := range zones {
			text := "-"
			if cell, found := cellIn(row, zone); found {
				text = ms(cell.MedianMS) + " / " + markedP95(cell)
				if cell.Runs > 1 && cell.SlowRuns > 0 {
					text, anySlow = text+", "+slowShare(cell)+" slow", true
				}
			}
			cells = append(cells, text)
		}
		s.rows = append(s.rows, cells)
	}
	if anySlow {
		s.title += ", and the share of runs with such a p95"
	}
	return s
}

func overallSheet(t api.ZoneTable) sheet {
	s := sheet{
		title:  "Whole runs, in ms (the median run's figures; a slow run has a p95 over budget; the change is the mean's, against the first row)",
		header: []string{"config", "runs", "slow", "median", "p95", "mean", "change", "fps", "over budget", "game", "render", "gpu"},
	}
	for i, row := range t.Rows {
		cell, _ := cellIn(row, "")
		change := "-"
		if first, _ := cellIn(t.Rows[0], ""); i > 0 && first.MeanMS > 0 {
			change = fmt.Sprintf("%+.1f%%", 100*(cell.MeanMS/first.MeanMS-1))
		}
		s.rows = append(s.rows, append([]string{
			row.Label, strconv.Itoa(cell.Runs), slowCount(cell), ms(cell.MedianMS), markedP95(cell), ms(cell.MeanMS), change,
			fmt.Sprintf("%.1f", cell.FPS), fmt.Sprintf("%.1f%%", 100*cell.OverBudget),
		}, stats(cell, model.Threads(), ms, "-")...))
	}
	return s
}

func passSheet(t api.ZoneTable) sheet {
	passes := t.Passes[:min(len(t.Passes), shownPasses)]
	s := sheet{title: "GPU passes, mean ms", header: []string{"config", "zone", "gpu"}}
	if len(passes) < len(t.Passes) {
		s.title += fmt.Sprintf(" (the dearest %d of %d; CSV and JSON hold them all)", len(passes), len(t.Passes))
	}
	for _, pass := range passes {
		s.header = append(s.header, pass[len(passPrefix):])
	}
	for _, zone := range t.Zones {
		for _, row := range t.Rows {
			cell, _ := cellIn(row, zone)
			if slices.ContainsFunc(t.Passes, func(pass string) bool { _, has := cell.Stats[pass]; return has }) {
				s.rows = append(s.rows, append([]string{row.Label, cmp.Or(zone, "(all)")}, stats(cell, append([]string{"gpu_ms"}, passes...), ms, "-")...))
			}
		}
	}
	return s
}

func cellIn(row api.ZoneRow, zone string) (api.ZoneCell, bool) {
	if i := slices.IndexFunc(row.Cells, func(cell api.ZoneCell) bool { return cell.Zone == zone }); i >= 0 {
		return row.Cells[i], true
	}
	return api.ZoneCell{}, false
}

func stats(cell api.ZoneCell, names []string, format func(float64) string, absent string) (texts []string) {
	for _, name := range names {
		if value, reported := cell.Stats[name]; reported {
			texts = append(texts, format(value))
		} else {
			texts = append(texts, absent)
		}
	}
	return texts
}

func markedP95(cell api.ZoneCell) string {
	if cell.P95MS > (1+analysis.BudgetMargin)*cell.BudgetMS {
		return ms(cell.P95MS) + " !"
	}
	return ms(cell.P95MS)
}

func slowCount(cell api.ZoneCell) string {
	if cell.SlowRuns == 0 {
		return "0"
	}
	return fmt.Sprintf("%d (%s)", cell.SlowRuns, slowShare(cell))
}

// slowShare does not round a few slow runs away.
func slowShare(cell api.ZoneCell) string {
	if cell.SlowShare < 0.01 {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", 100*cell.SlowShare)
}

func ms(value float64) string { return strconv.FormatFloat(value, 'f', 2, 64) }
