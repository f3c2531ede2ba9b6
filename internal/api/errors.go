package api

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/telemd/telemd/internal/model"
)

// Errorf is an error that reaches the user as it is, under the given status.
func Errorf(status int, format string, args ...any) error {
	return &Error{Message: fmt.Sprintf(format, args...), Status: status}
}

var statusOfKind = map[model.ErrorKind]int{
	model.KindInvalid:   http.StatusBadRequest,
	model.KindNotFound:  http.StatusNotFound,
	model.KindForbidden: http.StatusForbidden,
	model.KindOverLimit: http.StatusUnprocessableEntity,
}

// AsError returns err with its HTTP status, if it is one that is meant for the user.
func AsError(err error) (*Error, bool) {
	if refusal, ok := errors.AsType[*model.Error](err); ok {
		return &Error{Message: refusal.Message, Status: statusOfKind[refusal.Kind]}, true
	}
	return errors.AsType[*Error](err)
}
