package pages

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/web/internal/view"
)

type culpritsData struct {
	Filters  []view.Filter
	Narrowed bool
	// Name is the culprit to show build by build, if one is asked for.
	Name     string
	Culprits []culpritRow
	// More counts those that cost too little to be listed.
	More int
}

type culpritRow struct {
	api.Culprit
	Link, WorstLink string
	// Share compares the time that it added with the costliest's.
	Share       view.Bar
	NewestFirst []culpritBuildRow
}

type culpritBuildRow struct {
	api.CulpritBuild
	Share view.Bar
}

func newCulpritRow(r Request, c api.Culprit, mostMS float64) culpritRow {
	row := culpritRow{
		Culprit: c, Link: r.with("name", c.Name, "game", c.Game), Share: view.NewBar(0, c.TotalMS, 0, mostMS, "c5"),
		WorstLink: view.Link("/findings/"+c.WorstFinding, "frame", strconv.FormatUint(c.WorstFrame, 10)),
	}
	costliest := slices.MaxFunc(c.Builds, func(a, b api.CulpritBuild) int { return cmp.Compare(a.TotalMS, b.TotalMS) })
	for _, build := range slices.Backward(c.Builds) {
		row.NewestFirst = append(row.NewestFirst, culpritBuildRow{build, view.NewBar(0, build.TotalMS, 0, costliest.TotalMS, "c5")})
	}
	return row
}

func (s Site) culprits(ctx context.Context, r Request, request api.CulpritsRequest) (view.Page, error) {
	const most = 200
	data := culpritsData{Narrowed: len(api.EncodeQuery(request)) > 0, Name: lists.First(request.Name)}
	var culprits []api.Culprit
	all := newReads(ctx)
	read(all, &culprits, s.Query.Culprits, request)
	data.Filters = s.fieldFilters(all, r, model.RunFilter{Game: request.Game}, "game", "build", "branch", "device", "gpu", "kind", "zone")
	err := all.wait()
	data.Filters = r.addTraits(data.Filters)
	data.More = max(len(culprits)-most, 0)
	for _, c := range culprits[:len(culprits)-data.More] {
		data.Culprits = append(data.Culprits, newCulpritRow(r, c, culprits[0].TotalMS))
	}
	return view.Page{Template: "culprits", Title: "Culprits", Section: "/culprits", JSONURL: apiURL("/culprits", request), Data: data}, err
}
