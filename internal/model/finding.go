package model

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"github.com/telemd/telemd/analysis"
)

// RuleRegression is the rule of the findings that the analysis of builds raises.
const RuleRegression = "regression"

// RuleHitch is the rule whose findings have culprits.
const RuleHitch = "hitch"

// Finding is a stored finding.
type Finding struct {
	analysis.Finding
	// Time and EndTime place it on the wall clock.
	Time    time.Time `json:"time"`
	EndTime time.Time `json:"end_time"`
	// Updated is when it last changed.
	Updated time.Time `json:"updated"`
}

// Shares are the stats that cost more, and then those that cost less.
func (f Finding) Shares() []analysis.Cause { return slices.Concat(f.Causes, f.Savings) }

// FindingFilter selects findings, newest first, as RunFilter does runs.
// Withdrawn ones are left out unless State asks for them.
type FindingFilter struct {
	Traits
	ID       []string  `json:"id,omitempty"`
	Problem  []string  `json:"problem,omitempty"`
	Run      []string  `json:"run,omitempty"`
	Game     []string  `json:"game,omitempty"`
	Build    []string  `json:"build,omitempty"`
	Device   []string  `json:"device,omitempty"`
	Zone     []string  `json:"zone,omitempty"`
	Rule     []string  `json:"rule,omitempty"`
	Severity []string  `json:"severity,omitempty"`
	State    []string  `json:"state,omitempty"`
	From     time.Time `json:"from,omitzero"`
	To       time.Time `json:"to,omitzero"`
	Limit    int       `json:"limit,omitempty"`
	Offset   int       `json:"offset,omitempty"`
}

// SameJSON reports whether two records would be stored alike.
func SameJSON(a, b any) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}
