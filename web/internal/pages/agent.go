package pages

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/query"
	"github.com/telemd/telemd/web/internal/view"
)

// mostStays bounds the rows of an agent that flaps for an hour.
const mostStays = 1_000

// agentData is the tier history of one agent of a run.
type agentData struct {
	MostChanged []model.Agent
	Entity      string
	Stays       []agentStay
	Keys        []tierKey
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
	stays, err := service.TierHistory(ctx, run, a.Entity)
	for _, stay := range stays[:min(len(stays), mostStays)] {
		a.Stays = append(a.Stays, agentStay{TierStay: stay})
	}
	_, err = userError(err)
	return err
}

// arrange gives each stay its bar, in the colour that its tier has on the timeline.
func (a *agentData) arrange(run model.Run) {
	endMS := run.DurationS * 1000
	for _, stay := range a.Stays {
		endMS = max(endMS, stay.EndMS)
	}
	ranked := slices.SortedStableFunc(slices.Values(a.Stays), func(x, y agentStay) int {
		return cmp.Compare(query.TierRank(run, x.System, x.Tier), query.TierRank(run, y.System, y.Tier))
	})
	classes, next := map[string]string{}, 0
	for _, stay := range ranked {
		if classes[stay.Tier] == "" {
			next = max(next, query.TierRank(run, stay.System, stay.Tier))
			classes[stay.Tier], next = fmt.Sprint("c", next%view.SeriesColours), next+1
			a.Keys = append(a.Keys, tierKey{stay.Tier, classes[stay.Tier]})
		}
	}
	for i, stay := range a.Stays {
		a.Stays[i].Bar = view.NewBar(stay.StartMS, stay.EndMS, 0, endMS, classes[stay.Tier])
	}
}
