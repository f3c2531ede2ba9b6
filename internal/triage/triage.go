// Package triage groups findings into problems and faults, and keeps what people
// say about them: an append-only log, which analysis never writes, and silences.
package triage

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
)

const findingPrefix = "f-"

// Service reads and changes triage. It keeps no state, so every daemon may have one.
type Service struct {
	store *store.Store
	now   func() time.Time
}

// New returns a Service that stamps entries and ends silences by the given clock.
func New(s *store.Store, now func() time.Time) *Service { return &Service{store: s, now: now} }

// Problems lists faults, each as the problem that leads it, last seen first. Given ids, it lists those problems.
func (s *Service) Problems(ctx context.Context, f model.ProblemFilter) ([]model.Problem, error) {
	for _, status := range f.Status {
		if err := checkStatus(status); err != nil {
			return nil, err
		}
	}
	x, err := s.Load(ctx, f)
	if err != nil {
		return nil, err
	}
	problems := x.list(f)
	problems = problems[min(max(f.Offset, 0), len(problems)):]
	if f.Limit > 0 {
		problems = problems[:min(f.Limit, len(problems))]
	}
	return problems, nil
}

// Problem returns one problem with its log, given its id or that of one of its findings.
func (s *Service) Problem(ctx context.Context, id string) (api.ProblemDetail, error) {
	x, problemOf, err := s.resolve(ctx, []string{id})
	if err != nil {
		return api.ProblemDetail{}, err
	}
	own := x.parts[problemOf[id]][0]
	detail := api.ProblemDetail{
		Problem: x.problem(own.ID).Problem, Log: append([]model.TriageEntry{}, own.log...), Silences: append([]model.Silence{}, own.silences...),
	}
	if id != own.ID {
		detail.Shift = x.shiftStanding(own.ID, id)
	}
	return detail, nil
}

// Owners lists, in order, those whom some problem was last given to.
func (s *Service) Owners(ctx context.Context) ([]string, error) {
	log, err := s.store.TriageLog(ctx)
	ownerOf := map[string]string{}
	for _, entry := range log {
		if entry.Owner != nil {
			ownerOf[entry.Problem] = *entry.Owner
		}
	}
	owners := slices.Compact(slices.Sorted(maps.Values(ownerOf)))
	return slices.DeleteFunc(owners, func(owner string) bool { return owner == "" }), err
}

// Load reads the problems of the filter's games and devices, or of those of its ids.
func (s *Service) Load(ctx context.Context, f model.ProblemFilter) (*Index, error) {
	records, err := s.store.Problems(ctx, f)
	if err != nil {
		return nil, err
	}
	log, err := s.store.TriageLog(ctx)
	if err != nil {
		return nil, err
	}
	var named []string
	for _, entry := range log {
		if entry.Status == api.TriageFixed {
			named = append(named, entry.FixedIn, entry.LastBuild)
		}
	}
	builds, err := s.store.BuildOrder(ctx, slices.DeleteFunc(named, func(build string) bool { return build == "" }))
	if err != nil {
		return nil, err
	}
	silences, err := s.store.Silences(ctx, s.now())
	if err != nil {
		return nil, err
	}
	return newIndex(records, log, silences, builds), nil
}

// resolve finds the problem that each id, of a problem or of a finding, stands for.
func (s *Service) resolve(ctx context.Context, ids []string) (*Index, map[string]string, error) {
	problemOf := map[string]string{}
	var findingIDs, problemIDs []string
	for _, id := range ids {
		if strings.HasPrefix(id, findingPrefix) {
			findingIDs = append(findingIDs, id)
		} else {
			problemOf[id], problemIDs = id, append(problemIDs, id)
		}
	}
	if len(findingIDs) > 0 {
		findings, err := s.findings(ctx, findingIDs...)
		if err != nil {
			return nil, nil, err
		}
		for _, f := range findings {
			problemOf[f.ID], problemIDs = f.Problem, append(problemIDs, f.Problem)
		}
	}
	x := &Index{}
	if len(problemIDs) > 0 {
		var err error
		if x, err = s.Load(ctx, model.ProblemFilter{ID: problemIDs}); err != nil {
			return nil, nil, err
		}
	}
	for _, id := range ids {
		if x.parts[problemOf[id]] == nil {
			return nil, nil, model.NotFound("there is no problem or finding %.80q, or it was withdrawn; `telemd problems` lists them", id)
		}
	}
	return x, problemOf, nil
}

// findings returns findings in any state.
func (s *Service) findings(ctx context.Context, ids ...string) ([]model.Finding, error) {
	return s.store.Findings(ctx, model.FindingFilter{ID: ids, State: []string{analysis.StateOpen, analysis.StateClosed, analysis.StateWithdrawn}})
}
