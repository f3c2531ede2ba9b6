package pages

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/query"
	"github.com/telemd/telemd/web/internal/view"
)

// staysShown is a page of the stays of an agent that flaps for an hour.
const staysShown = 1_000

// agentData is the tier history of an entity number in each system that uses it.
type agentData struct {
	MostChanged []model.Agent
	Entity      string
	Histories   []agentHistory
	stays       []api.TierStay
}

// agentHistory is a page of one agent's stays: those from First to Last of Total, counted from 1.
type agentHistory struct {
	System             string
	Stays              []agentStay
	Keys               []tierKey
	First, Last, Total int
	// Earlier and Later lead to the other pages.
	Earlier, Later string
}

type agentStay struct {
	api.TierStay
	Bar view.Bar
}

type tierKey struct{ Tier, Class string }

// Any says whether the run has agents to show.
func (a agentData) Any() bool { return len(a.MostChanged) > 0 }

// read takes the agent that was asked for, or the finding's, or the one that changed tier most.
func (a *agentData) read(ctx context.Context, service *query.Service, run, asked string, about *evidence) (err error) {
	a.MostChanged, err = service.Agents(ctx, run)
	if err != nil || !a.Any() {
		return err
	}
	if about != nil && about.Finding.Entity != 0 {
		a.Entity = fmt.Sprint(about.Finding.Entity)
	}
	// A history reads all of the run's events, so it waits to be asked for.
	a.Entity = cmp.Or(asked, a.Entity)
	if a.Entity == "" {
		return nil
	}
	a.stays, err = service.TierHistory(ctx, run, a.Entity)
	_, err = userError(err)
	return err
}

// arrange gives each system its page of stays, after the first skip of them.
func (a *agentData) arrange(run model.Run, skip int) {
	bySystem := map[string][]api.TierStay{}
	for _, stay := range a.stays {
		bySystem[stay.System] = append(bySystem[stay.System], stay)
	}
	from := func(stay int) string { return view.Link("", "agent", a.Entity, "stay", stay) + "#agents" }
	for _, system := range slices.Sorted(maps.Keys(bySystem)) {
		stays := bySystem[system]
		first := min(skip, (len(stays)-1)/staysShown*staysShown)
		h := agentHistory{System: system, First: first + 1, Last: min(first+staysShown, len(stays)), Total: len(stays)}
		if first > 0 {
			h.Earlier = from(max(0, first-staysShown))
		}
		if h.Last < h.Total {
			h.Later = from(h.Last)
		}
		h.draw(run, stays[first:h.Last], max(run.DurationS*1000, stays[len(stays)-1].EndMS))
		a.Histories = append(a.Histories, h)
	}
}

// draw gives each stay its bar, in the colour that its tier has on the timeline.
func (h *agentHistory) draw(run model.Run, stays []api.TierStay, endMS float64) {
	ranked := slices.SortedStableFunc(slices.Values(stays), func(x, y api.TierStay) int {
		return cmp.Compare(query.TierRank(run, h.System, x.Tier), query.TierRank(run, h.System, y.Tier))
	})
	classes, next := map[string]string{}, 0
	for _, stay := range ranked {
		if classes[stay.Tier] == "" {
			next = max(next, query.TierRank(run, h.System, stay.Tier))
			classes[stay.Tier], next = fmt.Sprint("c", next%view.SeriesColours), next+1
			h.Keys = append(h.Keys, tierKey{stay.Tier, classes[stay.Tier]})
		}
	}
	for _, stay := range stays {
		h.Stays = append(h.Stays, agentStay{stay, view.NewBar(stay.StartMS, stay.EndMS, 0, endMS, classes[stay.Tier])})
	}
}
