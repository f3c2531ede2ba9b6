package api

import "github.com/telemd/telemd/internal/model"

// The records and filters that travel over HTTP just as the store knows them.
type (
	Agent         = model.Agent
	Attachment    = model.Attachment
	Build         = model.Build
	BuildFilter   = model.BuildFilter
	BuildRef      = model.BuildRef
	Difference    = model.Difference
	DiskStatus    = model.DiskStatus
	EventFilter   = model.EventFilter
	Expectations  = model.Expectations
	Figure        = model.Figure
	Finding       = model.Finding
	FindingFilter = model.FindingFilter
	Problem       = model.Problem
	ProblemFilter = model.ProblemFilter
	Refusal       = model.Refusal
	Run           = model.Run
	RunFilter     = model.RunFilter
	SQLColumn     = model.SQLColumn
	SQLView       = model.SQLView
	Series        = model.Series
	Shift         = model.Shift
	Silence       = model.Silence
	SilenceMatch  = model.SilenceMatch
	TrendPoint    = model.TrendPoint
	TriageEntry   = model.TriageEntry
)

// The states of a run.
const (
	RunLive  = model.RunLive
	RunEnded = model.RunEnded
	RunLost  = model.RunLost
)
