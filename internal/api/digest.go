package api

import (
	"time"

	"github.com/telemd/telemd/internal/model"
)

// DigestRequest asks for the digest of a period. Until is now unless set, and Since a week before it.
type DigestRequest struct {
	// Game may be left out if there is only one.
	Game  string    `json:"game,omitempty"`
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	model.Traits
}

// Digest sums up a period of one game.
type Digest struct {
	Game  string    `json:"game"`
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	// Traits are those that it was asked to keep to.
	Traits model.Traits `json:"traits,omitzero"`
	// Headline says the gist in a sentence.
	Headline string `json:"headline"`
	// Runs counts the final nightly and playtest runs of the period, and Builds their builds.
	Runs   int `json:"runs"`
	Builds int `json:"builds"`
	// Regressed holds the regressions that began in the period, those that stand first.
	Regressed []DigestChange `json:"regressed"`
	// Doubt says why a regression may be missing from them, if the gate cannot tell.
	Doubt string `json:"doubt,omitempty"`
	// Fixed holds the regressions that were undone in it, the problems that were marked fixed, and then improvements.
	Fixed []DigestChange `json:"fixed"`
	// Owners holds the problems that stand now, whatever the period's end. Those that nobody owns come last.
	Owners []DigestOwner `json:"owners"`
	// Trends are the furthest over budget first.
	Trends []DigestTrend `json:"trends"`
	// Hardware holds the GPUs with the slowest runs, and Apart what sets the slow runs apart, if anything does.
	Hardware []DigestHardware `json:"hardware"`
	Apart    string           `json:"apart,omitempty"`
	// HardwareKind is the kind of the runs that they rest on: playtests, if the period has any.
	HardwareKind string        `json:"hardware_kind,omitempty"`
	Places       []DigestPlace `json:"places"`
}

// The states of a DigestChange, besides TriageFixed and TriageExpected.
const (
	DigestStanding = "standing"
	DigestClosed   = "closed"
	DigestImproved = "improved"
)

// DigestChange is something that got worse or better.
type DigestChange struct {
	Finding string `json:"finding"`
	Title   string `json:"title"`
	// State is standing, fixed, expected, improved, or closed for a regression that stopped counting unfixed.
	State   string `json:"state"`
	FixedIn string `json:"fixed_in,omitempty"`
	Owner   string `json:"owner,omitempty"`
	// Elsewhere names the other series and loads that the same change shows in.
	Elsewhere []string `json:"elsewhere,omitempty"`
}

// DigestOwner is somebody's standing problems, or nobody's for "".
type DigestOwner struct {
	Owner string `json:"owner"`
	// Count is how many there are, and Problems the worst of them.
	Count    int             `json:"count"`
	Problems []DigestProblem `json:"problems"`
}

// DigestProblem is a fault that is new or acknowledged.
type DigestProblem struct {
	Problem  string `json:"problem"`
	Finding  string `json:"finding"`
	Title    string `json:"title"`
	Severity string `json:"severity"`
	Status   string `json:"status"`
	Device   string `json:"device"`
	// Runs is how many have shown it. A regression is a build's, and has none.
	Runs      int       `json:"runs,omitempty"`
	FirstSeen time.Time `json:"first_seen"`
}

// DigestTrend is a device's p95 frame time: by build for a nightly series, and by day for its playtests.
type DigestTrend struct {
	Name   string `json:"name"`
	Device string `json:"device"`
	Kind   string `json:"kind"`
	// Series is the id of a nightly series.
	Series   string  `json:"series,omitempty"`
	BudgetMS float64 `json:"budget_ms"`
	// Points has at least one. A nightly series starts with its last build before the period, if it has one.
	Points []DigestPoint `json:"points"`
	// Over says that the last point is over budget by more than the overrun rule's margin.
	Over bool `json:"over"`
	// Playtests count their runs and the slow ones, which a median hides.
	Runs     int `json:"runs,omitempty"`
	SlowRuns int `json:"slow_runs,omitempty"`
}

// DigestPoint is the p95 of a build, or of the median run of one or more days.
type DigestPoint struct {
	Label string  `json:"label"`
	P95MS float64 `json:"p95_ms"`
}

// First is the trend's oldest point.
func (t DigestTrend) First() DigestPoint { return t.Points[0] }

// Last is its newest.
func (t DigestTrend) Last() DigestPoint { return t.Points[len(t.Points)-1] }

// DigestFigures describe some runs by the median one's p95, and by how many are slow.
type DigestFigures struct {
	Runs     int     `json:"runs"`
	SlowRuns int     `json:"slow_runs"`
	P95MS    float64 `json:"p95_ms"`
	BudgetMS float64 `json:"budget_ms"`
}

// DigestHardware is the runs on one GPU.
type DigestHardware struct {
	GPU string `json:"gpu"`
	DigestFigures
	// Doubt says why they are too few to go by, if they are.
	Doubt string `json:"doubt,omitempty"`
}

// DigestPlace is a zone on one device. Zone is empty for a game that names none.
type DigestPlace struct {
	Zone     string `json:"zone"`
	Device   string `json:"device"`
	Scenario string `json:"scenario"`
	DigestFigures
	// Run is the run that was slowest there.
	Run string `json:"run"`
	// Spot is the map's worst cell over its slowest runs, if they report positions and one stands out.
	Spot *HeatCell `json:"spot,omitempty"`
}

// Filter selects the runs that the digest covers.
func (d Digest) Filter(kinds ...string) model.RunFilter {
	return model.RunFilter{
		Game: []string{d.Game}, Kind: kinds, State: []string{model.RunEnded, model.RunLost}, From: d.Since, To: d.Until, Traits: d.Traits,
	}
}
