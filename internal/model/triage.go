package model

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/analysis"
)

// Problem is the same trouble over any number of runs: the findings that share
// a game, rule, subject, device and zone, and what people have said about them.
type Problem struct {
	ID      string `json:"id"`
	Game    string `json:"game"`
	Rule    string `json:"rule"`
	Subject string `json:"subject"`
	Device  string `json:"device"`
	Zone    string `json:"zone"`
	// Finding is the id of the newest finding, and Title its title. Severity is the worst of any.
	Finding  string `json:"finding"`
	Title    string `json:"title"`
	Severity string `json:"severity"`

	// Findings leaves out withdrawn ones. Open counts those still going on.
	Findings   int       `json:"findings"`
	Open       int       `json:"open"`
	Runs       int       `json:"runs"`
	FirstBuild string    `json:"first_build"`
	LastBuild  string    `json:"last_build"`
	FirstSeen  time.Time `json:"first_seen"`
	LastSeen   time.Time `json:"last_seen"`
	// Matching is set in a list that is filtered by build, run or zone.
	Matching *Matching `json:"matching,omitempty"`

	Status string `json:"status"`
	// Reopened says that it was marked fixed, and is new again because a later build shows it.
	Reopened bool   `json:"reopened"`
	Owner    string `json:"owner"`
	// Note is the newest note.
	Note string `json:"note"`
	// By is who last triaged it, if they gave a name.
	By string `json:"by,omitempty"`
	// ExpectedFindings lists the regressions marked expected, each of which is one shift.
	ExpectedFindings []string `json:"expected_findings"`
	// SilencedUntil is when the last silence that now covers it ends.
	SilencedUntil time.Time `json:"silenced_until,omitzero"`

	// OtherZones and Symptoms are the problems that are listed beneath this one, as parts of its fault.
	OtherZones []Problem `json:"other_zones,omitempty"`
	Symptoms   []Problem `json:"symptoms,omitempty"`
	// ZoneOf or CausedBy is the id of the problem of which this is another zone, or a symptom.
	ZoneOf   string `json:"zone_of,omitempty"`
	CausedBy string `json:"caused_by,omitempty"`
	// OwnStatus says that a symptom was given its status, and does not take its cause's.
	OwnStatus bool `json:"own_status,omitempty"`
}

// Matching is a problem's counts among the findings that a filter keeps.
type Matching struct {
	Runs int `json:"runs"`
	Open int `json:"open"`
}

// Beneath lists a problem's other zones, and then its symptoms.
func (p Problem) Beneath() []Problem { return slices.Concat(p.OtherZones, p.Symptoms) }

// Zones names every zone of a problem and of those beneath it.
func (p Problem) Zones() []string {
	return distinct(append([]Problem{p}, p.Beneath()...), func(p Problem) string { return p.Zone })
}

// SymptomRules names the rules of a problem's symptoms.
func (p Problem) SymptomRules() []string {
	return distinct(p.Symptoms, func(p Problem) string { return p.Rule })
}

func distinct(problems []Problem, field func(Problem) string) (values []string) {
	for _, p := range problems {
		if value := field(p); value != "" && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// Severities lists the severities of findings, mildest first.
func Severities() []string {
	return []string{analysis.SeverityInfo, analysis.SeverityWarning, analysis.SeverityCritical}
}

// SeverityRank is a severity's place in Severities, or -1.
func SeverityRank(severity string) int { return slices.Index(Severities(), severity) }

// WorseSeverity picks one of two.
func WorseSeverity(a, b string) string {
	if SeverityRank(b) > SeverityRank(a) {
		return b
	}
	return a
}

// ProblemFilter selects problems, last seen first, as RunFilter does runs.
type ProblemFilter struct {
	ID       []string `json:"id,omitempty"`
	Game     []string `json:"game,omitempty"`
	Rule     []string `json:"rule,omitempty"`
	Device   []string `json:"device,omitempty"`
	Zone     []string `json:"zone,omitempty"`
	Severity []string `json:"severity,omitempty"`
	Status   []string `json:"status,omitempty"`
	Owner    []string `json:"owner,omitempty"`
	// Build and Run keep the problems that have a finding there, and Build the regressions that stand in it too.
	Build []string `json:"build,omitempty"`
	Run   []string `json:"run,omitempty"`
	// Traits keep those that have a finding in such a run.
	Traits
	// Grouped lists each fault once, with its other zones and symptoms beneath it.
	Grouped bool `json:"grouped,omitempty"`
	Limit   int  `json:"limit,omitempty"`
	Offset  int  `json:"offset,omitempty"`
}

// TriageEntry is one line of the append-only log.
type TriageEntry struct {
	Time    time.Time `json:"time"`
	Problem string    `json:"problem"`
	// Shifts are the regression findings that Status applies to.
	Shifts  []string `json:"shifts,omitempty"`
	Status  string   `json:"status,omitempty"`
	Owner   *string  `json:"owner,omitempty"`
	Note    string   `json:"note,omitempty"`
	FixedIn string   `json:"fixed_in,omitempty"`
	// LastBuild is the newest build that had shown the problem by then.
	LastBuild string `json:"last_build,omitempty"`
	By        string `json:"by,omitempty"`
}

// Change words what the entry set, its note aside.
func (e TriageEntry) Change() string {
	var changes []string
	if e.Status != "" {
		changes = append(changes, e.Status)
	}
	if e.FixedIn != "" {
		changes = append(changes, "in "+e.FixedIn)
	}
	if e.Owner != nil {
		changes = append(changes, "owner "+cmp.Or(*e.Owner, "nobody"))
	}
	return strings.Join(changes, ", ")
}

// SilenceMatch picks the problems that equal each field that is set.
type SilenceMatch struct {
	Problem string `json:"problem,omitempty"`
	Game    string `json:"game,omitempty"`
	Rule    string `json:"rule,omitempty"`
	Device  string `json:"device,omitempty"`
	Zone    string `json:"zone,omitempty"`
}

// Silence stops alerts for a while. Findings are still raised, and the gate still fails.
type Silence struct {
	ID string `json:"id"`
	SilenceMatch
	// AllZones extends it from Problem to the other zones that are listed with that.
	AllZones bool      `json:"all_zones,omitempty"`
	Created  time.Time `json:"created"`
	Until    time.Time `json:"until"`
	Note     string    `json:"note"`
	By       string    `json:"by"`
}

// Expectations is what has been marked expected.
type Expectations struct {
	// IDs holds problems, and the findings of single shifts.
	IDs map[string]bool
	// Changed is when any status last changed.
	Changed time.Time
}

// Covers reports whether a finding is expected: a regression by its own id, any other by its problem's.
func (e Expectations) Covers(f analysis.Finding) bool { return e.IDs[f.ID] || e.IDs[f.Problem] }
