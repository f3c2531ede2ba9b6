package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/internal/model"
)

// CandidateRow is a candidate of a tune, with its runs.
type CandidateRow struct {
	model.TuneResult
	Place  int
	Played []model.ExperimentRun
}

// CandidateRows lists a tune's candidates, the cheapest first.
func CandidateRows(e model.Experiment) (rows []CandidateRow) {
	runs := runsBySubject(e)
	for i, result := range e.Tune.Tried {
		rows = append(rows, CandidateRow{result, i, runs[result.Name]})
	}
	slices.SortStableFunc(rows, func(a, b CandidateRow) int { return model.CheapestFirst(a.TuneResult, b.TuneResult) })
	return rows
}

// TuneCharts draws the trade-off between the metric and each limit, and the metric by candidate.
func TuneCharts(e model.Experiment) (charts []*Scatter) {
	rows := slices.DeleteFunc(CandidateRows(e), func(row CandidateRow) bool { return row.Runs == 0 })
	if len(rows) == 0 {
		return nil
	}
	// The best comes first, so that no other label takes its room.
	if at := slices.IndexFunc(rows, func(row CandidateRow) bool { return row.Standing == model.StandingBest }); at > 0 {
		rows[0], rows[at] = rows[at], rows[0]
	}
	var values []float64
	for _, row := range rows {
		values = append(values, row.Value-row.Margin, row.Value+row.Margin)
	}
	y := axisOver(values...)
	for i := range e.Tune.Limits {
		charts = append(charts, tradeOff(e, rows, i, y))
	}
	byCandidate := newScatter(metricTitle(e)+", with 95% bounds", strings.Join(e.Tune.Keys, " / "), axisOfPlaces(len(e.Tune.Tried)), y)
	byCandidate.tickPlaces(lists.Map(e.Tune.Tried, func(result model.TuneResult) string { return valuesOf(e, result) }))
	for _, row := range rows {
		x := float64(row.Place)
		byCandidate.line(x, row.Value-row.Margin, x, row.Value+row.Margin, "stroke "+standingClass(row.TuneResult))
		byCandidate.candidate(e, row, x)
	}
	return append(charts, byCandidate)
}

func tradeOff(e model.Experiment, rows []CandidateRow, index int, y axis) *Scatter {
	limit := e.Tune.Limits[index]
	figures := lists.Map(rows, func(row CandidateRow) float64 { return row.Limits[index] })
	s := newScatter(metricTitle(e)+", against "+limit.Metric, limit.Metric, axisOver(append(figures, limit.Bound)...), y)
	s.tickValues()
	beyond := s.x.high
	if limit.IsFloor() {
		beyond = s.x.low
	}
	s.column(limit.Bound, y.low, beyond, y.high, "band faint c5", "Breaks "+limit.Text(), "")
	s.line(limit.Bound, y.low, limit.Bound, y.high, "budget")
	frontier := e.Tune.Frontier(index)
	for i := 1; i < len(frontier); i++ {
		s.line(frontier[i-1].Limits[index], frontier[i-1].Value, frontier[i].Limits[index], frontier[i].Value, "stroke c7")
	}
	const allLabelledUpTo = 16
	for i, row := range rows {
		s.candidate(e, row, figures[i])
		if len(rows) <= allLabelledUpTo || slices.ContainsFunc(frontier, func(on model.TuneResult) bool { return on.Name == row.Name }) {
			s.label(figures[i], row.Value, besideDot, valuesOf(e, row.TuneResult))
		}
	}
	return s
}

func (s *Scatter) candidate(e model.Experiment, row CandidateRow, x float64) {
	title := fmt.Sprintf("%s: %s", row.Name, amount(row.Value, e.Unit))
	for i, limit := range e.Tune.Limits {
		title += fmt.Sprintf(", %s %s", limit.Metric, plaintext.Precise(row.Limits[i]))
	}
	s.dot(x, row.Value, standingClass(row.TuneResult), title+" ("+row.Standing+")", fmt.Sprint("#candidate-", row.Place))
}

func standingClass(result model.TuneResult) string {
	switch {
	case result.Standing == model.StandingBest:
		return "c2 best"
	case result.Kept:
		return "c0"
	}
	return "c5 hollow"
}

func valuesOf(e model.Experiment, result model.TuneResult) string {
	const longest = 18
	values := lists.Map(e.Tune.Keys, func(key string) string { return result.Settings[key] })
	return text.Clip(cmp.Or(strings.Join(values, "/"), result.Name), longest)
}
