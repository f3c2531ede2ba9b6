package api

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/telemd/telemd/internal/model"
)

// Invalid is an error in what the user asked for.
func Invalid(format string, args ...any) error { return Errorf(http.StatusBadRequest, format, args...) }

// NotFound says that the thing asked for does not exist.
func NotFound(format string, args ...any) error { return Errorf(http.StatusNotFound, format, args...) }

// Errorf is an error that reaches the user as it is, under the given status.
func Errorf(status int, format string, args ...any) error {
	return &Error{Message: fmt.Sprintf(format, args...), Status: status}
}

var statusOfKind = map[model.ErrorKind]int{
	model.Invalid:   http.StatusBadRequest,
	model.NotFound:  http.StatusNotFound,
	model.Forbidden: http.StatusForbidden,
	model.OverLimit: http.StatusUnprocessableEntity,
}

// AsError returns err with its HTTP status, if it is one that is meant for the user.
func AsError(err error) (*Error, bool) {
	if refusal, ok := errors.AsType[*model.Error](err); ok {
		return &Error{Message: refusal.Message, Status: statusOfKind[refusal.Kind]}, true
	}
	return errors.AsType[*Error](err)
}
