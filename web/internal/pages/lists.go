package pages

import (
	"context"
	"slices"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/flight"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/web/internal/view"
)

// needAttention are the statuses of the problems that are still someone's to deal with.
var needAttention = []string{api.TriageNew, api.TriageAcknowledged}

// live makes one page for all who open it at the same time, as a team does when a playtest starts.
func (s Site) live() Maker {
	var making flight.Group[view.Page]
	return withQuery(func(ctx context.Context, _ Request, request api.LiveRequest) (view.Page, error) {
		return making.Do(ctx, api.EncodeQuery(request).Encode(), func(ctx context.Context) (view.Page, error) { return s.livePage(ctx, request) })
	})
}

func (s Site) livePage(ctx context.Context, request api.LiveRequest) (view.Page, error) {
	const recent = 10
	data := struct {
		Search, Stream string
		Live           api.Live
		Playing        []string
		Runs           []model.Run
		Problems       []model.Problem
	}{Search: request.Search, Stream: apiURL("/live/stream", request)}
	all := newReads(ctx)
	read(all, &data.Live, s.Query.Live, request)
	read(all, &data.Playing, s.Query.Values, api.ValuesRequest{Field: "run", RunFilter: model.RunFilter{State: lists.Optional(model.RunLive), Limit: 1}})
	// The live runs are on cards already.
	read(all, &data.Runs, s.Query.Runs, model.RunFilter{Game: request.Game, Traits: request.Traits, State: []string{model.RunEnded, model.RunLost}, Limit: recent})
	read(all, &data.Problems, s.Triage.Problems, model.ProblemFilter{Grouped: true, Game: request.Game, Traits: request.Traits, Status: needAttention, Limit: recent})
	err := all.wait()
	return view.Page{Template: "live", Title: "Live", Section: "/", Script: "live", HasCharts: true, JSONURL: apiURL("/live", request), Data: data}, err
}

func (s Site) runs(ctx context.Context, r Request, filter model.RunFilter) (view.Page, error) {
	data := struct {
		Filters  []view.Filter
		Narrowed bool
		AnyLive  bool
		Runs     []model.Run
		Pager    view.Pager
	}{Narrowed: len(api.EncodeQuery(filter)) > 0}
	all := newReads(ctx)
	filter.Limit = pageSize + 1
	read(all, &data.Runs, s.Query.Runs, filter)
	data.Filters = s.fieldFilters(all, r, model.RunFilter{Game: filter.Game}, "game", "build", "device", "gpu", "scenario", "config", "kind")
	if err := all.wait(); err != nil {
		return view.Page{}, err
	}
	data.Filters = append(data.Filters, view.Filter{
		Label: "State", Name: "state", Any: "any", Values: []string{model.RunLive, model.RunEnded, model.RunLost}, Chosen: lists.First(filter.State),
	})
	data.Filters = r.addTraits(r.addUnlisted(data.Filters, "match", "branch", "build_config", "role", "source", "from", "to"))
	data.Runs, data.Pager = paginate(r, data.Runs, filter.Offset)
	data.AnyLive = slices.ContainsFunc(data.Runs, func(run model.Run) bool { return run.State == model.RunLive })
	filter.Limit = pageSize
	return view.Page{Template: "runs", Title: "Runs", Section: "/runs", JSONURL: apiURL("/runs", filter), Data: data}, nil
}

func (s Site) importFiles(ctx context.Context, r Request) (view.Page, error) {
	all := newReads(ctx)
	labels := s.fieldFilters(all, r, model.RunFilter{}, "game", "build", "branch", "device", "scenario", "config", "zone")
	err := all.wait()
	for i := range labels {
		labels[i].Any = "the file's"
	}
	return view.Page{Template: "import", Title: "Import", Section: "/import", Script: "import", Data: labels}, err
}

func (s Site) status(ctx context.Context, _ Request) (view.Page, error) {
	return view.Page{Template: "status", Title: "Status", Section: "/status", JSONURL: apiURL("/status", nil), Data: s.Query.Status(ctx)}, nil
}
