package pages

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
	"github.com/telemd/telemd/web/internal/view"
)

const (
	// mostMatchLanes is how many of a match's runs are drawn. The table lists them all.
	mostMatchLanes = 16
	mostMatchRuns  = 500
	mostLaneMarks  = 500
)

type matchRequest struct {
	Game  string `json:"game"`
	Match string `json:"match"`
}

type matchData struct {
	matchRequest
	Started time.Time
	AnyLive bool
	// Members has the servers first, and then the clients with the most findings.
	Members, Drawn []matchMember
}

// matchMember is a run of a match, as matchlanes.js starts from it.
type matchMember struct {
	Run model.Run `json:"run"`
	// OffsetMS is how long after the match's first run it started.
	OffsetMS float64         `json:"offset_ms"`
	Findings []model.Finding `json:"findings"`
}

func (s Site) match(ctx context.Context, _ Request, request matchRequest) (view.Page, error) {
	if request.Game == "" || request.Match == "" {
		return view.Page{}, model.Invalid("this page needs a game and a match; open one of its runs, and choose Match")
	}
	filter := model.RunFilter{Game: []string{request.Game}, Match: []string{request.Match}, Limit: mostMatchRuns}
	runs, err := s.Query.Runs(ctx, filter)
	if len(runs) == 0 {
		return view.Page{}, cmp.Or(err, model.NotFound("the game %.80q has no match %.80q; Runs lists what has arrived", request.Game, request.Match))
	}
	data := &matchData{matchRequest: request, Started: runs[len(runs)-1].Started}
	slices.SortFunc(runs, serversFirst)
	for _, run := range runs {
		run.Settings = nil
		data.AnyLive = data.AnyLive || run.State == model.RunLive
		data.Members = append(data.Members, matchMember{run, float64(run.Started.Sub(data.Started).Milliseconds()), []model.Finding{}})
	}
	data.Drawn = data.Members[:min(len(runs), mostMatchLanes)]
	all := newReads(ctx)
	for i, member := range data.Drawn {
		read(all, &data.Drawn[i].Findings, s.Query.Findings, model.FindingFilter{Run: lists.Optional(member.Run.ID), Limit: mostLaneMarks})
	}
	return view.Page{
		Template: "match", Title: "Match " + request.Match, Section: "/runs", Script: "matchlanes", HasCharts: true,
		JSONURL: apiURL("/timelines", filter), Data: data,
	}, all.wait()
}

func serversFirst(a, b model.Run) int {
	switch a.Role {
	case b.Role:
		return cmp.Or(cmp.Compare(b.Findings, a.Findings), strings.Compare(a.ID, b.ID))
	case telemetry.RoleServer:
		return -1
	}
	return 1
}
