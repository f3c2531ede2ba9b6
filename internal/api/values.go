package api

import "github.com/telemd/telemd/internal/model"

// ValuesRequest asks for the distinct values of a field among the runs that
// match. The answer is an array of text without the empty one: builds and runs
// newest first, the rest in order of name. Limit bounds it; 0 means 5,000.
type ValuesRequest struct {
	model.RunFilter
	// Field is a key of RunFilter (run may stand for id), zone, stat, rule for the rules that
	// have raised findings, or first_game for the games that runs were sent under. label and setting
	// list NAME=VALUE, and label.NAME and setting.NAME the values of one.
	Field string `json:"field"`
	// Idle adds the idle branches to a list of branches. So does a filter that names a run, build, branch or match.
	Idle bool `json:"idle,omitempty"`
}
