package api

import (
	"fmt"
	"net/http"
)

// Invalid is an error in what the user asked for.
func Invalid(format string, args ...any) error { return Errorf(http.StatusBadRequest, format, args...) }

// NotFound says that the thing asked for does not exist.
func NotFound(format string, args ...any) error { return Errorf(http.StatusNotFound, format, args...) }

// Errorf is an error that reaches the user as it is, under the given status.
func Errorf(status int, format string, args ...any) error {
	return &Error{Message: fmt.Sprintf(format, args...), Status: status}
}
