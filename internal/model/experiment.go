package model

import (
	"time"

	"github.com/telemd/telemd/analysis"
)

// The kinds of Experiment.
const (
	ExperimentAB     = "ab"
	ExperimentBisect = "bisect"
	ExperimentTune   = "tune"
)

// The states of an experiment. The same command resumes one that has stopped.
const (
	ExperimentRunning = "running"
	ExperimentDone    = "done"
	ExperimentStopped = "stopped"
)

// The verdicts of a bisect or a tune. An A/B has those of a comparison, whose
// "inconclusive" all three share.
const (
	VerdictFound       = "found"
	VerdictNoChange    = "no-change"
	VerdictNothingKept = "nothing-kept"
)

// ExperimentSummary is an experiment as lists show it.
type ExperimentSummary struct {
	// ID has the form of a run's.
	ID   string `json:"id"`
	Kind string `json:"kind"`
	Game string `json:"game"`
	// Title is the question, as in "v1.4..main".
	Title string `json:"title"`
	// Metric is written as for --metric.
	Metric  string `json:"metric"`
	Unit    string `json:"unit,omitempty"`
	Zone    string `json:"zone,omitempty"`
	Machine string `json:"machine,omitempty"`
	// Finding is the regression that a bisect set out from.
	Finding string `json:"finding,omitempty"`

	State string `json:"state"`
	// Verdict is empty until it is done.
	Verdict string `json:"verdict"`
	// Headline is the answer, the present belief, or why it stopped, in a sentence.
	Headline string `json:"headline"`
	// Culprit is the revision that a bisect found.
	Culprit string `json:"culprit,omitempty"`
	// Played counts its runs, and SecondsLeft estimates the rest, as of Updated.
	Played      int     `json:"played"`
	SecondsLeft float64 `json:"seconds_left,omitempty"`

	// Started is the caller's time, and Updated the daemon's.
	Started time.Time `json:"started"`
	Updated time.Time `json:"updated,omitzero"`
}

// Experiment is an A/B, a bisect or a tune, as far as it has come. The command
// line plays it and sends the whole record after each run; a daemon only keeps it.
type Experiment struct {
	ExperimentSummary
	// Commands are what was played, to read: A's and B's, or the one.
	Commands []string `json:"commands,omitempty"`
	// Runs are in the order played.
	Runs []ExperimentRun `json:"runs,omitempty"`
	// Causes explain the difference that was found.
	Causes        []analysis.Cause `json:"causes,omitempty"`
	UnexplainedMS float64          `json:"unexplained_ms,omitempty"`
	Notes         []string         `json:"notes,omitempty"`

	// The one of these that Kind names is set.
	AB     *PairedTest `json:"ab,omitempty"`
	Bisect *Bisection  `json:"bisect,omitempty"`
	Tune   *Tuning     `json:"tune,omitempty"`
}

// StageWarmUp is the Stage of a run that does not count.
const StageWarmUp = "warm-up"

// ExperimentRun is one play of the command.
type ExperimentRun struct {
	// ID is the stored run's, or empty if none was stored.
	ID string `json:"id,omitempty"`
	// Subject is what was played: "a" or "b", a revision, or a candidate's name.
	Subject string `json:"subject"`
	// Stage says what it was played for, as in "warm-up", "search" or "confirm".
	Stage string `json:"stage,omitempty"`
	// Value is the metric, unless Problem says why the run has none.
	Value   float64 `json:"value"`
	Problem string  `json:"problem,omitempty"`
	// Adjusted is Value at the machine's usual speed, if the run was judged by that.
	Adjusted float64 `json:"adjusted,omitempty"`
}

// PairedTest is B against A, pair by pair.
type PairedTest struct {
	Pairs []Pair `json:"pairs"`
	// TolerancePct is the rise that still passes.
	TolerancePct float64 `json:"tolerance_pct"`
}

// Pair is a run of each side, played back to back.
type Pair struct {
	A      ExperimentRun `json:"a"`
	B      ExperimentRun `json:"b"`
	BFirst bool          `json:"b_first,omitempty"`
	// Change is the belief after this pair, once it has bounds.
	Change *Change `json:"change,omitempty"`
}

// Change is a rise in percent, with its 95% bounds.
type Change struct {
	Pct     float64 `json:"pct"`
	LowPct  float64 `json:"low_pct"`
	HighPct float64 `json:"high_pct"`
}

// Bisection is the belief over a range of revisions.
type Bisection struct {
	// Revisions come oldest first, from the good end to the bad, both included.
	Revisions []Revision `json:"revisions"`
	// Change is the culprit against its parent or, until there is one, the bad end against the good.
	Change *Change `json:"change,omitempty"`
}

// Revision is a commit, a changelist or an archived build. Its runs have it as their Subject.
type Revision struct {
	Revision string `json:"revision"`
	Title    string `json:"title,omitempty"`
	Author   string `json:"author,omitempty"`
	// Probability is that of its being the first slow one.
	Probability float64 `json:"probability"`
	// Skipped says why it cannot be played.
	Skipped string `json:"skipped,omitempty"`
	// Culprit marks each revision that was found and confirmed.
	Culprit bool `json:"culprit,omitempty"`
}

// ExperimentFilter selects experiments, the last updated first, as RunFilter does runs.
type ExperimentFilter struct {
	Game    []string `json:"game,omitempty"`
	Kind    []string `json:"kind,omitempty"`
	State   []string `json:"state,omitempty"`
	Finding []string `json:"finding,omitempty"`
	Limit   int      `json:"limit,omitempty"`
	Offset  int      `json:"offset,omitempty"`
}

// BisectCommand is the command that finds the commit behind a regression, or is
// empty if the shift has no finding yet, or no one commit is to blame.
func (s Shift) BisectCommand() string {
	if s.Finding == "" || s.Unconfirmed || s.LastGood == nil || s.FirstBad == nil || s.Kind == "drift" {
		return ""
	}
	return "telemd bisect --finding " + s.Finding + " -- COMMAND"
}
