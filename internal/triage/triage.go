// Package triage groups findings into problems, and keeps what people say
// about them: an append-only log, which analysis never writes, and silences.
package triage

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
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

// problem is a problem with all that decided where it stands.
type problem struct {
	api.ProblemDetail
	record store.ProblemRecord
}

// Problems lists problems, last seen first.
func (s *Service) Problems(ctx context.Context, f api.ProblemFilter) ([]api.Problem, error) {
	for _, status := range f.Status {
		if err := checkStatus(status); err != nil {
			return nil, err
		}
	}
	loaded, err := s.load(ctx, f)
	if err != nil {
		return nil, err
	}
	problems := []api.Problem{}
	for _, each := range loaded {
		if p := each.Problem; allows(f.Status, p.Status) && allows(f.Owner, p.Owner) && allows(f.Severity, p.Severity) {
			problems = append(problems, p)
		}
	}
	problems = problems[min(max(f.Offset, 0), len(problems)):]
	if f.Limit > 0 {
		problems = problems[:min(f.Limit, len(problems))]
	}
	return problems, nil
}

// Problem returns one problem with its log, given its id or that of one of its findings.
func (s *Service) Problem(ctx context.Context, id string) (api.ProblemDetail, error) {
	byID, err := s.resolve(ctx, []string{id})
	if err != nil {
		return api.ProblemDetail{}, err
	}
	return byID[id].ProblemDetail, nil
}

func allows(values []string, value string) bool {
	return len(values) == 0 || slices.Contains(values, value)
}

func (s *Service) load(ctx context.Context, f api.ProblemFilter) ([]*problem, error) {
	records, err := s.store.Problems(ctx, f)
	if err != nil {
		return nil, err
	}
	log, err := s.store.TriageLog(ctx, f.ID)
	if err != nil {
		return nil, err
	}
	logs, named := map[string][]api.TriageEntry{}, []string{}
	for _, entry := range log {
		logs[entry.Problem] = append(logs[entry.Problem], entry)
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
	problems := make([]*problem, len(records))
	for i, record := range records {
		p := &problem{record: record}
		p.Log, p.Silences = append([]api.TriageEntry{}, logs[record.ID]...), []api.Silence{}
		p.Problem = standing(record, p.Log, builds)
		for _, silence := range silences {
			if covers(silence.SilenceMatch, p.Problem) {
				p.Silences = append(p.Silences, silence)
				if silence.Until.After(p.Problem.SilencedUntil) {
					p.Problem.SilencedUntil = silence.Until
				}
			}
		}
		problems[i] = p
	}
	return problems, nil
}

// resolve finds the problem that each id, of a problem or of a finding, stands for.
func (s *Service) resolve(ctx context.Context, ids []string) (map[string]*problem, error) {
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
			return nil, err
		}
		for _, f := range findings {
			problemOf[f.ID], problemIDs = f.Problem, append(problemIDs, f.Problem)
		}
	}
	byProblem := map[string]*problem{}
	if len(problemIDs) > 0 {
		problems, err := s.load(ctx, api.ProblemFilter{ID: problemIDs})
		if err != nil {
			return nil, err
		}
		for _, p := range problems {
			byProblem[p.Problem.ID] = p
		}
	}
	byID := map[string]*problem{}
	for _, id := range ids {
		byID[id] = byProblem[problemOf[id]]
		if byID[id] == nil {
			return nil, api.NotFound("there is no problem or finding %.80q, or it was withdrawn; `telemd problems` lists them", id)
		}
	}
	return byID, nil
}

// findings returns findings in any state.
func (s *Service) findings(ctx context.Context, ids ...string) ([]api.Finding, error) {
	return s.store.Findings(ctx, api.FindingFilter{ID: ids, State: []string{analysis.StateOpen, analysis.StateClosed, analysis.StateWithdrawn}})
}
