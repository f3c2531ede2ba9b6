// Package api holds the JSON types of /api/v1, which the daemon, the command
// line and the Grafana plugin share. Keys are only ever added.
package api

// Error is the body of every response that is not a success.
type Error struct {
	Message string `json:"error"`
	// Status is the HTTP status that it travels with.
	Status int `json:"-"`
}

func (e *Error) Error() string { return e.Message }
