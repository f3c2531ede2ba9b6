package api

import (
	"time"

	"github.com/telemd/telemd/analysis"
)

// The statuses of a problem.
const (
	TriageNew          = "new"
	TriageAcknowledged = "acknowledged"
	TriageExpected     = "expected"
	TriageFixed        = "fixed"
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

// ProblemDetail is a problem with its history.
type ProblemDetail struct {
	Problem Problem `json:"problem"`
	// Log comes oldest first.
	Log []TriageEntry `json:"log"`
	// Silences are those that cover it now.
	Silences []Silence `json:"silences"`
}

// Triage says something about one or more problems. What it leaves out stays as it was.
type Triage struct {
	// IDs are those of problems or of findings, which stand for their problems.
	// Expected covers one shift of a regression: the finding named, or, given
	// a problem, the shifts that it has now.
	IDs    []string `json:"ids"`
	Status string   `json:"status,omitempty"`
	// Owner, if empty and not nil, leaves the problem with no owner.
	Owner *string `json:"owner,omitempty"`
	Note  string  `json:"note,omitempty"`
	// FixedIn goes with fixed, and names the first build with the fix, which need not exist yet.
	FixedIn string `json:"fixed_in,omitempty"`
	By      string `json:"by,omitempty"`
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

// SilenceRequest makes a silence. It needs a field to match, and either For or Until.
type SilenceRequest struct {
	SilenceMatch
	// For is a duration such as 90m, 12h, 3d or 2w.
	For   string    `json:"for,omitempty"`
	Until time.Time `json:"until,omitzero"`
	Note  string    `json:"note,omitempty"`
	By    string    `json:"by,omitempty"`
}

// SilenceFilter selects silences, newest first.
type SilenceFilter struct {
	// Expired includes those that have ended.
	Expired bool `json:"expired,omitempty"`
}

// MatchClient is what one client of a match was showing during its server's finding.
type MatchClient struct {
	Run     string `json:"run"`
	Device  string `json:"device"`
	Machine string `json:"machine"`
	// Frame is the client's slowest frame in that time, FrameMS its length, and Zone where it was.
	Frame   uint64  `json:"frame"`
	FrameMS float64 `json:"frame_ms"`
	Zone    string  `json:"zone"`
	// Findings are the client's own that overlap the server's.
	Findings []Finding `json:"findings"`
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
