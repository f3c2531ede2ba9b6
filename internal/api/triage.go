package api

import (
	"github.com/telemd/telemd/internal/model"
)

// The statuses of a problem.
const (
	TriageNew          = "new"
	TriageAcknowledged = "acknowledged"
	TriageExpected     = "expected"
	TriageFixed        = "fixed"
)

// ProblemDetail is a problem with its history.
type ProblemDetail struct {
	Problem model.Problem `json:"problem"`
	// Log comes oldest first.
	Log []model.TriageEntry `json:"log"`
	// Silences are those that cover it now.
	Silences []model.Silence `json:"silences"`
	// Shift is set if the problem was asked for by the id of one of its regressions.
	Shift *ShiftStanding `json:"shift,omitempty"`
}

// ShiftStanding is one regression's own status. Its problem's is that of the least settled one that stands.
type ShiftStanding struct {
	Status   string `json:"status"`
	Reopened bool   `json:"reopened"`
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
	// Only leaves out the other zones that are listed beneath a problem.
	Only bool   `json:"only,omitempty"`
	By   string `json:"by,omitempty"`
}

// SilenceRequest makes a silence. It needs a field to match, and either For or Until.
type SilenceRequest struct {
	model.SilenceMatch
	// Only leaves out the other zones that are listed beneath the problem.
	Only bool `json:"only,omitempty"`
	// For is a duration such as 90m, 12h, 3d or 2w.
	For string `json:"for,omitempty"`
	// Until is a time, a date, or a length from now.
	Until string `json:"until,omitempty"`
	Note  string `json:"note,omitempty"`
	By    string `json:"by,omitempty"`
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
	// Frame is the client's slowest frame of play in that time, FrameMS its length, and Zone where it was.
	Frame   uint64  `json:"frame"`
	FrameMS float64 `json:"frame_ms"`
	Zone    string  `json:"zone"`
	// Phase is play, unless the client played no frame in that time.
	Phase string `json:"phase"`
	// Findings are the client's own that overlap the server's.
	Findings []model.Finding `json:"findings"`
}
