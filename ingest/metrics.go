package ingest

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/telemd/telemd/internal/api"
)

// totals counts what this daemon has stored, repeats included.
type totals struct {
	batches, frames, bytes atomic.Uint64
	// worstLag is the longest wait since the last sample, in nanoseconds.
	worstLag atomic.Int64
}

func (t *totals) add(frames, bytes int, lag time.Duration) {
	t.batches.Add(1)
	t.frames.Add(uint64(frames))
	t.bytes.Add(uint64(bytes))
	if int64(lag) > t.worstLag.Load() {
		t.worstLag.Store(int64(lag))
	}
}

// Queue describes what waits to be stored.
func (s *Service) Queue(ctx context.Context) (api.QueueStatus, error) {
	queue, err := s.Bus.Queue(ctx)
	status := api.QueueStatus{Batches: queue.Batches, Bytes: queue.Bytes, MaxBytes: queue.MaxBytes, Full: queue.Full}
	if queue.Batches > 0 {
		status.LagSeconds = max(time.Since(queue.Oldest).Seconds(), 0)
	}
	return status, err
}

// Collectors are ingest's figures for Prometheus.
func (s *Service) Collectors() []prometheus.Collector {
	counter := func(name, help string, read func() uint64) prometheus.Collector {
		return prometheus.NewCounterFunc(prometheus.CounterOpts{Namespace: "telemd", Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	gauge := func(name, help string, read func() float64) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Namespace: "telemd", Name: name, Help: help}, read)
	}
	ofQueue := func(read func(api.QueueStatus) float64) func() float64 {
		return func() float64 {
			ctx, cancel := context.WithTimeout(context.Background(), time.Second)
			defer cancel()
			queue, err := s.Queue(ctx)
			if err != nil {
				return math.NaN()
			}
			return read(queue)
		}
	}
	return []prometheus.Collector{
		counter("batches_total", "Batches taken from the queue and stored, repeats included.", s.totals.batches.Load),
		counter("frames_total", "Frames in those batches.", s.totals.frames.Load),
		counter("batch_bytes_total", "Bytes in those batches.", s.totals.bytes.Load),
		counter("refused_batches_total", "Batches refused, over NATS or HTTP.", s.Refusals.Total),
		gauge("live_runs", "Live runs that this daemon owns.", func() float64 { return float64(s.Quota.LiveRuns()) }),
		gauge("queue_batches", "Batches acknowledged and not yet stored.", ofQueue(func(q api.QueueStatus) float64 { return float64(q.Batches) })),
		gauge("queue_bytes", "Bytes in those batches.", ofQueue(func(q api.QueueStatus) float64 { return float64(q.Bytes) })),
		gauge("queue_lag_seconds", "How long the oldest of them has waited.", ofQueue(func(q api.QueueStatus) float64 { return q.LagSeconds })),
	}
}
