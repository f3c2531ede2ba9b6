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
	// nobody stands for the empty owner, as an empty value in an address means any.
	nobody = "(nobody)"
)

var groupings = map[string]func(model.Problem) string{
	"rule":   func(p model.Problem) string { return p.Rule },
	"device": func(p model.Problem) string { return p.Device },
	"zone":   func(p model.Problem) string { return p.Zone },
	"owner":  func(p model.Problem) string { return p.Owner },
}

type problemGroup struct {
	Name string
	// Problems are those of the Total that are on this page.
	Problems []model.Problem
	Total    int
}

type inboxData struct {
	Filters, SilenceFields []view.Filter
	Narrowed, Grouped      bool
	// Filter is what the problems were chosen by, and Total how many it keeps.
	Filter model.ProblemFilter
	Total  int
	// Of are the problems whose findings alone are listed.
	Of []string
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

	if i := slices.Index(problemFilter.Owner, nobody); i >= 0 {
		problemFilter.Owner[i] = ""
	}
	data.Filter, data.Of = problemFilter, findingFilter.Problem
	// Every problem is read, so that the counts cover more than a page.
	data.Filter.Limit, data.Filter.Offset = 0, 0

	page := view.Page{Template: "findings", Title: "Findings", Section: "/findings", Script: "inbox", Data: &data}
	var problems []model.Problem
	var rules, owners []string
	all := newReads(ctx)
	findingFilter.Limit = pageSize + 1
	if group == ungrouped {
		read(all, &data.Findings, s.Query.Findings, findingFilter)
	} else {
		read(all, &problems, s.Triage.Problems, data.Filter)
		all.group.Go(func() (err error) {
			owners, err = s.Triage.Owners(all.ctx)
			return err
		})
	}
	among := model.RunFilter{Game: problemFilter.Game}
	read(all, &rules, s.Query.Values, api.ValuesRequest{Field: "rule", RunFilter: among})
	all.group.Go(func() error { return s.readSilences(all.ctx, &data) })
	fields := s.fieldFilters(all, r, among, "game", "device", "zone", "build")
	if err := all.wait(); err != nil {
		return page, err
	}

	fields = slices.Insert(fields, 1, view.Filter{Label: "Rule", Name: "rule", Any: "any", Values: rules, Chosen: r.Query.Get("rule")})
	data.SilenceFields, data.Filters = fields[:4], r.addTraits(r.addUnlisted(slices.Concat(fields, inboxFilters(r, group, owners)), "run"))
	problemFilter.Limit, findingFilter.Limit = pageSize, pageSize
	if group == ungrouped {
		data.Findings, data.Pager = paginate(r, data.Findings, findingFilter.Offset)
		page.JSONURL = apiURL("/findings", findingFilter)
	} else {
		data.arrangeProblems(r, problems, groupings[group], problemFilter.Offset)
		page.JSONURL = apiURL("/problems", problemFilter)
	}
	return page, nil
}

func inboxFilters(r Request, group string, owners []string) []view.Filter {
	severities := model.Severities()
	slices.Reverse(severities)
	filter := func(label, unset string, values ...string) view.Filter {
		name := strings.ToLower(label)
		return view.Filter{Label: label, Name: name, Any: unset, Values: values, Chosen: r.Query.Get(name)}
	}
	filters := []view.Filter{filter("Severity", "any", severities...)}
	if group == ungrouped {
		filters = append(filters, filter("State", "any", analysis.StateOpen, analysis.StateClosed, analysis.StateWithdrawn))
	} else {
		filters = append(filters,
			filter("Status", "needs attention", anyStatus, api.TriageNew, api.TriageAcknowledged, api.TriageExpected, api.TriageFixed),
			filter("Owner", "any", append([]string{nobody}, owners...)...))
	}
	if r.Query.Has("problem") {
		return filters
	}
	return append(filters, view.Filter{Label: "Group by", Name: "group", Any: "problem", Values: []string{"rule", "device", "zone", "owner", ungrouped}, Chosen: group})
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

// arrangeProblems groups all the problems, keeping their order within groups and among them, and then cuts out a page.
func (d *inboxData) arrangeProblems(r Request, problems []model.Problem, name func(model.Problem) string, offset int) {
	if name == nil {
		name = func(model.Problem) string { return "" }
	}
	place, total := map[string]int{}, map[string]int{}
	for i, problem := range slices.Backward(problems) {
		place[name(problem)] = i
		total[name(problem)]++
	}
	slices.SortStableFunc(problems, func(a, b model.Problem) int { return place[name(a)] - place[name(b)] })
	d.Total = len(problems)
	problems, d.Pager = paginate(r, problems[min(offset, len(problems)):], offset)
	for i, problem := range problems {
		if group := name(problem); i == 0 || group != name(problems[i-1]) {
			d.Groups = append(d.Groups, problemGroup{Name: group, Total: total[group]})
		}
		last := &d.Groups[len(d.Groups)-1]
		last.Problems = append(last.Problems, problem)
	}
}

// FindingsLink leads to the findings that a problem's row counts.
func (d *inboxData) FindingsLink(p model.Problem) string {
	filter := model.FindingFilter{Problem: []string{p.ID}, Zone: d.Filter.Zone, Run: d.Filter.Run}
	// A regression may have begun before the builds in which it stands.
	if p.Rule != model.RuleRegression {
		filter.Build = d.Filter.Build
	}
	for _, zone := range p.OtherZones {
		filter.Problem = append(filter.Problem, zone.ID)
	}
	return "/findings?" + api.EncodeQuery(filter).Encode()
}

// evidence is a finding with what surrounds it.
type evidence struct {
	Finding model.Finding
	Problem api.ProblemDetail
	// Cause is the finding that this one is a symptom of.
	Cause   *model.Finding
	Clients []api.MatchClient
	// Live means that its run is still playing, so it may yet change.
	Live bool
}

// Own is the problem as this finding stands in it: a regression has a status of its own.
func (e *evidence) Own() model.Problem {
	p := e.Problem.Problem
	if shift := e.Problem.Shift; shift != nil {
		p.Status, p.Reopened = shift.Status, shift.Reopened
	}
	return p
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
	read(all, &about.Problem, s.Triage.Problem, f.ID)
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
