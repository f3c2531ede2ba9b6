package query

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

const (
	defaultLiveGames = 24
	mostLiveGames    = 200

	liveWindowMS  = 30_000
	liveFiguresMS = 5_000
	livePointMS   = 250
)

// Live returns the games that are playing now. Those who ask at the same time share the answer, and must not change it.
func (s *Service) Live(ctx context.Context, req api.LiveRequest) (api.Live, error) {
	return s.liveReads.Do(ctx, api.EncodeQuery(req).Encode(), func(ctx context.Context) (api.Live, error) {
		views, err := s.liveViews(ctx, []api.LiveRequest{req})
		if err != nil {
			return api.Live{}, err
		}
		return views[0], nil
	})
}

// liveViews answers any number of requests with the same five queries, and
// reads frames only for the games that someone will see.
func (s *Service) liveViews(ctx context.Context, requests []api.LiveRequest) ([]api.Live, error) {
	runs, err := s.Store.LiveRuns(ctx)
	if err != nil {
		return nil, err
	}
	views, shown, wanted := make([]api.Live, len(requests)), make([][]string, len(requests)), map[string]bool{}
	for i, req := range requests {
		among, err := s.withTraits(ctx, runs, req.Traits)
		if err != nil {
			return nil, err
		}
		views[i], shown[i] = chooseLive(among, req)
		for _, id := range shown[i] {
			wanted[id] = true
		}
	}
	games, err := s.liveGames(ctx, slices.Collect(maps.Keys(wanted)))
	if err != nil {
		return nil, err
	}
	for i := range views {
		views[i].Time = time.Now().UTC()
		for _, id := range shown[i] {
			if game := games[id]; game != nil {
				views[i].Games = append(views[i].Games, *game)
			}
		}
		settle(&views[i], runs)
	}
	return views, nil
}

// withTraits keeps those of the live runs that have some traits. That takes a query more.
func (s *Service) withTraits(ctx context.Context, runs []store.LiveRun, traits model.Traits) ([]store.LiveRun, error) {
	if !traits.Narrows() {
		return runs, nil
	}
	ids, err := s.Store.Distinct(ctx, "run", model.RunFilter{State: []string{model.RunLive}, Traits: traits})
	return slices.DeleteFunc(slices.Clone(runs), func(r store.LiveRun) bool { return !slices.Contains(ids, r.ID) }), err
}

// settle orders and counts a view by what its games show, as they were read a moment after they were chosen.
func settle(view *api.Live, chosen []store.LiveRun) {
	isTroubled := func(game api.LiveGame) bool {
		return slices.ContainsFunc(game.Findings, func(f model.Finding) bool { return f.State == analysis.StateOpen })
	}
	isSilent := func(game api.LiveGame) bool { return !game.Run.SilentSince.IsZero() }
	one := map[bool]int{true: 1}
	for _, game := range view.Games {
		was := chosen[slices.IndexFunc(chosen, func(r store.LiveRun) bool { return r.ID == game.Run.ID })]
		view.Troubled += one[isTroubled(game)] - one[was.Troubled]
		view.Silent += one[isSilent(game)] - one[was.Silent]
	}
	slices.SortStableFunc(view.Games, func(a, b api.LiveGame) int {
		return cmp.Or(one[isSilent(b)]-one[isSilent(a)], one[isTroubled(b)]-one[isTroubled(a)])
	})
}

func chooseLive(runs []store.LiveRun, req api.LiveRequest) (view api.Live, shown []string) {
	among := func(values []string, value string) bool { return len(values) == 0 || slices.Contains(values, value) }
	search, limit := strings.ToLower(strings.TrimSpace(req.Search)), limitOr(req.Limit, defaultLiveGames, mostLiveGames)
	view.Games = []api.LiveGame{}
	for _, r := range runs {
		if !among(req.ID, r.ID) || !among(req.Game, r.Game) || !among(req.Build, r.Build) || !among(req.Device, r.Device) || !among(req.Match, r.Match) {
			continue
		}
		if search != "" {
			text := strings.Join([]string{r.ID, r.Game, r.Build, r.Device, r.Machine, r.Scenario, r.Match}, "\n")
			if !strings.Contains(strings.ToLower(text), search) {
				continue
			}
		}
		view.Total++
		if r.Troubled {
			view.Troubled++
		}
		if r.Silent {
			view.Silent++
		}
		if len(shown) < limit {
			shown = append(shown, r.ID)
		}
	}
	return view, shown
}

func (s *Service) liveGames(ctx context.Context, ids []string) (map[string]*api.LiveGame, error) {
	games := make(map[string]*api.LiveGame, len(ids))
	if len(ids) == 0 {
		return games, nil
	}
	runs, err := s.Store.Runs(ctx, model.RunFilter{ID: ids})
	if err != nil {
		return nil, err
	}
	from := make(map[string]uint64, len(runs))
	for _, run := range runs {
		// Half as much again allows for a game that is now faster than its average.
		end := run.Frames + run.MissingFrames
		from[run.ID] = uint64(float64(end) * max(0, 1-1.5*liveWindowMS/1000/max(run.DurationS, 1)))
		games[run.ID] = &api.LiveGame{Run: run, TimeMS: []float64{}, Frame: []uint64{}, Tiers: []api.TierCount{}, Findings: []model.Finding{}}
	}
	tails, err := s.Store.Tails(ctx, from)
	if err != nil {
		return nil, err
	}
	for id, tail := range tails {
		if len(tail.Frame) > 0 {
			describeTail(games[id], tail)
			from[id] = tail.Frame[len(tail.Frame)-1]
		}
	}
	tiers, err := s.Store.NewestTiers(ctx, from)
	if err != nil {
		return nil, err
	}
	for _, newest := range tiers {
		if parts := strings.SplitN(newest.Stat, "/", 3); len(parts) == 3 {
			games[newest.Run].Tiers = append(games[newest.Run].Tiers, api.TierCount{System: parts[1], Tier: parts[2], Agents: float64(newest.Value)})
		}
	}
	findings, err := s.Store.Findings(ctx, model.FindingFilter{Run: ids})
	if err != nil {
		return nil, err
	}
	for _, finding := range findings {
		if game := games[finding.Run]; game != nil && isCurrent(finding, game) {
			game.Findings = append(game.Findings, finding)
		}
	}
	for _, game := range games {
		slices.SortStableFunc(game.Findings, func(a, b model.Finding) int {
			return cmp.Or(cmp.Compare(b.State, a.State), model.SeverityRank(b.Severity)-model.SeverityRank(a.Severity))
		})
		slices.SortStableFunc(game.Tiers, func(a, b api.TierCount) int {
			return cmp.Or(cmp.Compare(a.System, b.System), cmp.Compare(TierRank(game.Run, a.System, a.Tier), TierRank(game.Run, b.System, b.Tier)))
		})
		game.Run.Settings = nil
	}
	return games, nil
}

func isCurrent(finding model.Finding, game *api.LiveGame) bool {
	return finding.State == analysis.StateOpen || len(game.Frame) == 0 || finding.LastFrame >= game.Frame[0]
}

// TierRank is a tier's place, best first, in the order that the run's settings give, if they do.
func TierRank(run model.Run, system, tier string) int {
	order := strings.Split(run.Settings[system+".tiers"], ",")
	if i := slices.IndexFunc(order, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), tier) }); i >= 0 {
		return i
	}
	return len(order)
}

func describeTail(game *api.LiveGame, t *analysis.Timeline) {
	last := len(t.Frame) - 1
	since := func(ms float64) int {
		return sort.Search(last, func(i int) bool { return t.TimeMS[i] >= t.TimeMS[last]-ms })
	}
	span, from := t.SpanAt(last), last
	for oldest := since(liveFiguresMS); from > oldest && t.SpanAt(from-1).Phase == span.Phase; {
		from--
	}
	recent := analysis.Distribute(t.FrameMS[from:])
	game.Zone, game.Phase, game.P95MS = span.Zone, span.Phase, recent.P95
	if recent.Mean > 0 {
		game.FPS = 1000 / recent.Mean
	}
	// Slices are fixed on the run's clock, so that the chart scrolls without shimmering.
	slice := math.Inf(-1)
	for i := since(liveWindowMS); i <= last; i++ {
		if at := math.Floor(t.TimeMS[i] / livePointMS); at > slice {
			slice = at
			game.TimeMS, game.Frame = append(game.TimeMS, math.Round(t.TimeMS[i])), append(game.Frame, t.Frame[i])
			game.FrameMS = append(game.FrameMS, telemetry.Absent())
		}
		// A loading screen would pass for a spike, so it is a gap.
		if t.SpanAt(i).Phase == telemetry.PhaseLoading {
			continue
		}
		if point := len(game.Frame) - 1; telemetry.IsAbsent(game.FrameMS[point]) || t.FrameMS[i] > game.FrameMS[point] {
			game.TimeMS[point], game.Frame[point], game.FrameMS[point] = math.Round(t.TimeMS[i]), t.Frame[i], t.FrameMS[i]
		}
	}
}
