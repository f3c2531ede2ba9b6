package api

import (
	"errors"
	"fmt"
	"testing"

	"github.com/telemd/telemd/internal/model"
)

func TestRefusalsKeepTheirStatuses(t *testing.T) {
	for kind, status := range map[model.ErrorKind]int{model.KindInvalid: 400, model.KindForbidden: 403, model.KindNotFound: 404, model.KindOverLimit: 422} {
		got, ok := AsError(fmt.Errorf("reading: %w", model.Errorf(kind, "no %s", "run")))
		if !ok || *got != (Error{Message: "no run", Status: status}) {
			t.Errorf("kind %d gave %+v, want status %d", kind, got, status)
		}
	}
	if got, ok := AsError(errors.New("the disk failed")); ok {
		t.Errorf("a failure passed for the refusal %+v", got)
	}
}
