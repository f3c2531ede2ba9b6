package model

import (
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

	Status string `json:"status"`
	// Reopened says that it was marked fixed, and is new again because a later build shows it.
	Reopened bool   `json:"reopened"`
	Owner    string `json:"owner"`
	// Note is the newest note.
	Note string `json:"note"`
	// ExpectedFindings lists the regressions marked expected, each of which is one shift.
	ExpectedFindings []string `json:"expected_findings"`
	// SilencedUntil is when the last silence that now covers it ends.
	SilencedUntil time.Time `json:"silenced_until,omitzero"`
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
	// Build and Run keep the problems that have a finding there. Counts still cover every run.
	Build  []string `json:"build,omitempty"`
	Run    []string `json:"run,omitempty"`
	Limit  int      `json:"limit,omitempty"`
	Offset int      `json:"offset,omitempty"`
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
	Created time.Time `json:"created"`
	Until   time.Time `json:"until"`
	Note    string    `json:"note"`
	By      string    `json:"by"`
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
