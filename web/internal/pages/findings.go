package pages

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/web/internal/view"
)

const (
	anyStatus = "any"
	ungrouped = "none"
)

var groupings = map[string]func(model.Problem) string{
	"rule":   func(p model.Problem) string { return p.Rule },
	"device": func(p model.Problem) string { return p.Device },
	"zone":   func(p model.Problem) string { return p.Zone },
	"owner":  func(p model.Problem) string { return p.Owner },
}

type problemGroup struct {
	Name     string
	Problems []model.Problem
}

type inboxData struct {
	Filters, SilenceFields []view.Filter
	Narrowed, Grouped      bool
	// The inbox lists either problems, in groups, or single findings.
	Groups   []problemGroup
	Findings []model.Finding
	Pager    view.Pager
	Silences []model.Silence
	// Titles names the silenced problems.
	Titles map[string]string
}

func (s Site) findings(ctx context.Context, r Request) (view.Page, error) {
	var problemFilter model.ProblemFilter
	var findingFilter model.FindingFilter
	if err := cmp.Or(r.decode(&problemFilter), r.decode(&findingFilter)); err != nil {
		return view.Page{}, err
	}
	group := r.Query.Get("group")
	if len(findingFilter.Problem) > 0 {
		group = ungrouped
	}
	data := inboxData{Narrowed: len(api.EncodeQuery(problemFilter))+len(findingFilter.Problem) > 0, Grouped: groupings[group] != nil}
	problemFilter.Grouped = true
	switch lists.First(problemFilter.Status) {
	case "":
		problemFilter.Status = needAttention
	case anyStatus:
		problemFilter.Status = nil
	}

	page := view.Page{Template: "findings", Title: "Findings", Section: "/findings", Script: "inbox", Data: &data}
	var problems []model.Problem
	var rules []string
	all := newReads(ctx)
	problemFilter.Limit, findingFilter.Limit = pageSize+1, pageSize+1
	if group == ungrouped {
		read(all, &data.Findings, s.Query.Findings, findingFilter)
	} else {
		read(all, &problems, s.Triage.Problems, problemFilter)
	}
	among := model.RunFilter{Game: problemFilter.Game}
	read(all, &rules, s.Query.Values, api.ValuesRequest{Field: "rule", RunFilter: among})
	all.group.Go(func() error { return s.readSilences(all.ctx, &data) })
	fields := s.fieldFilters(all, r, among, "game", "device", "zone", "build")
	if err := all.wait(); err != nil {
		return page, err
	}

	fields = slices.Insert(fields, 1, view.Filter{Label: "Rule", Name: "rule", Any: "any", Values: rules, Chosen: r.Query.Get("rule")})
	data.SilenceFields, data.Filters = fields[:4], slices.Concat(fields, inboxFilters(r, group))
	problemFilter.Limit, findingFilter.Limit = pageSize, pageSize
	if group == ungrouped {
		data.Findings, data.Pager = paginate(r, data.Findings, findingFilter.Offset)
		page.JSONURL = apiURL("/findings", findingFilter)
	} else {
		problems, data.Pager = paginate(r, problems, problemFilter.Offset)
		data.Groups, page.JSONURL = groupProblems(problems, groupings[group]), apiURL("/problems", problemFilter)
	}
	return page, nil
}

func inboxFilters(r Request, group string) []view.Filter {
	severities := model.Severities()
	slices.Reverse(severities)
	standing := view.Filter{
		Label: "Status", Name: "status", Any: "needs attention", Chosen: r.Query.Get("status"),
		Values: []string{anyStatus, api.TriageNew, api.TriageAcknowledged, api.TriageExpected, api.TriageFixed},
	}
	if group == ungrouped {
		standing = view.Filter{
			Label: "State", Name: "state", Any: "any", Chosen: r.Query.Get("state"),
			Values: []string{analysis.StateOpen, analysis.StateClosed, analysis.StateWithdrawn},
		}
	}
	return []view.Filter{
		{Label: "Severity", Name: "severity", Any: "any", Values: severities, Chosen: r.Query.Get("severity")},
		standing,
		{Label: "Group by", Name: "group", Any: "problem", Values: []string{"rule", "device", "zone", "owner", ungrouped}, Chosen: group},
	}
}

func (s Site) readSilences(ctx context.Context, data *inboxData) (err error) {
	if data.Silences, err = s.Triage.Silences(ctx, api.SilenceFilter{}); err != nil {
		return err
	}
	var ids []string
	for _, silence := range data.Silences {
		ids = append(ids, lists.Optional(silence.Problem)...)
	}
	if len(ids) == 0 {
		return nil
	}
	silenced, err := s.Triage.Problems(ctx, model.ProblemFilter{ID: ids})
	data.Titles = map[string]string{}
	for _, problem := range silenced {
		data.Titles[problem.ID] = problem.Title
	}
	return err
}

// groupProblems keeps the problems' order, within groups and among them.
func groupProblems(problems []model.Problem, name func(model.Problem) string) (groups []problemGroup) {
	if name == nil {
		name = func(model.Problem) string { return "" }
	}
	for _, problem := range problems {
		i := slices.IndexFunc(groups, func(g problemGroup) bool { return g.Name == name(problem) })
		if i < 0 {
			i, groups = len(groups), append(groups, problemGroup{Name: name(problem)})
		}
		groups[i].Problems = append(groups[i].Problems, problem)
	}
	return groups
}

// evidence is a finding with what surrounds it.
type evidence struct {
	Finding model.Finding
	Problem api.ProblemDetail
	// Cause is the finding that this one is a symptom of.
	Cause   *model.Finding
	Clients []api.MatchClient
}

// finding opens on a finding's frames or, for a regression, on its comparison.
// A problem's id opens its newest finding.
func (s Site) finding(ctx context.Context, r Request) (page view.Page, err error) {
	about := &evidence{}
	id := r.Params["id"]
	if strings.HasPrefix(id, "p-") {
		detail, err := s.Triage.Problem(ctx, id)
		if err != nil {
			return page, err
		}
		id = detail.Problem.Finding
	}
	if about.Finding, err = s.Query.Finding(ctx, id); err != nil {
		return page, err
	}
	f := about.Finding
	var causes []model.Finding
	all := newReads(ctx)
	read(all, &about.Problem, s.Triage.Problem, f.Problem)
	read(all, &about.Clients, s.Triage.Clients, f.ID)
	if f.CausedBy != "" {
		read(all, &causes, s.Query.Findings, model.FindingFilter{ID: lists.Optional(f.CausedBy)})
	}
	// A withdrawn finding may belong to no problem, and is shown all the same.
	if _, err := userError(all.wait()); err != nil {
		return page, err
	}
	if len(causes) > 0 {
		about.Cause = &causes[0]
	}
	if f.Rule == model.RuleRegression {
		page, err = s.regression(ctx, r, about)
	} else {
		page, err = s.runPage(ctx, r, f.Run, about)
	}
	page.Title, page.Section, page.JSONURL = f.Title, "/findings", apiURL("/findings/"+f.ID, nil)
	return page, err
}
