package history

import (
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
)

var (
	room     = game{Zones: []string{"hall"}}
	dearRoom = game{Zones: room.Zones, Add: shadows.Add}
)

// wantReady wants the branches that the watcher would next analyse, in its order, and analyses none.
func (s *studio) wantReady(want ...string) {
	s.t.Helper()
	s.save()
	catalog, err := s.opts.Store.Catalog(s.t.Context())
	s.check(err)
	s.check(s.watcher.look(s.t.Context(), s.now, catalog))
	if got := lists.Map(s.watcher.ready(s.now.Add(pollEvery)), func(p *progress) string { return p.Branch }); !slices.Equal(got, want) {
		s.t.Errorf("next to be analysed are %q, want %q", got, want)
	}
}

// playPull gives a branch six builds, of which the last two are slower.
func (s *studio) playPull(branch string) {
	s.play(0, 4, 2, room, like{Branch: branch})
	s.play(4, 6, 2, dearRoom, like{Branch: branch})
}

func TestADecisionRedoesOnlyItsBranch(t *testing.T) {
	s := newStudio(t)
	s.play(0, 6, 2, room, like{})
	s.playPull("pr-1")
	s.playPull("pr-2")
	second := s.findings("open n4, open n4")[0]
	for _, undo := range []bool{false, true} {
		_, err := s.Retire(t.Context(), api.Retirement{Game: "keep", Branch: "pr-1", Undo: undo})
		s.check(err)
		s.wantReady("pr-1")
		s.findings(map[bool]string{false: "closed n4, open n4", true: "open n4, open n4"}[undo])
	}
	s.expect(second.ID)
	s.wantReady("pr-2")
	s.catchUp()
	s.buildsOn("pr-1", "ippprr")
	s.buildsOn("pr-2", "ippppp")
}

func TestARestartTakesUpWhereTheLastLeaderLeftOff(t *testing.T) {
	s := newStudio(t)
	s.play(0, 20, 2, room, like{})
	s.playPull("pr-1")
	s.round()
	s.round()
	s.buildsOn("main", strings.Repeat("p", firstJudgements))
	s.restart(s.opts)
	s.wantReady("main")
	s.catchUp()
	s.buildsOn("main", "i"+strings.Repeat("p", 19))
	s.restart(s.opts)
	s.wantReady()

	// Under another config every verdict is due, yet a new build comes first.
	s.opts.Rules = &rules.Config{Settings: rules.Settings{Budgets: []rules.Budget{{Stat: "gpu/Water", Max: new(1.0)}}}}
	s.restart(s.opts)
	s.play(20, 21, 2, room, like{})
	s.play(0, 1, 1, room, like{Branch: "pr-1", Kind: "playtest"})
	s.wantReady("main", "pr-1")
	s.round()
	s.buildsOn("main", "ipppppppp"+strings.Repeat("r", firstJudgements))
	s.buildsOn("pr-1", "ippprr")
	s.catchUp()
	s.buildsOn("pr-1", "rrrrrr")
}

func TestTheBuildsThatFollowedAMovedOneAreAllJudgedAgain(t *testing.T) {
	s := newStudio(t)
	first := []string{s.play(0, 1, 1, room, like{}), s.play(0, 1, 1, room, like{})}
	s.play(1, 20, 2, room, like{})
	s.catchUp()
	for _, run := range first {
		s.edit(run, func(r *model.Run) { r.BuildTime = epoch.AddDate(0, 0, 30) })
	}
	s.catchUp()
	s.builds("i" + strings.Repeat("p", 19))
}

func TestAPlaytestThatMovesABuildChangesTheVerdicts(t *testing.T) {
	s := newStudio(t)
	s.play(1, 7, 2, room, like{})
	s.catchUp()
	s.play(0, 1, 1, room, like{Build: "n6", Kind: "playtest"})
	s.wantReady("main")
	s.catchUp()
	builds, err := s.Builds(t.Context(), model.BuildFilter{})
	s.check(err)
	if oldest := builds[len(builds)-1]; oldest.Build != "n6" {
		t.Errorf("the oldest build is %s, want n6", oldest.Build)
	}
	s.builds("ippppp")
}

func TestANewVersionJudgesStoredBuildsAgain(t *testing.T) {
	s := newStudio(t)
	s.play(0, 3, 2, room, like{})
	s.catchUp()
	stored, err := s.opts.Store.Builds(t.Context(), model.BuildFilter{Limit: 1})
	s.check(err)
	stored[0].Verdict = regressed
	s.check(s.opts.Store.PutBuilds(t.Context(), stored))
	s.builds("ipr")
	s.restart(s.opts)
	s.version = "next"
	s.catchUp()
	s.builds("ipp")
}

func TestAnIdleBranchLeavesTheListsAndComesBack(t *testing.T) {
	s, ctx := newStudio(t), t.Context()
	s.play(0, 6, 2, room, like{})
	s.playPull("pr-1")
	id := s.findings("open n4")[0].ID
	listed := func(idle bool, named []string, want string) {
		t.Helper()
		builds, err := s.Builds(ctx, model.BuildFilter{Idle: idle, Branch: named})
		s.check(err)
		series, err := s.Series(ctx, api.SeriesFilter{Idle: idle, Branch: named})
		s.check(err)
		trends, err := s.Trends(ctx, api.TrendRequest{Idle: idle, Branch: named})
		s.check(err)
		for _, branches := range [][]string{
			lists.Map(builds, func(b model.Build) string { return b.Branch }),
			lists.Map(series, func(s api.SeriesStatus) string { return s.Branch }),
			lists.Map(trends, func(t api.Trend) string { return t.Series.Branch }),
		} {
			if slices.Sort(branches); strings.Join(slices.Compact(branches), " ") != want {
				t.Errorf("listed are %q, want %s", branches, want)
			}
		}
	}
	s.now = s.now.AddDate(0, 0, 13)
	listed(false, nil, "main pr-1")

	s.now = s.now.AddDate(0, 0, 2)
	listed(false, nil, "main")
	listed(true, nil, "main pr-1")
	listed(false, []string{"pr-1"}, "pr-1")
	s.findings("closed n4")
	s.gate(api.GateRequest{Build: "n5", Branch: "pr-1"}, regressed, "at n4")
	s.buildsOn("pr-1", "ippprr")
	s.opts.Config.MinMS = 0.2
	s.restart(s.opts)
	s.wantReady("main")

	s.play(6, 7, 2, dearRoom, like{Branch: "pr-1"})
	if again := s.findings("open n4")[0].ID; again != id {
		t.Errorf("the id changed from %s to %s", id, again)
	}
	listed(false, nil, "main pr-1")
	s.buildsOn("pr-1", "ippprrr")
}

func TestWhatIsKeptInMemoryChangesNoAnswer(t *testing.T) {
	s, ctx := newStudio(t), t.Context()
	s.play(0, 8, 3, game{Erratic: 3}, like{})
	last := s.play(8, 10, 3, shadows, like{})
	answers := func(of *Service) []any {
		verdict, err := of.Gate(ctx, api.GateRequest{Game: "keep", Build: "n9"})
		s.check(err)
		short, err := of.Trends(ctx, api.TrendRequest{From: epoch.AddDate(0, 0, 9)})
		s.check(err)
		whole, err := of.Trends(ctx, api.TrendRequest{})
		s.check(err)
		return []any{verdict, short, whole}
	}
	for i, change := range []func(*model.Run){
		func(*model.Run) {},
		func(r *model.Run) { r.Hardware.Driver, r.Commit = "2", "other" },
		func(r *model.Run) { r.State = model.RunLive },
		func(r *model.Run) { r.State, s.summaries[r.ID] = model.RunEnded, game{Slower: 0.1}.Run(s.random) },
		func(r *model.Run) { r.BuildTime = epoch.AddDate(0, 0, 3) },
		func(r *model.Run) { r.Excluded = true },
	} {
		s.edit(last, change)
		s.catchUp()
		answers(s.Service)
		if !model.SameJSON(answers(s.Service), answers(New(s.opts))) {
			t.Errorf("after change %d, a new service answers otherwise", i)
		}
	}
}

func TestReadingAheadKeepsEveryRunThatFits(t *testing.T) {
	s := newStudio(t)
	s.play(0, 10, 23, room, like{})
	s.save()
	histories, err := s.histories(t.Context(), store.HistoryFilter{Builds: 10})
	s.check(err)
	runs := judge.RunsOf(histories[0].Nights)
	s.check(s.readAhead(t.Context(), runs))
	if missing := s.recall(runs, nil); len(runs) != 230 || len(missing) > 0 {
		t.Errorf("%d of %d runs were not kept", len(missing), len(runs))
	}
}
