package api

import (
	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
)

// The verdicts of a gate or a comparison.
const (
	VerdictPass         = "pass"
	VerdictRegressed    = "regressed"
	VerdictInconclusive = "inconclusive"
)

// The kinds of Shift. A step or a drift is measured against history, a budget
// against a limit in the config, and deck against the Deck verdict's limits.
const (
	ShiftStep   = "step"
	ShiftDrift  = "drift"
	ShiftBudget = "budget"
	ShiftDeck   = "deck"
)

// The kinds of Gap.
const (
	GapWaiting   = "waiting"
	GapCrashed   = "crashed"
	GapMissing   = "missing"
	GapRerun     = "rerun"
	GapNoHistory = "no-history"
	// GapBlind means that too large a rise could have gone unseen.
	GapBlind = "blind"
	// GapNewRule means that a rule has begun to fire in every run, or that a comparison has a new culprit.
	GapNewRule = "new-rule"
)

// Verdict is the answer of a gate or a comparison. No list in it is ever null.
type Verdict struct {
	Verdict string `json:"verdict"`
	// Headline says it in one sentence.
	Headline string `json:"headline"`
	Game     string `json:"game"`
	// Before and After name the two sides; for a gate, After is the build.
	Before string `json:"before"`
	After  string `json:"after"`
	// Regressions fail the gate. A comparison of too few runs lists what it
	// sees here too, marked unconfirmed. Each list has the largest first.
	Regressions []model.Shift `json:"regressions"`
	// Unconfirmed look like regressions, and need more runs.
	Unconfirmed  []model.Shift `json:"unconfirmed"`
	Improvements []model.Shift `json:"improvements"`
	// NewCulprits are the scopes that have begun to cause hitches. Alone, they make no regression.
	NewCulprits []NewCulprit `json:"new_culprits"`
	// Gaps are the reasons why this is not a pass, regressions aside.
	Gaps []Gap `json:"gaps"`
	// MoreRuns is how many more runs would settle an inconclusive verdict, if runs can.
	MoreRuns int             `json:"more_runs"`
	Series   []SeriesVerdict `json:"series"`
	Notes    []string        `json:"notes"`
}

// Gap is something that keeps a build from being judged in full.
type Gap struct {
	Kind    string `json:"kind"`
	Series  string `json:"series,omitempty"`
	Zone    string `json:"zone,omitempty"`
	Run     string `json:"run,omitempty"`
	Message string `json:"message"`
	// Summary is how a long message begins, for a headline.
	Summary string `json:"summary,omitempty"`
}

// SeriesVerdict is one like-for-like part of a verdict.
type SeriesVerdict struct {
	Series  model.Series `json:"series"`
	Verdict string       `json:"verdict"`
	// Deck is pass, fail or inconclusive for a Deck's series, and otherwise empty.
	Deck string `json:"deck,omitempty"`
	// DeckWatts, DeckBatteryHours and DeckPower are the Watts, BatteryHours and Power of its median run's analysis.DeckVerdict.
	DeckWatts        float64 `json:"deck_watts,omitempty"`
	DeckBatteryHours float64 `json:"deck_battery_hours,omitempty"`
	DeckPower        string  `json:"deck_power,omitempty"`
	Before           Side    `json:"before"`
	After            Side    `json:"after"`
	// DetectablePct is the smallest shift in frame time that would not pass,
	// 19 times in 20, or 0 if there are too few runs to say.
	DetectablePct float64 `json:"detectable_pct"`
	// Blind means that DetectablePct is above gate.max_blind_percent.
	Blind bool `json:"blind,omitempty"`
	// SystemPct is then the same for a rise in any one system, judged against
	// the others, as a share of the frame time. It is 0 if they cannot be.
	SystemPct float64 `json:"system_pct,omitempty"`
	// Zones holds the whole run, named "", then each zone that both sides have.
	Zones       []ZoneComparison   `json:"zones"`
	Differences []model.Difference `json:"differences"`
}

// Side is the runs on one side of a comparison.
type Side struct {
	Builds []string `json:"builds"`
	Runs   []string `json:"runs"`
	// Wild lists the runs that were left out as slowed by something else.
	Wild []string `json:"wild,omitempty"`
	// Histogram adds up the frame times of the other runs.
	Histogram []analysis.Bin `json:"histogram"`
}

// ZoneComparison is every difference in a zone, significant or not. As a
// waterfall, the causes and the unexplained rest add up to AddedMS, and
// WaitingMS takes that to the change in frame time.
type ZoneComparison struct {
	Zone          string           `json:"zone"`
	Bound         string           `json:"bound"`
	AddedMS       float64          `json:"added_ms"`
	Causes        []analysis.Cause `json:"causes"`
	UnexplainedMS float64          `json:"unexplained_ms"`
	WaitingMS     float64          `json:"waiting_ms,omitempty"`
	// Figures begin with the frame's and the threads'. A gate lists only those.
	Figures []model.Figure `json:"figures"`
}

// GateRequest asks for the verdict on a build's nightly runs.
type GateRequest struct {
	Game  string `json:"game"`
	Build string `json:"build"`
	// Branch picks among the build's runs, if it was run on several.
	Branch string `json:"branch,omitempty"`
	// Kind is nightly unless set.
	Kind string `json:"kind,omitempty"`
	// Baseline pins the build to judge against, and Against names the branch
	// whose history to judge against.
	Baseline string `json:"baseline,omitempty"`
	Against  string `json:"against,omitempty"`
	// ExpectRuns is how many runs the build should have in all.
	ExpectRuns int `json:"expect_runs,omitempty"`
}

// CompareRequest names two sides, each a run's id, a build, or a selection
// such as build=cl-4182,config=low-water.
type CompareRequest struct {
	A    string `json:"a"`
	B    string `json:"b"`
	Game string `json:"game,omitempty"`
}
