// Package history gives judge the stored runs, and keeps regression findings
// and the verdicts of builds up to date.
package history

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/lru"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/lib/version"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// Options is what a Service works with.
type Options struct {
	Store  *store.Store
	Config judge.Config
	// Rules holds the budgets. It may be nil.
	Rules  *rules.Config
	Idling model.Idling
	// Now is time.Now unless set.
	Now func() time.Time
	Log *slog.Logger
}

// Service answers from the store, so every daemon gives the same answers.
// What it keeps in memory is keyed by what it was made from, and so never stale.
type Service struct {
	opts     Options
	version  string
	evidence *lru.Cache[runVersion, *judge.Run]
	trends   *lru.Cache[string, api.Trend]
}

// New returns a Service. Only the leading daemon should also call Watch.
func New(opts Options) *Service {
	opts.Log = cmp.Or(opts.Log, slog.Default())
	if opts.Now == nil {
		opts.Now = time.Now
	}
	return &Service{opts, version.String(), lru.New[runVersion, *judge.Run](evidenceBytes), lru.New[string, api.Trend](trendBytes)}
}

// Gate judges a build as it stands. It does not wait: runs that are still
// arriving show as gaps of the kind waiting.
func (s *Service) Gate(ctx context.Context, req api.GateRequest) (api.Verdict, error) {
	req.Kind = cmp.Or(req.Kind, telemetry.KindNightly)
	switch {
	case req.Game == "" || req.Build == "":
		return api.Verdict{}, model.Invalid("name the game and the build to judge")
	case req.Kind == telemetry.KindPlaytest:
		return api.Verdict{}, model.Invalid("playtests are not like for like, so they cannot be gated; use `telemd compare`")
	case req.Baseline == req.Build:
		return api.Verdict{}, model.Invalid("build %.80q cannot be its own baseline", req.Build)
	case req.ExpectRuns < 0:
		return api.Verdict{}, model.Invalid("the number of runs to expect cannot be negative")
	}
	catalog, err := s.opts.Store.Catalog(ctx)
	if err != nil {
		return api.Verdict{}, err
	}
	own, err := findBuild(ctx, catalog, req, req.Build, lists.Optional(req.Branch))
	if err != nil {
		return api.Verdict{}, err
	}
	if len(own) == 0 {
		return s.absent(ctx, req)
	}
	t, err := s.prepare(ctx, catalog, req, own)
	if err != nil {
		return api.Verdict{}, err
	}
	var needed []*judge.Run
	for _, l := range own {
		needed = append(needed, t.Reads(l)...)
	}
	if err := s.readAhead(ctx, needed); err != nil {
		return api.Verdict{}, err
	}
	arrived := 0
	for _, l := range own {
		arrived += len(l.Last().Runs)
		if err := s.withEvidence(ctx, t.Reads(l), func() { t.JudgeSeries(l) }); err != nil {
			return api.Verdict{}, err
		}
	}
	awaitRuns(&t.Verdict, arrived, req.ExpectRuns)
	builds := []string{req.Build}
	for _, ref := range judge.BuildsOf(t.Others) {
		builds = append(builds, ref.Build)
	}
	warnings, err := catalog.ClockWarnings(ctx, own[0].Series.BranchKey(), builds)
	t.Verdict.Notes = append(t.Verdict.Notes, warnings...)
	return t.Finish(), err
}

func awaitRuns(v *api.Verdict, arrived, expected int) {
	if arrived < expected {
		v.Gaps = slices.Insert(v.Gaps, 0, api.Gap{Kind: api.GapWaiting, Message: fmt.Sprintf("%d of %s have arrived", arrived, plaintext.Counted(expected, "expected run"))})
		v.MoreRuns += expected - arrived
	}
}

// findBuild returns a build's series, each with that build alone.
func findBuild(ctx context.Context, catalog *store.Catalog, req api.GateRequest, build string, branch []string) ([]*judge.SeriesHistory, error) {
	histories, err := historiesIn(ctx, catalog, store.HistoryFilter{
		Runs: model.RunFilter{Game: []string{req.Game}, Kind: []string{req.Kind}, Build: []string{build}, Branch: branch}, Builds: 1,
	})
	for _, l := range histories {
		if first := histories[0].Series.Branch; l.Series.Branch != first {
			return nil, model.Invalid("build %.80q was run on the branches %q and %q; choose one with --branch, or for a baseline with --against", build, first, l.Series.Branch)
		}
	}
	return histories, err
}

// prepare finds what a build is to be judged against.
func (s *Service) prepare(ctx context.Context, catalog *store.Catalog, req api.GateRequest, own []*judge.SeriesHistory) (*judge.BuildCheck, error) {
	b, key := s.gateContext(catalog), own[0].Series.BranchKey()
	stored, err := s.opts.Store.BranchShifts(ctx, key)
	if err != nil {
		return nil, err
	}
	b.Stored = stored[key]
	t := judge.NewBuildCheck(b, own, own[0].Last().Ref)
	t.Charts, t.Pinned = true, req.Baseline
	branch := cmp.Or(req.Against, own[0].Series.Branch)
	if branch != own[0].Series.Branch {
		t.Baseline, t.Verdict.Before = gate.Level, branch
	}
	var pinned []*judge.SeriesHistory
	if req.Baseline != "" {
		if pinned, err = findBuild(ctx, catalog, req, req.Baseline, []string{branch}); err == nil && len(pinned) == 0 && req.Against == "" {
			pinned, err = findBuild(ctx, catalog, req, req.Baseline, nil)
		}
		if err != nil {
			return nil, err
		}
		if len(pinned) == 0 {
			return nil, model.NotFound("the baseline build %.80q has no %s runs; `telemd builds --game %s` lists those that do", req.Baseline, req.Kind, req.Game)
		}
		t.Baseline, t.Verdict.Before, branch = gate.Previous, req.Baseline, pinned[0].Series.Branch
	}
	runs, err := catalog.History(ctx, store.HistoryFilter{
		Runs: model.RunFilter{Game: []string{req.Game}, Kind: []string{req.Kind}, Branch: []string{branch}}, Until: t.Build.Time, Builds: judge.Window,
	})
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 && t.Baseline == gate.Level {
		return nil, model.NotFound("the branch %.80q has no %s runs from before build %s; `telemd builds --game %s` lists the builds", branch, req.Kind, req.Build, req.Game)
	}
	// The baseline may lie outside the window, or after the build.
	runs = slices.DeleteFunc(runs, func(r model.Run) bool { return r.Build == req.Baseline })
	for _, l := range pinned {
		for _, run := range l.Last().Runs {
			runs = append(runs, run.Record)
		}
	}
	t.Others = judge.Arrange(withoutSummaries(runs))
	return t, nil
}

// absent explains why a build has no runs to judge.
func (s *Service) absent(ctx context.Context, req api.GateRequest) (api.Verdict, error) {
	others, err := s.opts.Store.Runs(ctx, model.RunFilter{Game: []string{req.Game}, Build: []string{req.Build}, Limit: 1})
	hint := "; `telemd runs` lists what has arrived"
	switch {
	case len(others) == 0:
	case others[0].Kind != req.Kind:
		hint = fmt.Sprintf(", only runs of the kind %s; send or import them with --kind %s", others[0].Kind, req.Kind)
	case others[0].Excluded:
		hint = " that are not excluded"
	default:
		hint = " on the branch " + req.Branch
	}
	v := judge.NoRuns(req, hint)
	awaitRuns(&v, 0, req.ExpectRuns)
	return v, err
}

// gateContext lacks the stored shifts.
func (s *Service) gateContext(catalog *store.Catalog) judge.GateContext {
	return judge.GateContext{Config: s.opts.Config, Rules: s.opts.Rules, Retired: catalog.Retired, Expected: catalog.Expected.IDs}
}

func (s *Service) histories(ctx context.Context, f store.HistoryFilter) ([]*judge.SeriesHistory, error) {
	catalog, err := s.opts.Store.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	return historiesIn(ctx, catalog, f)
}

func historiesIn(ctx context.Context, catalog *store.Catalog, f store.HistoryFilter) ([]*judge.SeriesHistory, error) {
	runs, err := catalog.History(ctx, f)
	return judge.Arrange(withoutSummaries(runs)), err
}

// unlisted returns the idle branches, unless a request asks for them or names what it wants.
func (s *Service) unlisted(catalog *store.Catalog, withIdle bool, names ...[]string) map[model.BranchKey]bool {
	if withIdle || len(slices.Concat(names...)) > 0 {
		return nil
	}
	return s.opts.Idling.Idle(catalog.Branches, s.opts.Now())
}

func withoutSummaries(records []model.Run) []judge.Run {
	runs := make([]judge.Run, len(records))
	for i, record := range records {
		runs[i].Record = record
	}
	return runs
}
