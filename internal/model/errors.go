package model

import "fmt"

// ErrorKind says why a request was refused.
type ErrorKind int

// The kinds of Error.
const (
	// Invalid is a mistake in the request.
	Invalid ErrorKind = iota
	// NotFound means that the thing asked for does not exist.
	NotFound
	// Forbidden is a request that is never allowed.
	Forbidden
	// OverLimit is a request that needs more than the configured limits allow.
	OverLimit
)

// Error is a refusal whose message is meant for the user.
type Error struct {
	Kind    ErrorKind
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an *Error.
func Errorf(kind ErrorKind, format string, args ...any) error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}
