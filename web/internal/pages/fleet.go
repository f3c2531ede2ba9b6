package pages

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
	"github.com/telemd/telemd/web/internal/view"
)

type fleetData struct {
	api.Fleet
	Filters  []view.Filter
	Narrowed bool
	Rows     []fleetRow
	// LowMS and HighMS are the ends of the strips' axis.
	LowMS, HighMS float64
	// ApartRuns lists the runs that stand apart, and ApartCut cuts the fleet by their trait, if it is not already.
	ApartRuns, ApartCut string
	Slower, Faster      string
}

type fleetRow struct {
	api.FleetGroup
	Name, Link string
	// Within cuts the group further.
	Within, WithinBy string
	Strip            view.Strip
	Share            string
	ShareBar, Range  view.Bar
}

func (s Site) fleet(ctx context.Context, r Request, request api.FleetRequest) (view.Page, error) {
	data := &fleetData{Narrowed: len(api.EncodeQuery(request.RunFilter)) > min(len(request.Game), 1)}
	page := view.Page{Template: "fleet", Title: "Fleet", Section: "/fleet", Data: data}
	if len(request.Game) == 0 {
		game, err := s.newestGame(ctx, request.RunFilter)
		if err != nil {
			return page, err
		}
		request.Game = lists.Optional(game)
	}
	request.Limit = pageSize
	all := newReads(ctx)
	read(all, &data.Fleet, s.Query.Fleet, request)
	filters := s.fieldFilters(all, r, model.RunFilter{Game: request.Game}, "game", "build", "kind", "scenario")
	if err := all.wait(); err != nil {
		return page, err
	}
	filters[0].Any, filters[0].Chosen = "", lists.First(request.Game)
	filters = r.addUnlisted(filters, "device", "config", "branch", "build_config", "role", "source", "match", "from", "to")
	data.Filters = append([]view.Filter{{Label: "Cut by", Name: "by", Values: data.Keys, Chosen: data.By}}, r.addTraits(filters)...)
	data.arrange(r, request)
	page.JSONURL = apiURL("/fleet", request)
	return page, nil
}

// newestGame is that of the newest playtest that matches, or else of the newest run.
func (s Site) newestGame(ctx context.Context, filter model.RunFilter) (string, error) {
	filter.Limit, filter.Offset = 1, 0
	playtests := filter
	playtests.Kind = []string{cmp.Or(lists.First(filter.Kind), telemetry.KindPlaytest)}
	for _, f := range []model.RunFilter{playtests, filter} {
		runs, err := s.Query.Store.Runs(ctx, f)
		if err != nil {
			return "", err
		}
		if len(runs) > 0 {
			return runs[0].Game, nil
		}
	}
	return "", nil
}

func (d *fleetData) arrange(r Request, request api.FleetRequest) {
	selection := request.RunFilter
	selection.Limit, selection.Offset = 0, 0
	narrowed := func(path, by string, traits ...api.Trait) string {
		return path + "?" + api.Narrow(api.EncodeQuery(api.FleetRequest{RunFilter: selection, By: by}), traits...).Encode()
	}
	var strips []view.Strip
	strips, d.LowMS, d.HighMS = view.NewStrips(d.Groups)
	withinBy := map[string]string{model.TraitGPU: model.TraitDriver, model.TraitMachine: "scenario"}[d.By]
	for i, g := range d.Groups {
		trait, share := api.Trait{Key: d.By, Value: cmp.Or(g.Group, model.NoValue)}, float64(g.SlowRuns)/float64(g.Runs)
		row := fleetRow{
			FleetGroup: g, Name: trait.Value, Link: narrowed("/runs", "", trait), WithinBy: cmp.Or(withinBy, model.TraitGPU), Strip: strips[i],
			Share:    fmt.Sprintf("%.0f%%", 100*share),
			ShareBar: view.NewBar(0, share, 0, 1, "c5"), Range: view.NewBar(g.SlowLow, g.SlowHigh, 0, 1, "c7"),
		}
		if g.Runs > 1 && slices.Contains(d.Keys, row.WithinBy) {
			row.Within = narrowed("/fleet", row.WithinBy, trait)
		}
		d.Rows = append(d.Rows, row)
	}
	if d.Apart != nil {
		d.ApartRuns = narrowed("/runs", "", d.Apart.Traits...)
		if key := d.Apart.Traits[0].Key; key != d.By {
			d.ApartCut = narrowed("/fleet", key, d.Apart.Traits[1:]...)
		}
	}
	if request.Offset > 0 {
		d.Slower = r.with("offset", strconv.Itoa(max(0, request.Offset-pageSize)))
	}
	if request.Offset+pageSize < d.GroupCount {
		d.Faster = r.with("offset", strconv.Itoa(request.Offset+pageSize))
	}
}
