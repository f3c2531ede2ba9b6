package web

import (
	"net/http"
	"sync"

	"github.com/gofiber/fiber/v2"

	"github.com/telemd/telemd/internal/lib/version"
	"github.com/telemd/telemd/web/internal/openapi"
)

func (s *server) openAPIRoutes() []route {
	document := sync.OnceValue(func() openapi.Object {
		var described []openapi.Route
		for _, r := range s.routes() {
			described = append(described, openapi.Route{
				Method: r.method, Path: r.path, Summary: r.summary, Role: string(r.role),
				Query: r.query, Body: r.body, Response: r.response, BodyTypes: r.bodyTypes, ResponseTypes: r.responseTypes,
			})
		}
		return openapi.Document(apiPrefix, version.String(), described)
	})
	return []route{{
		method: http.MethodGet, path: "/openapi.json", summary: "This document", role: roleRead,
		responseTypes: []string{fiber.MIMEApplicationJSON}, handler: func(c *fiber.Ctx) error { return c.JSON(document()) },
	}}
}
