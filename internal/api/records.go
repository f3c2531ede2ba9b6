package api

import "github.com/telemd/telemd/internal/model"

// Deprecated: use the names in model.
type (
	Run         = model.Run
	RunFilter   = model.RunFilter
	EventFilter = model.EventFilter
)

// NotFound is model.NotFound.
func NotFound(format string, args ...any) error { return model.NotFound(format, args...) }
