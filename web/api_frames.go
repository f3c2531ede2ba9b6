package web

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/gofiber/fiber/v2"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/query"
)

func (s *server) frameRoutes() []route {
	return []route{
		get("/runs/:id/timeline", "A stretch of a run, down-sampled without losing a spike", func(ctx context.Context, request api.TimelineRequest) (api.Timeline, error) {
			return s.Query.Timeline(ctx, param(ctx, "id"), request)
		}),
		get("/runs/:id/frames/:frame", "What one frame spent, against a normal frame", func(ctx context.Context, _ none) (api.Frame, error) {
			number, err := frameParam(ctx)
			if err != nil {
				return api.Frame{}, err
			}
			return s.Query.Frame(ctx, param(ctx, "id"), number)
		}),
		get("/runs/:id/events", "A run's events, oldest first", func(ctx context.Context, filter model.EventFilter) ([]api.Event, error) {
			return s.Query.Events(ctx, param(ctx, "id"), filter)
		}),
		get("/runs/:id/agents", "The 500 agents that changed tier most often", byID(s.Query.Agents)),
		get("/runs/:id/agents/:entity", "The tier history of an entity number, in each system that uses it", func(ctx context.Context, _ none) ([]api.TierStay, error) {
			return s.Query.TierHistory(ctx, param(ctx, "id"), param(ctx, "entity"))
		}),
		get("/markers", "Testers' notes, each with the worst frame of the ten seconds before it", s.Query.Markers),
		get("/timelines", "The timelines of many runs over a range of wall-clock time", s.Query.Timelines),
		get("/heatmap", "A stat by the player's place, or its difference between two builds", s.Query.HeatMap),
		get("/values", "The distinct values of a run's field, or of zones or stat names", s.Query.Values),
		get("/schema", "The views that SQL can read", func(ctx context.Context, _ none) ([]model.SQLView, error) {
			return s.Query.Schema(ctx)
		}),
		get("/live", "The games that are playing now", s.Query.Live),
		{
			method: http.MethodGet, path: "/live/stream", summary: "The same as /live each second, as server-sent events", role: roleRead,
			query: reflect.TypeFor[api.LiveRequest](), responseTypes: []string{"text/event-stream"}, handler: s.streamLive(s.Query.NewFeed()),
		},
	}
}

// stalledAfter is how long a watcher may take no data before it is dropped.
const stalledAfter = 30 * time.Second

func (s *server) streamLive(feed *query.Feed) fiber.Handler {
	return func(c *fiber.Ctx) error {
		var request api.LiveRequest
		if err := readQuery(c, &request); err != nil {
			return err
		}
		first, err := s.Query.Live(c.UserContext(), request)
		if err != nil {
			return err
		}
		c.Set(fiber.HeaderContentType, "text/event-stream")
		c.Set(fiber.HeaderCacheControl, "no-store")
		// nginx would otherwise hold events back until it has a buffer full.
		c.Set("X-Accel-Buffering", "no")
		// The connection's write deadline must not outlive the stream.
		c.Context().SetConnectionClose()
		conn, admitted := c.Context().Conn(), s.stillAdmitted(c)
		c.Context().SetBodyStreamWriter(func(w *bufio.Writer) {
			updates, leave := feed.Watch(request)
			defer leave()
			for update := (query.LiveUpdate{Live: first}); admitted(); {
				if conn.SetWriteDeadline(time.Now().Add(stalledAfter)) != nil || writeEvent(w, update) != nil {
					return
				}
				select {
				case update = <-updates:
				case <-s.closing.Done():
					return
				}
			}
		})
		return nil
	}
}

func writeEvent(w *bufio.Writer, update query.LiveUpdate) error {
	name, body := "", any(update.Live)
	if update.Err != nil {
		name, body = "event: problem\n", api.Error{Message: update.Err.Error()}
	}
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, "%sdata: %s\n\n", name, data); err != nil {
		return err
	}
	return w.Flush()
}
