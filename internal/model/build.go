package model

import "time"

// BuildRef names a build. Time is its place in the BuildOrder.
type BuildRef struct {
	Build  string    `json:"build"`
	Commit string    `json:"commit"`
	Time   time.Time `json:"time"`
}

// Text writes the build with its commit, as in "cl-4182 (9be1c07)".
func (b BuildRef) Text() string {
	if b.Commit == "" {
		return b.Build
	}
	return b.Build + " (" + b.Commit + ")"
}

// Build is a build with nightly runs, and what the gate says of it.
type Build struct {
	BuildRef
	Game   string `json:"game"`
	Branch string `json:"branch"`
	Runs   int    `json:"runs"`
	// Verdict is the gate's, and is empty until the history has been analysed.
	Verdict  string `json:"verdict"`
	Headline string `json:"headline"`
	// Deck is pass, fail or inconclusive, or empty if the build was not run on a Deck.
	Deck        string `json:"deck"`
	Regressions int    `json:"regressions"`
}

// BuildFilter selects builds, newest first. Limit is 60 unless set.
type BuildFilter struct {
	Game   []string  `json:"game,omitempty"`
	Branch []string  `json:"branch,omitempty"`
	Build  []string  `json:"build,omitempty"`
	From   time.Time `json:"from,omitzero"`
	To     time.Time `json:"to,omitzero"`
	Limit  int       `json:"limit,omitempty"`
	Offset int       `json:"offset,omitempty"`
	// Idle adds the idle branches, which are otherwise left out unless they or their builds are named.
	Idle bool `json:"idle,omitempty"`
	// Traits keep the builds that have such a nightly run. Their figures and verdict are still of all their runs.
	Traits
}
