package pages

import (
	"context"
	"time"

	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/web/internal/view"
)

// experimentRow is an experiment with how it stands at the moment.
type experimentRow struct {
	model.ExperimentSummary
	// Quiet means that it says it is running, and has not been heard from for so long that it may have been killed.
	Quiet bool
}

func (s Site) experimentRow(e model.ExperimentSummary) experimentRow {
	const leastSilence, usualRuns = 10 * time.Minute, 5
	usual := e.Updated.Sub(e.Started) / time.Duration(max(e.Played, 1))
	return experimentRow{e, e.State == model.ExperimentRunning && s.Query.Now().Sub(e.Updated) > max(leastSilence, usualRuns*usual)}
}

func (s Site) experiments(ctx context.Context, r Request, filter model.ExperimentFilter) (view.Page, error) {
	data := &struct {
		Filters  []view.Filter
		Rows     []experimentRow
		Pager    view.Pager
		Narrowed bool
	}{Narrowed: len(filter.Game)+len(filter.Kind)+len(filter.State)+len(filter.Finding)+filter.Offset > 0}
	var found []model.ExperimentSummary
	all := newReads(ctx)
	filter.Limit = pageSize + 1
	read(all, &found, s.Query.Experiments, filter)
	games := s.fieldFilters(all, r, model.RunFilter{}, "game")
	err := all.wait()
	data.Filters = append(games, view.Filter{
		Label: "Kind", Name: "kind", Any: "any", Chosen: r.Query.Get("kind"), Values: []string{model.ExperimentAB, model.ExperimentBisect, model.ExperimentTune},
	})

	found, data.Pager = paginate(r, found, filter.Offset)
	for _, e := range found {
		data.Rows = append(data.Rows, s.experimentRow(e))
	}
	filter.Limit = pageSize
	return view.Page{Template: "experiments", Title: "Experiments", Section: "/experiments", JSONURL: apiURL("/experiments", filter), Data: data}, err
}

func (s Site) experiment(ctx context.Context, r Request) (view.Page, error) {
	e, err := s.Query.Experiment(ctx, r.Params["id"])
	if err != nil {
		return view.Page{}, err
	}
	data := struct {
		model.Experiment
		Row        experimentRow
		Charts     []*view.Scatter
		Revisions  []view.RevisionRow
		Candidates []view.CandidateRow
	}{Experiment: e, Row: s.experimentRow(e.ExperimentSummary)}
	switch e.Kind {
	case model.ExperimentAB:
		data.Charts = view.PairCharts(e)
	case model.ExperimentBisect:
		data.Charts, data.Revisions = view.BisectCharts(e), view.RevisionRows(e)
	case model.ExperimentTune:
		data.Charts, data.Candidates = view.TuneCharts(e), view.CandidateRows(e)
	}
	return view.Page{Template: "experiment", Title: e.Kind + " " + e.Title, Section: "/experiments", JSONURL: apiURL("/experiments/"+e.ID, nil), Data: data}, nil
}

// bisects lists the searches that set out from a finding.
func (s Site) bisects(ctx context.Context, finding string) (rows []experimentRow, err error) {
	const most = 5
	found, err := s.Query.Experiments(ctx, model.ExperimentFilter{Finding: []string{finding}, Limit: most})
	for _, e := range found {
		rows = append(rows, s.experimentRow(e))
	}
	return rows, err
}
