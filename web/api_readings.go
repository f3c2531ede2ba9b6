package web

import (
	"context"
	"net/http"
	"time"

	"github.com/telemd/telemd/internal/api"
)

func (s *server) readingsRoute() route {
	const summary = "Add a machine's sensor readings to the runs that are playing on it"
	return change(http.MethodPost, "/readings", summary, func(ctx context.Context, readings api.Readings) (api.ReadingsJoined, error) {
		return s.Intake.Readings(ctx, readings, time.Now())
	}).as(roleSend)
}
