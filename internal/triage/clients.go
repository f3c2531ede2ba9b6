package triage

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// slack allows for the network's delay, and for machines' clocks that disagree a little.
const slack = time.Second

// Clients says what each client of a match was showing during a finding on its
// server, the slowest in play first. It is empty for the findings of any other run.
func (s *Service) Clients(ctx context.Context, findingID string) ([]api.MatchClient, error) {
	findings, err := s.findings(ctx, findingID)
	if err != nil {
		return nil, err
	}
	if len(findings) == 0 {
		return nil, model.NotFound("there is no finding %.80q; `telemd findings` lists them", findingID)
	}
	from, to := findings[0].Time.Add(-slack), findings[0].EndTime.Add(slack)
	runs, err := s.clientRuns(ctx, findings[0], from, to)
	if err != nil || len(runs) == 0 {
		return []api.MatchClient{}, err
	}
	ids := slices.Sorted(maps.Keys(runs))
	theirs, err := s.store.Findings(ctx, model.FindingFilter{Run: ids, From: from, To: to})
	if err != nil {
		return nil, err
	}
	clients := []api.MatchClient{}
	err = s.store.EachTimeline(ctx, ids, func(id string, t *analysis.Timeline) {
		run := runs[id]
		onItsClock := func(at time.Time) float64 { return float64(at.Sub(run.Started)) / float64(time.Millisecond) }
		if worst, played := slowest(t, onItsClock(from), onItsClock(to)); played {
			clients = append(clients, api.MatchClient{
				Run: id, Device: run.Device, Machine: run.Machine,
				Frame: t.Frame[worst], FrameMS: float64(t.FrameMS[worst]), Zone: t.SpanAt(worst).Zone, Phase: t.SpanAt(worst).Phase,
				Findings: slices.DeleteFunc(slices.Clone(theirs), func(f model.Finding) bool { return f.Run != id }),
			})
		}
	})
	playedMS := func(c api.MatchClient) float64 {
		if c.Phase != telemetry.PhasePlay {
			return 0
		}
		return c.FrameMS
	}
	slices.SortFunc(clients, func(a, b api.MatchClient) int {
		return cmp.Or(cmp.Compare(playedMS(b), playedMS(a)), cmp.Compare(a.Run, b.Run))
	})
	return clients, err
}

// clientRuns returns, by id, the clients that were connected to the finding's server at the time.
func (s *Service) clientRuns(ctx context.Context, f model.Finding, from, to time.Time) (map[string]model.Run, error) {
	servers, err := s.store.Runs(ctx, model.RunFilter{ID: []string{f.Run}, Role: []string{telemetry.RoleServer}})
	if err != nil || len(servers) == 0 || servers[0].Match == "" || f.Rule == model.RuleRegression {
		return nil, err
	}
	runs, err := s.store.Runs(ctx, model.RunFilter{
		Game: []string{f.Game}, Match: []string{servers[0].Match}, Role: []string{telemetry.RoleClient}, From: from, To: to,
	})
	byID := map[string]model.Run{}
	for _, run := range runs {
		byID[run.ID] = run
	}
	return byID, err
}

// slowest picks among the frames that overlap a stretch of the run's clock.
func slowest(t *analysis.Timeline, fromMS, toMS float64) (index int, found bool) {
	from := sort.Search(len(t.Frame), func(i int) bool { return t.TimeMS[i]+float64(t.FrameMS[i]) >= fromMS })
	return model.SlowestFrame(t, from, sort.Search(len(t.Frame), func(i int) bool { return t.TimeMS[i] > toMS }))
}
