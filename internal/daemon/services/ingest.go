package services

import (
	"log/slog"
	"sync/atomic"

	"github.com/telemd/telemd/internal/bus"
	"github.com/telemd/telemd/internal/runs"
	"github.com/telemd/telemd/internal/runs/intake"
	"github.com/telemd/telemd/internal/store"
)

// Ingest is the parts of a daemon that its ingest works with.
type Ingest struct {
	Bus      *bus.Bus
	Store    *store.Store
	Manager  *runs.Manager
	Quota    *runs.Quota
	Refusals *intake.Refusals
	Stored   *Totals
	// Hurry asks for the next group to be stored without the usual wait.
	Hurry <-chan struct{}
	Log   *slog.Logger
	// Name tells this daemon's samples from the others'.
	Name string
	// OnBurst may be nil.
	OnBurst func(begins bool)
}

// Totals counts what a daemon has stored, repeats included.
type Totals struct{ Batches, Frames, Bytes atomic.Uint64 }
