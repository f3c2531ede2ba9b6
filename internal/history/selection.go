package history

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// mostCompared bounds the runs on one side of a comparison.
const mostCompared = 500

// Compare judges one selection of stored runs against another.
func (s *Service) Compare(ctx context.Context, req api.CompareRequest) (api.Verdict, error) {
	a, err := s.choose(ctx, req.A, req.Game)
	if err != nil {
		return api.Verdict{}, err
	}
	b, err := s.choose(ctx, req.B, req.Game)
	if err != nil {
		return api.Verdict{}, err
	}
	pairs := judge.Pair(a, b)
	for _, p := range pairs {
		if p.Earlier, err = s.noiseHistory(ctx, p); err != nil {
			return api.Verdict{}, err
		}
		compared := judge.RunsOf([]judge.Night{p.Before, p.After})
		if err := s.addHitches(ctx, compared); err != nil {
			return api.Verdict{}, err
		}
		if err := s.summarize(ctx, append(judge.RunsOf(p.Earlier), compared...)); err != nil {
			return api.Verdict{}, err
		}
	}
	return judge.ComparePairs(a, b, pairs, s.opts.Config), nil
}

// noiseHistory returns the builds before the first side's, in its series.
func (s *Service) noiseHistory(ctx context.Context, p *judge.Pairing) ([]judge.Night, error) {
	const builds = 20
	if len(p.Before.Runs) == 0 || p.Before.Runs[0].Record.Kind == telemetry.KindPlaytest {
		return nil, nil
	}
	series := model.SeriesKeyOf(p.Before.Runs[0].Record.Run).Series()
	histories, err := s.histories(ctx, store.HistoryFilter{Until: p.Before.Ref.Time, Builds: builds, Runs: model.RunFilter{
		Game: []string{series.Game}, Branch: []string{series.Branch}, Kind: []string{series.Kind},
		Device: []string{series.Device}, Scenario: []string{series.Scenario}, Config: []string{series.Config},
	}})
	compared := judge.RunsOf([]judge.Night{p.Before, p.After})
	for _, l := range histories {
		if l.Series.ID == series.ID {
			return slices.DeleteFunc(l.Nights, func(n judge.Night) bool {
				return slices.ContainsFunc(compared, func(run *judge.Run) bool { return run.Record.Build == n.Ref.Build })
			}), nil
		}
	}
	return nil, err
}

// choose returns the runs that a run's id, a build or a selection names.
func (s *Service) choose(ctx context.Context, name, game string) (judge.Side, error) {
	filters, err := parseSelection(name)
	if err != nil {
		return judge.Side{}, err
	}
	for _, f := range filters {
		f.Limit = mostCompared + 1
		if len(f.Game) == 0 {
			f.Game = lists.Optional(game)
		}
		runs, err := s.opts.Store.Runs(ctx, f)
		if err != nil {
			return judge.Side{}, err
		}
		isPlaytest := func(r model.Run) bool { return r.Kind == telemetry.KindPlaytest }
		note := ""
		if len(runs) > mostCompared && !slices.ContainsFunc(runs, func(r model.Run) bool { return !isPlaytest(r) }) {
			runs, note = runs[:mostCompared], fmt.Sprintf("%s has more than %d playtest runs; the newest %[2]d were compared", name, mostCompared)
		}
		if len(runs) > mostCompared {
			return judge.Side{}, model.Invalid("%.80q matches more than %d runs; narrow it, as in build=B,device=D", name, mostCompared)
		}
		for i := range runs {
			// A run that is asked for by name counts, whatever else it is left out of.
			runs[i].Excluded = runs[i].Excluded && len(f.ID) == 0
			if runs[i].Game != runs[0].Game {
				return judge.Side{}, model.Invalid("%.80q matches runs of the games %s and %s; choose the game", name, runs[0].Game, runs[i].Game)
			}
		}
		runs = slices.DeleteFunc(runs, func(r model.Run) bool { return r.Excluded })
		if len(f.ID)+len(f.Kind) == 0 && slices.ContainsFunc(runs, func(r model.Run) bool { return !isPlaytest(r) }) {
			runs = slices.DeleteFunc(runs, isPlaytest)
		}
		slices.Reverse(runs)
		if len(runs) > 0 {
			return judge.Side{Name: name, Runs: withoutSummaries(runs), Note: note}, nil
		}
	}
	return judge.Side{}, model.NotFound("no run, build or selection matches %.80q; `telemd runs` lists the runs", name)
}

// parseSelection returns the filters that a name may stand for, the likeliest first.
func parseSelection(name string) ([]model.RunFilter, error) {
	if name == "" {
		return nil, model.Invalid("name both sides: each a run's id, a build, or a selection such as build=cl-4182,config=low-water")
	}
	if !strings.Contains(name, "=") {
		return []model.RunFilter{{ID: []string{name}}, {Build: []string{name}}}, nil
	}
	var f model.RunFilter
	fields := map[string]*[]string{
		"run": &f.ID, "game": &f.Game, "build": &f.Build, "branch": &f.Branch, "build_config": &f.BuildConfig, "kind": &f.Kind, "role": &f.Role,
		"source": &f.Source, "device": &f.Device, "scenario": &f.Scenario, "config": &f.Config, "match": &f.Match,
	}
	for _, term := range splitTerms(name) {
		key, value, found := strings.Cut(term, "=")
		key, value = selectionKey(key), strings.TrimSpace(value)
		if field := cmp.Or(fields[key], map[string]*[]string{"id": &f.ID}[key]); found && field != nil {
			*field = append(*field, value)
		} else if !found || !f.Add(key, value) {
			return nil, model.Invalid("cannot select runs by %.80q; write KEY=VALUE, where KEY is one of %s, machine, gpu, cpu, driver, os, label.NAME or setting.NAME",
				term, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
	}
	return []model.RunFilter{f}, nil
}

// splitTerms cuts a selection at its commas, apart from those in a trait's value, such as "llvmpipe (LLVM 15, 256 bits)".
func splitTerms(selection string) (terms []string) {
	inTrait := false
	for part := range strings.SplitSeq(selection, ",") {
		key, _, isTerm := strings.Cut(part, "=")
		if !isTerm && inTrait {
			terms[len(terms)-1] += "," + part
			continue
		}
		key = selectionKey(key)
		terms, inTrait = append(terms, part), key != model.TraitMachine && new(model.Traits).Add(key, "")
	}
	return terms
}

// selectionKey forgives case and dashes, but not in the name of a label or a setting.
func selectionKey(key string) string {
	family, _, _ := strings.Cut(strings.TrimSpace(key), ".")
	return strings.ReplaceAll(strings.ToLower(family), "-", "_") + strings.TrimSpace(key)[len(family):]
}
