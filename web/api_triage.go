package web

import (
	"cmp"
	"context"
	"net/http"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

func (s *server) triageRoutes() []route {
	return []route{
		get("/problems", "List problems, last seen first; 1000 unless limit says otherwise", func(ctx context.Context, filter model.ProblemFilter) ([]model.Problem, error) {
			filter.Limit = cmp.Or(filter.Limit, defaultLimit)
			return s.Triage.Problems(ctx, filter)
		}),
		get("/problems/:id", "A problem, by its id or a finding's, with its log", byID(s.Triage.Problem)),
		change(http.MethodPost, "/triage", "Give problems a status, an owner or a note", s.Triage.Triage),
		get("/findings/:id/clients", "What a match's clients showed during their server's finding", byID(s.Triage.Clients)),
		get("/silences", "List silences, newest first", s.Triage.Silences),
		change(http.MethodPost, "/silences", "Stop alerts for a while", s.Triage.Silence),
		change(http.MethodPost, "/silences/:id/expire", "End a silence now", byID(s.Triage.Expire)),
		get("/alerts", "What is firing and unsent on each alert route", func(ctx context.Context, _ none) ([]api.AlertRoute, error) {
			return s.Alerts.Routes(ctx)
		}),
		change(http.MethodPost, "/alerts/test", "Send a made-up alert down one route, or all", s.Alerts.Test),
	}
}
