package pages

import (
	"cmp"
	"context"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
	"github.com/telemd/telemd/web/internal/view"
)

type buildData struct {
	Game, Build, Branch string
	// Branches are all those that the build was run on.
	Branches []string
	Evidence *evidence
	Verdict  verdictData
	// NoVerdict says why the gate has none.
	NoVerdict string
	Matrix    *matrix
	// Bisects set out from the Evidence's finding, and BisectCommand starts one.
	Bisects       []experimentRow
	BisectCommand string
}

func (s Site) build(ctx context.Context, r Request, request api.GateRequest) (view.Page, error) {
	if request.Game == "" || request.Build == "" {
		return view.Page{}, model.Invalid("this page needs a game and a build; choose one under Builds")
	}
	runs := model.RunFilter{Game: []string{request.Game}, Build: []string{request.Build}}
	nightlies := api.ValuesRequest{Field: "branch", RunFilter: runs}
	nightlies.Kind = []string{cmp.Or(request.Kind, telemetry.KindNightly)}
	branches, err := s.Query.Values(ctx, nightlies)
	if err != nil {
		return view.Page{}, err
	}
	if len(branches) > 1 {
		request.Branch = cmp.Or(request.Branch, branches[0])
	}
	runs.Branch = lists.Optional(request.Branch)

	data := &buildData{Game: request.Game, Build: request.Build, Branch: cmp.Or(request.Branch, lists.First(branches)), Branches: branches}
	all := newReads(ctx)
	all.group.Go(func() (err error) {
		data.Matrix, err = s.matrix(all.ctx, r, runs)
		return err
	})
	all.group.Go(func() error {
		verdict, err := s.History.Gate(all.ctx, request)
		data.Verdict = arrangeVerdict(r, verdict, r.Query.Get("series"))
		data.NoVerdict, err = userError(err)
		return err
	})
	return buildPage(request, data), all.wait()
}

func buildPage(request api.GateRequest, data *buildData) view.Page {
	return view.Page{
		Template: "build", Title: request.Game + " " + request.Build, Section: "/builds", Script: "trends", HasCharts: true,
		JSONURL: apiURL("/gate", request), Data: data,
	}
}

// regression shows a finding's shift as it now stands, and its series on either side of it. The
// verdict on its first build is left out: that may have come before there was enough to go by.
func (s Site) regression(ctx context.Context, r Request, about *evidence) (view.Page, error) {
	record, err := s.History.Shift(ctx, about.Finding)
	if err != nil {
		return view.Page{}, err
	}
	shift, series := record.Shift, record.Series
	request := api.GateRequest{Game: series.Game, Build: record.Reached.Build, Branch: series.Branch}
	if shift.Kind == api.ShiftDrift {
		request.Baseline = shift.LastGood.Build
	}
	verdict, err := s.History.Gate(ctx, request)
	if _, err := userError(err); err != nil {
		return view.Page{}, err
	}
	if i := slices.IndexFunc(verdict.Regressions, func(s model.Shift) bool { return s.Finding == shift.Finding }); i >= 0 {
		shift.Breaks = verdict.Regressions[i].Breaks
	}
	if !r.Query.Has("zone") {
		r.Query.Set("zone", shift.MeasuredIn)
	}

	data := &buildData{Game: series.Game, Build: about.Finding.Build, Branch: series.Branch, Evidence: about}
	standing, tone := "regressed", "tone-bad"
	switch {
	case !record.Worse:
		standing, tone = "improved", "tone-good"
	case record.State != analysis.StateOpen:
		standing, tone = record.State, "tone-none"
	case about.Own().Status == api.TriageExpected:
		standing, tone = api.TriageExpected, "tone-none"
	default:
		data.BisectCommand = shift.BisectCommand()
	}
	// This page is that finding's own, so it needs no link to it.
	shift.Finding = ""
	data.Verdict = verdictData{Narrowed: true, Shifts: []shiftData{arrangeShift(shift, series, standing, tone)}}
	for _, part := range verdict.Series {
		if part.Series.ID == series.ID {
			part.Verdict = ""
			data.Verdict.Parts = []seriesData{arrangeSeries(r, part)}
			data.Verdict.Parts[0].Open = true
		}
	}
	data.Bisects, err = s.bisects(ctx, about.Finding.ID)
	return buildPage(request, data), err
}
