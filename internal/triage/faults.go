package triage

import (
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
)

const overrunRule = "frame-overrun"

// part is the findings of one problem that share a root cause. Those with no
// cause are the problem's own part, and the others are symptoms.
type part struct {
	store.ProblemRecord
	// log is the entries that decide its status.
	log      []model.TriageEntry
	silences []model.Silence
	fault    *fault
}

// fault is one row of the inbox: the zones in which one rule blames one thing and
// which have the same status and owner, the leading one first, and their symptoms.
type fault struct{ zones, symptoms []*part }

// Index holds problems as they stand, grouped into faults.
type Index struct {
	// parts holds each problem's, with its own part or else its least settled one first.
	parts  map[string][]*part
	logs   map[string][]model.TriageEntry
	faults []*fault
	builds buildOrder
}

// culprit is what the zones of one fault have in common.
type culprit struct{ game, device, rule, name string }

// culpritOf is false for a problem that blames nothing more exact than a thread,
// as it may have another cause in each zone, and for a regression, which is triaged shift by shift.
func culpritOf(r store.ProblemRecord) (culprit, bool) {
	name := strings.ToLower(r.Subject)
	if r.Rule == overrunRule {
		name = strings.ToLower(r.TopCause)
	}
	isThread := strings.HasSuffix(name, "_ms") && !strings.Contains(name, "/")
	if name == "" || isThread || r.Rule == model.RuleRegression {
		return culprit{name: r.ID}, false
	}
	return culprit{r.Game, r.Device, r.Rule, name}, true
}

func newIndex(records []store.ProblemRecord, log []model.TriageEntry, silences []model.Silence, builds buildOrder) *Index {
	x := &Index{parts: map[string][]*part{}, logs: map[string][]model.TriageEntry{}, builds: builds}
	for _, entry := range log {
		x.logs[entry.Problem] = append(x.logs[entry.Problem], entry)
	}
	own, symptoms := splitParts(records)
	x.groupZones(own)
	for _, f := range x.faults {
		for _, p := range f.zones {
			p.applySilences(silences, f.zones)
		}
		f.chooseLead()
	}
	for _, p := range symptoms {
		cause := x.parts[p.CausedBy][0]
		p.log, p.fault = x.logs[p.ID], cause.fault
		p.Problem = standing(p.ProblemRecord, p.log, builds)
		p.applySilences(silences, nil)
		p.follow(cause)
		p.fault.symptoms = append(p.fault.symptoms, p)
	}
	slices.SortStableFunc(symptoms, func(a, b *part) int { return slices.Index(statuses, a.Status) - slices.Index(statuses, b.Status) })
	for _, p := range symptoms {
		x.parts[p.ID] = append(x.parts[p.ID], p)
	}
	return x
}

// splitParts returns parts in the order in which they were first seen. Symptoms
// whose chain of causes has no end count as their problem's own.
func splitParts(records []store.ProblemRecord) (own, symptoms []*part) {
	isRoot := map[string]bool{}
	for _, r := range records {
		isRoot[r.ID] = isRoot[r.ID] || r.CausedBy == ""
	}
	slices.SortStableFunc(records, func(a, b store.ProblemRecord) int { return a.FirstSeen.Compare(b.FirstSeen) })
	byID := map[string]*part{}
	for _, r := range records {
		switch earlier := byID[r.ID]; {
		case isRoot[r.CausedBy]:
			symptoms = append(symptoms, &part{ProblemRecord: r})
		case earlier != nil:
			earlier.ProblemRecord = combine([]*part{earlier, {ProblemRecord: r}})
		default:
			r.CausedBy = ""
			byID[r.ID] = &part{ProblemRecord: r}
			own = append(own, byID[r.ID])
		}
	}
	return own, symptoms
}

// groupZones keeps zones that were triaged differently apart, so that triaging one fault overrides no decision on another.
func (x *Index) groupZones(own []*part) {
	triaged := map[culprit][][]model.TriageEntry{}
	for _, p := range own {
		if c, _ := culpritOf(p.ProblemRecord); len(x.logs[p.ID]) > 0 {
			triaged[c] = append(triaged[c], x.logs[p.ID])
		}
	}
	type key struct {
		culprit
		status, owner string
	}
	faults := map[key]*fault{}
	for _, p := range own {
		c, _ := culpritOf(p.ProblemRecord)
		log, since := x.logs[p.ID], p.Appeared
		if len(log) > 0 && log[0].Time.Before(since) {
			since = log[0].Time
		}
		p.log = slices.Concat(inheritedLog(triaged[c], since), log)
		p.Problem = standing(p.ProblemRecord, p.log, x.builds)
		k := key{c, p.Status, p.Owner}
		if faults[k] == nil {
			faults[k] = &fault{}
			x.faults = append(x.faults, faults[k])
		}
		p.fault, x.parts[p.ID] = faults[k], []*part{p}
		p.fault.zones = append(p.fault.zones, p)
	}
}

// inheritedLog is what had been said of a fault when a further zone showed it.
// Expected is not passed on: a cost that is accepted in one place may not be in another.
func inheritedLog(zoneLogs [][]model.TriageEntry, appeared time.Time) (inherited []model.TriageEntry) {
	for _, log := range zoneLogs {
		if later := slices.IndexFunc(log, func(e model.TriageEntry) bool { return !e.Time.Before(appeared) }); later >= 0 {
			log = log[:later]
		}
		if len(log) > 0 && lastStatus(log).Status != api.TriageExpected &&
			(inherited == nil || log[len(log)-1].Time.After(inherited[len(inherited)-1].Time)) {
			inherited = log
		}
	}
	return inherited
}

// lastStatus is the newest entry that gives a status, or an empty one.
func lastStatus(log []model.TriageEntry) model.TriageEntry {
	for _, entry := range slices.Backward(log) {
		if entry.Status != "" {
			return entry
		}
	}
	return model.TriageEntry{}
}

// chooseLead puts the worst zone first. A silenced one leads only if all are, since the row shows its silence.
func (f *fault) chooseLead() {
	rank := func(p *part) int {
		if p.SilencedUntil.IsZero() {
			return len(model.Severities()) + model.SeverityRank(p.Severity)
		}
		return model.SeverityRank(p.Severity)
	}
	slices.SortStableFunc(f.zones, func(a, b *part) int { return rank(b) - rank(a) })
	for _, p := range f.zones[1:] {
		p.ZoneOf = f.zones[0].ID
	}
}

// follow gives a symptom its cause's silences and, unless it has its own, its owner and status.
// A status of new, as when a fixed problem reopens, holds only until the cause is next given one.
func (p *part) follow(cause *part) {
	for _, silence := range cause.silences {
		p.addSilence(silence)
	}
	if !slices.ContainsFunc(p.log, func(e model.TriageEntry) bool { return e.Owner != nil }) {
		p.Owner = cause.Owner
	}
	own := lastStatus(p.log)
	p.OwnStatus = own.Status != "" && (p.Status != api.TriageNew || own.Time.After(lastStatus(cause.log).Time))
	if !p.OwnStatus {
		p.Status, p.Reopened = cause.Status, cause.Reopened
	}
}

// combine adds up the findings of some parts, under the first one's id and status.
func combine(parts []*part) store.ProblemRecord {
	sum := parts[0].ProblemRecord
	if len(parts) == 1 {
		return sum
	}
	sum.RunKeys, sum.SelectedRunKeys = slices.Clone(sum.RunKeys), slices.Clone(sum.SelectedRunKeys)
	for _, p := range parts[1:] {
		sum.Findings, sum.Open, sum.RunKeys = sum.Findings+p.Findings, sum.Open+p.Open, append(sum.RunKeys, p.RunKeys...)
		sum.SelectedOpen, sum.SelectedRunKeys = sum.SelectedOpen+p.SelectedOpen, append(sum.SelectedRunKeys, p.SelectedRunKeys...)
		sum.Severity = model.WorseSeverity(sum.Severity, p.Severity)
		sum.FirstSeen = slices.MinFunc([]time.Time{sum.FirstSeen, p.FirstSeen}, time.Time.Compare)
		sum.LastSeen, sum.LastUnnamed = latest(sum.LastSeen, p.LastSeen), latest(sum.LastUnnamed, p.LastUnnamed)
		if p.ID == sum.ID && p.NewestAt.After(sum.NewestAt) {
			sum.Finding, sum.Title, sum.NewestAt = p.Finding, p.Title, p.NewestAt
		}
		if sum.FirstBuild == "" || p.FirstBuild != "" && p.FirstBuildAt.Before(sum.FirstBuildAt) {
			sum.FirstBuild, sum.FirstBuildAt = p.FirstBuild, p.FirstBuildAt
		}
		if sum.LastBuild == "" || p.LastBuild != "" && p.LastBuildAt.After(sum.LastBuildAt) {
			sum.LastBuild, sum.LastBuildAt = p.LastBuild, p.LastBuildAt
		}
	}
	slices.Sort(sum.RunKeys)
	slices.Sort(sum.SelectedRunKeys)
	sum.RunKeys, sum.SelectedRunKeys = slices.Compact(sum.RunKeys), slices.Compact(sum.SelectedRunKeys)
	sum.Runs = len(sum.RunKeys)
	return sum
}

func latest(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
