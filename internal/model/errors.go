package model

import "fmt"

// ErrorKind says why a request was refused.
type ErrorKind int

// The kinds of Error.
const (
	// KindInvalid is a mistake in the request.
	KindInvalid ErrorKind = iota
	// KindNotFound means that the thing asked for does not exist.
	KindNotFound
	// KindForbidden is a request that is never allowed.
	KindForbidden
	// KindOverLimit is a request that needs more than the configured limits allow.
	KindOverLimit
)

// Error is a refusal whose message is meant for the user.
type Error struct {
	Kind    ErrorKind
	Message string
}

func (e *Error) Error() string { return e.Message }

// Invalid is a refusal of KindInvalid.
func Invalid(format string, args ...any) error { return Errorf(KindInvalid, format, args...) }

// NotFound is a refusal of KindNotFound.
func NotFound(format string, args ...any) error { return Errorf(KindNotFound, format, args...) }

// Errorf returns an *Error.
func Errorf(kind ErrorKind, format string, args ...any) error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}
