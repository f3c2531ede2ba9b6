// Package services is what the daemon hands to its web server and its ingest.
// It lives here so that it can grow without those packages exporting it.
package services

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/telemd/telemd/internal/alert"
	"github.com/telemd/telemd/internal/daemon/access"
	"github.com/telemd/telemd/internal/daemon/config"
	"github.com/telemd/telemd/internal/history"
	"github.com/telemd/telemd/internal/levels"
	"github.com/telemd/telemd/internal/period"
	"github.com/telemd/telemd/internal/query"
	"github.com/telemd/telemd/internal/runs"
	"github.com/telemd/telemd/internal/runs/attachments"
	"github.com/telemd/telemd/internal/runs/experiments"
	"github.com/telemd/telemd/internal/runs/importer"
	"github.com/telemd/telemd/internal/runs/intake"
	"github.com/telemd/telemd/internal/triage"
)

// Services are the parts of a daemon that routes and pages call.
type Services struct {
	Log      *slog.Logger
	Config   *config.Config
	Access   access.Policy
	SignOuts *access.SignOuts
	// Ready says why the daemon cannot work just now, or nil.
	Ready   func(context.Context) error
	Metrics http.Handler

	Query   *query.Service
	History *history.Service
	Control *runs.Control
	Intake  *intake.Intake
	Triage  *triage.Service
	Alerts  *alert.Service
	Period  *period.Service

	Uploads     *importer.Uploads
	Attachments *attachments.Service
	Experiments *experiments.Service
	Levels      *levels.Service
}
