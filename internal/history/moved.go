package history

import "github.com/telemd/telemd/internal/judge"

// These have moved to judge.
type (
	Run    = judge.Run
	Side   = judge.Side
	Config = judge.Config
)

// These have moved to judge.
var (
	Gate     = judge.Gate
	Compare  = judge.Compare
	Findings = judge.Findings
)
