package api

import (
	"time"

	"github.com/telemd/telemd/analysis"
)

// The statuses of an alert.
const (
	AlertFiring   = "firing"
	AlertResolved = "resolved"
)

// AlertMessage is what a webhook or a NATS subject receives.
type AlertMessage struct {
	Version int `json:"version"`
	// ID is the same each time that this message is sent.
	ID     string    `json:"id"`
	Route  string    `json:"route"`
	Time   time.Time `json:"time"`
	Alerts []Alert   `json:"alerts"`
	// A weekly digest has these, and no alerts.
	Digest   *Digest `json:"digest,omitempty"`
	Markdown string  `json:"markdown,omitempty"`
}

// Alert is a fault that people should hear of, told by its cause's latest finding.
type Alert struct {
	// Key is the problem's id, or for a regression its finding's.
	Key    string `json:"key"`
	Status string `json:"status"`
	// Reason is why it fires (new, reopened, worse, test) or is resolved
	// (quiet, withdrawn, recovered, fixed, expected, silenced, grouped, test).
	Reason   string `json:"reason"`
	Severity string `json:"severity"`
	// Was is the severity that it had before it got worse.
	Was string `json:"was,omitempty"`

	Problem string `json:"problem"`
	Game    string `json:"game"`
	Rule    string `json:"rule"`
	Subject string `json:"subject"`
	Device  string `json:"device"`
	Zone    string `json:"zone"`
	Owner   string `json:"owner"`
	// Runs is how many runs have shown it lately.
	Runs int `json:"runs"`
	// Zones names every zone that has shown it or its symptoms lately, and Symptoms the rules of those.
	Zones    []string `json:"zones,omitempty"`
	Symptoms []string `json:"symptoms,omitempty"`

	Finding string           `json:"finding"`
	Run     string           `json:"run"`
	Build   string           `json:"build"`
	Title   string           `json:"title"`
	Detail  string           `json:"detail"`
	Advice  string           `json:"advice"`
	Causes  []analysis.Cause `json:"causes"`
	// URL is the page with the evidence.
	URL string `json:"url"`

	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
}

// AlertRoute is how one of the config's routes is doing.
type AlertRoute struct {
	Name   string  `json:"name"`
	Type   string  `json:"type"`
	Firing []Alert `json:"firing"`
	// Unsent counts the messages in its outbox, and Lost those given up for good.
	Unsent   int       `json:"unsent"`
	Lost     int       `json:"lost"`
	LastSent time.Time `json:"last_sent,omitzero"`
	// Error is why the last attempt failed, if it did.
	Error string `json:"error"`
}

// AlertTestRequest names the route to try, or none for all.
type AlertTestRequest struct {
	Route string `json:"route,omitempty"`
	// Digest sends the last week's digest instead, down the routes that have one.
	Digest bool `json:"digest,omitempty"`
}

// AlertTest is the outcome of sending a made-up alert. Error is empty if it was accepted.
type AlertTest struct {
	Route string `json:"route"`
	Type  string `json:"type"`
	Error string `json:"error"`
}
