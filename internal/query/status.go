package query

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/version"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
)

const (
	rateWindow     = time.Minute
	refusalsListed = 50
	worryingLag    = 30 * time.Second
	worryingDisk   = 1 << 30
	// statusTimeout bounds each part, as the status matters most when one is down.
	statusTimeout = 5 * time.Second
	healthTimeout = 3 * time.Second
)

// Status reports on the daemon. What it cannot find out becomes a problem, not an error.
func (s *Service) Status(ctx context.Context) api.Status {
	status := api.Status{Version: version.String(), Started: s.Started, Problems: []string{}, Refused: []model.Refusal{}}
	problem := func(format string, args ...any) {
		status.Problems = append(status.Problems, fmt.Sprintf(format, args...))
	}

	var waiting string
	if status.Queue, waiting = s.queueState(ctx); waiting != "" {
		problem("%s", waiting)
	}
	if err := s.IngestTrouble(); err != nil {
		problem("Batches are waiting in the queue, because ClickHouse is failing: %v", err)
	}

	storeCtx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	if err := s.addStored(storeCtx, &status); errors.Is(err, store.ErrNoGrant) {
		problem("The disk's room is not known: %v.", err)
	} else if err != nil {
		problem("ClickHouse is not answering (%v).", err)
	} else if status.Disk.FreeBytes < worryingDisk {
		problem("ClickHouse has only %d MB of disk left. Free some, lower retention_days, or delete runs.", status.Disk.FreeBytes>>20)
	}
	// This fails only with ClickHouse, which is said above.
	routes, _ := s.AlertRoutes(storeCtx)
	for _, route := range routes {
		if route.Unsent > 0 && route.Error != "" {
			problem("Alerts are not reaching the route %s (%s). They are kept, and tried again; see `telemd alerts`.", route.Name, route.Error)
		} else if route.Lost > 0 && route.Error != "" {
			problem("The route %s refuses its alerts (%s), so they are given up. Correct its url; see `telemd alerts`.", route.Name, route.Error)
		}
	}
	return status
}

// Health is the part of the status that says whether answers are up to date.
func (s *Service) Health(ctx context.Context) api.Health {
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	if s.Store.Answers(ctx) != nil {
		return api.Health{Problem: "ClickHouse is not answering."}
	}
	if _, waiting := s.queueState(ctx); waiting != "" || s.IngestTrouble() == nil {
		return api.Health{Problem: waiting}
	}
	return api.Health{Problem: "Batches are waiting in the queue, because ClickHouse is failing."}
}

func (s *Service) queueState(ctx context.Context) (queue api.QueueStatus, problem string) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	switch queue, err := s.Queue(ctx); {
	case err != nil:
		return queue, fmt.Sprintf("NATS is not answering (%v), so new batches are not being accepted.", err)
	case queue.Blocked != "":
		return queue, fmt.Sprintf("Batches may not reach the store: %s.", queue.Blocked)
	case queue.Full:
		return queue, "The queue is full: senders that ask for an acknowledgement are refused, and plain publishes are lost. " +
			"What is queued is kept. Bring the store back, or raise limits.queue_mb."
	case queue.LagSeconds > worryingLag.Seconds():
		return queue, fmt.Sprintf("Ingest is %.0f s behind.", queue.LagSeconds)
	default:
		return queue, ""
	}
}

func (s *Service) addStored(ctx context.Context, status *api.Status) error {
	if err := s.Store.Answers(ctx); err != nil {
		return err
	}
	all, live, err := s.Store.CountRuns(ctx)
	if err != nil {
		return err
	}
	status.Runs, status.LiveRuns = int(all), int(live)

	status.BatchesPerSecond, status.FramesPerSecond, err = s.Store.IngestRates(ctx, s.Now().Add(-rateWindow))
	if err != nil {
		return err
	}

	total, refused, err := s.Store.Refusals(ctx, refusalsListed)
	if err != nil {
		return err
	}
	status.RefusedTotal, status.Refused = total, refused
	status.Disk, err = s.Store.Disk(ctx)
	return err
}
