// Package web is the daemon's HTTP face: its routes and pages, and no logic.
// Only the daemon can assemble it, as its options are internal types.
package web

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/middleware/adaptor"
	"github.com/gofiber/fiber/v2/middleware/recover"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/services"
	"github.com/telemd/telemd/internal/model"
)

const apiPrefix = "/api/v1"

type server struct {
	*services.Services
	// closing is done when the daemon starts to stop. Streams must end then,
	// or they would hold the stop up.
	closing context.Context
}

// Serve answers on the listener until ctx is done.
func Serve(ctx context.Context, listener net.Listener, with *services.Services) error {
	const grace = 5 * time.Second
	app := (&server{Services: with, closing: ctx}).app()
	stopped := make(chan error, 1)
	go func() { stopped <- app.Listener(listener) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}
	if err := app.ShutdownWithTimeout(grace); err != nil {
		with.Log.Warn("some requests were cut short", "error", err)
	}
	// Shutdown does nothing if serving had not begun.
	_ = listener.Close()
	return nil
}

func (s *server) app() *fiber.App {
	app := fiber.New(fiber.Config{
		DisableStartupMessage: true,
		// Without it, Fiber reuses the memory of every string that it hands out.
		Immutable: true,
		// Uploads are larger than memory. This turns BodyLimit off, so each route has its own.
		StreamRequestBody:            true,
		DisablePreParseMultipartForm: true,
		BodyLimit:                    64 << 10,
		ReadBufferSize:               32 << 10,
		IdleTimeout:                  2 * time.Minute,
		ErrorHandler:                 s.answerError,
	})
	app.Use(recover.New(recover.Config{EnableStackTrace: true}), closeAfterUnreadBody, s.answerGamePages, s.guard, s.giveUpIfStoreHangs)

	app.Get("/healthz", func(c *fiber.Ctx) error { return c.SendString("ok\n") })
	app.Get("/readyz", s.ready)
	s.mountSignIn(app)
	app.Get("/metrics", s.allow(roleRead), adaptor.HTTPHandler(s.Metrics))
	for _, r := range s.routes() {
		app.Add(r.method, apiPrefix+r.path, s.allow(r.role), r.handler)
	}
	app.Use(apiPrefix, func(c *fiber.Ctx) error {
		return model.NotFound("there is no route %s %.200s; %s/openapi.json lists them", c.Method(), c.Path(), apiPrefix)
	})
	s.mountPages(app)
	return app
}

// routes lists the whole API.
func (s *server) routes() []route {
	var all []route
	for _, some := range [][]route{
		s.triageRoutes(),
		s.runRoutes(),
		s.grafanaRoutes(),
		s.historyRoutes(),
		s.experimentRoutes(),
		s.importRoutes(),
		s.frameRoutes(),
		s.scopeRoutes(),
		s.levelRoutes(),
		s.openAPIRoutes(),
	} {
		all = append(all, some...)
	}
	return all
}

func (s *server) ready(c *fiber.Ctx) error {
	ctx, cancel := context.WithTimeout(c.UserContext(), 3*time.Second)
	defer cancel()
	if err := s.Ready(ctx); err != nil {
		return c.Status(http.StatusServiceUnavailable).SendString(err.Error() + "\n")
	}
	return c.SendString("ready\n")
}

// closeAfterUnreadBody ends the connection of a refused request that has a
// body, since what is left of it would be read as the next request.
func closeAfterUnreadBody(c *fiber.Ctx) error {
	err := c.Next()
	if length := c.Request().Header.ContentLength(); err != nil && (length > 0 || length == -1) {
		c.Context().SetConnectionClose()
	}
	return err
}

// asRefusal gives any error a status. One that is not the user's doing is logged.
func (s *server) asRefusal(c *fiber.Ctx, err error) *api.Error {
	// Whatever a read that was given up says of itself, this is the reason.
	if refusal, ok := api.AsError(cmp.Or(context.Cause(c.UserContext()), err)); ok {
		return refusal
	}
	if routing, ok := errors.AsType[*fiber.Error](err); ok {
		return &api.Error{Status: routing.Code, Message: routing.Message}
	}
	s.Log.LogAttrs(c.UserContext(), slog.LevelError, "request failed",
		slog.String("method", c.Method()), slog.String("path", c.Path()), slog.Any("error", err))
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if down := s.Ready(ctx); down != nil {
		return &api.Error{Status: http.StatusServiceUnavailable, Message: down.Error() + "; try again in a moment"}
	}
	message, _, _ := strings.Cut(err.Error(), "\n")
	return &api.Error{Status: http.StatusInternalServerError, Message: message}
}

func (s *server) answerError(c *fiber.Ctx, err error) error {
	refusal := s.asRefusal(c, err)
	if refusal.Status == http.StatusServiceUnavailable {
		c.Set(fiber.HeaderRetryAfter, "2")
	}
	return c.Status(refusal.Status).JSON(refusal)
}
