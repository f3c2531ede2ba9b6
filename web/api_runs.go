package web

import (
	"cmp"
	"context"
	"net/http"
	"reflect"

	"github.com/gofiber/fiber/v2"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// defaultLimit bounds a list whose caller gave no limit.
const defaultLimit = 1000

func (s *server) runRoutes() []route {
	return []route{
		{
			method: http.MethodPost, path: "/batches", summary: "Send a batch, as protobuf or JSON", role: roleSend,
			bodyTypes: []string{"application/x-protobuf", "application/json"}, response: reflect.TypeFor[api.Accepted](), handler: s.postBatch,
		},
		s.sendingRoute(),
		s.readingsRoute(),
		change(http.MethodPost, "/flush", "Wait until every batch acknowledged so far is stored", func(ctx context.Context, _ none) (api.Flushed, error) {
			return api.Flushed{Flushed: true}, s.Intake.Flush(ctx)
		}).as(roleRead),
		get("/runs", "List runs, newest first; 1000 unless limit says otherwise", func(ctx context.Context, filter model.RunFilter) ([]model.Run, error) {
			filter.Limit = cmp.Or(filter.Limit, defaultLimit)
			return s.Query.Runs(ctx, filter)
		}),
		get("/runs/:id", "A run with its summary", byID(s.Query.Run)),
		change(http.MethodPatch, "/runs/:id", "Relabel, pin or exclude a run", func(ctx context.Context, edit api.RunEdit) (model.Run, error) {
			return s.runAfter(ctx, s.Control.Edit(ctx, param(ctx, "id"), edit))
		}),
		change(http.MethodPost, "/runs/:id/analyze", "Analyse a run again; it is live until that is done", func(ctx context.Context, _ none) (model.Run, error) {
			return s.runAfter(ctx, s.Control.Analyse(ctx, param(ctx, "id")))
		}),
		change(http.MethodDelete, "/runs/:id", "Delete a run", func(ctx context.Context, _ none) (api.Deleted, error) {
			return api.Deleted{Run: param(ctx, "id")}, s.Control.Delete(ctx, param(ctx, "id"))
		}),
		get("/summaries", "The figures of many final runs", func(ctx context.Context, request api.SummariesRequest) ([]api.RunSummary, error) {
			request.Limit = cmp.Or(request.Limit, defaultLimit)
			return s.Query.Summaries(ctx, request)
		}),
		get("/report", "The config by zone table of some runs; by default, those of the newest run's build", s.Query.ZoneTable),
		get("/fleet", "A game's final runs cut by a trait, and the trait that sets the slow ones apart", s.Query.Fleet),
		s.exportRoute(),
		get("/findings", "List findings, newest first; 1000 unless limit says otherwise", func(ctx context.Context, filter model.FindingFilter) ([]model.Finding, error) {
			filter.Limit = cmp.Or(filter.Limit, defaultLimit)
			return s.Query.Findings(ctx, filter)
		}),
		get("/findings/:id", "A finding", byID(s.Query.Finding)),
		{
			method: http.MethodPost, path: "/sql", summary: "Run a read-only query", role: roleRead,
			body: reflect.TypeFor[api.SQLRequest](), response: reflect.TypeFor[api.SQLResult](),
			responseTypes: []string{"text/csv", "application/vnd.apache.parquet"}, handler: s.postSQL,
		},
		get("/status", "Ingest rate, lag, refused batches and disk use", func(ctx context.Context, _ none) (api.Status, error) {
			return s.Query.Status(ctx), nil
		}),
		get("/health", "What keeps the daemon's answers from being up to date, if anything; cheap enough to poll", func(ctx context.Context, _ none) (api.Health, error) {
			return s.Query.Health(ctx), nil
		}),
	}
}

// runAfter returns the path's run, unless the change that was made to it failed.
func (s *server) runAfter(ctx context.Context, changeErr error) (model.Run, error) {
	if changeErr != nil {
		return model.Run{}, changeErr
	}
	record, err := s.Query.Store.RunRecord(ctx, param(ctx, "id"))
	return record.Run, err
}

func (s *server) postBatch(c *fiber.Ctx) error {
	body, err := readBody(c, telemetry.MaxBatchBytes, "put fewer frames in each batch")
	if err != nil {
		s.Intake.Refuse(c.IP(), err)
		return err
	}
	accepted, err := s.Intake.Submit(c.UserContext(), c.IP(), body)
	if err != nil {
		return err
	}
	return c.JSON(accepted)
}

func (s *server) postSQL(c *fiber.Ctx) error {
	var request api.SQLRequest
	if err := readJSON(c, &request); err != nil {
		return err
	}
	result, mediaType, err := s.Query.SQL(c.UserContext(), request)
	if err != nil {
		return err
	}
	c.Set(fiber.HeaderContentType, mediaType)
	return c.Send(result)
}
