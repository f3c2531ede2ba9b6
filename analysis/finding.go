package analysis

import (
	"strconv"
	"strings"

	"github.com/telemd/telemd/internal/lib/digest"
)

// The states of a finding. A withdrawn one was raised live, and the final
// analysis did not find it again.
const (
	StateOpen      = "open"
	StateClosed    = "closed"
	StateWithdrawn = "withdrawn"
)

// The severities of a finding, mildest first.
const (
	SeverityInfo     = "info"
	SeverityWarning  = "warning"
	SeverityCritical = "critical"
)

// The kinds of cause: the same work got dearer, or there is more of it.
const (
	CauseCost  = "cost"
	CauseCount = "count"
)

// Finding is one episode of trouble in one run, or one regression.
type Finding struct {
	ID      string `json:"id"`
	Problem string `json:"problem"`
	Rule    string `json:"rule"`
	// Subject is the system, pool or stat concerned, if there is one.
	Subject  string `json:"subject"`
	Severity string `json:"severity"`
	State    string `json:"state"`

	Run    string `json:"run"`
	Game   string `json:"game"`
	Build  string `json:"build"`
	Device string `json:"device"`
	Zone   string `json:"zone"`

	// Title says what happened and how bad, Detail why, and Advice what to try.
	Title  string `json:"title"`
	Detail string `json:"detail"`
	Advice string `json:"advice"`

	FirstFrame uint64 `json:"first_frame"`
	LastFrame  uint64 `json:"last_frame"`
	// WorstFrame is the frame that shows the trouble best.
	WorstFrame uint64 `json:"worst_frame"`
	// StartMS and EndMS are on the run's own clock.
	StartMS float64 `json:"start_ms"`
	EndMS   float64 `json:"end_ms"`
	// Count is how often it happened within the episode.
	Count int `json:"count"`
	// Position is the player's x, y and z at the worst frame, if reported.
	Position []float64 `json:"position,omitempty"`
	Entity   uint64    `json:"entity,omitempty"`

	// Causes come largest first, and are never nil.
	Causes        []Cause `json:"causes"`
	UnexplainedMS float64 `json:"unexplained_ms"`
	// Savings cost less meanwhile, and are negative.
	Savings []Cause `json:"savings,omitempty"`
	// WaitingMS takes their sum to the change in frame time, as in Explanation.
	WaitingMS float64 `json:"waiting_ms,omitempty"`
	// CausedBy is the id of the finding that this one is a symptom of.
	CausedBy string `json:"caused_by,omitempty"`
	// Evidence names the stats that show the trouble.
	Evidence []string `json:"evidence,omitempty"`
	// Culprits are the scopes that caused its hitches.
	Culprits []Culprit `json:"culprits,omitempty"`
}

// Cause is a share of some added milliseconds. Name is the most specific stat or scope.
type Cause struct {
	Name string  `json:"name"`
	MS   float64 `json:"ms"`
	Kind string  `json:"kind"`
	ScopeDetail
}

// Identify sets ID and Problem from the fields that define them. Stored
// triage hangs on both, so their recipe can never change.
func (f *Finding) Identify() {
	subject := strings.ToLower(f.Subject)
	f.ID = "f-" + digest.Of(f.Run, f.Rule, subject, f.Zone, strconv.FormatUint(f.FirstFrame, 10))
	f.Problem = "p-" + digest.Of(f.Game, f.Rule, subject, f.Device, f.Zone)
}
