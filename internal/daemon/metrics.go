package daemon

import (
	"context"
	"math"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/services"
)

// queueStatus describes what waits to be stored.
func (d *Daemon) queueStatus(ctx context.Context) (api.QueueStatus, error) {
	queue, err := d.bus.Queue(ctx)
	status := api.QueueStatus{Batches: queue.Batches, Bytes: queue.Bytes, MaxBytes: queue.MaxBytes, Full: queue.Full}
	if queue.Batches > 0 {
		status.LagSeconds = max(time.Since(queue.Oldest).Seconds(), 0)
	}
	if fault := d.bus.Blocked(); fault != nil {
		status.Blocked = fault.Error()
	}
	return status, err
}

// metrics serves the daemon's figures to Prometheus.
func (d *Daemon) metrics(ingest services.Ingest) http.Handler {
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
			queue, err := d.queueStatus(ctx)
			if err != nil {
				return math.NaN()
			}
			return read(queue)
		}
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		counter("batches_total", "Batches taken from the queue and stored, repeats included.", ingest.Stored.Batches.Load),
		counter("frames_total", "Frames in those batches.", ingest.Stored.Frames.Load),
		counter("batch_bytes_total", "Bytes in those batches.", ingest.Stored.Bytes.Load),
		counter("refused_batches_total", "Batches refused, over NATS or HTTP.", ingest.Refusals.Total),
		gauge("live_runs", "Live runs that this daemon owns.", func() float64 { return float64(ingest.Quota.LiveRuns()) }),
		gauge("queue_batches", "Batches acknowledged and not yet stored.", ofQueue(func(q api.QueueStatus) float64 { return float64(q.Batches) })),
		gauge("queue_bytes", "Bytes in those batches.", ofQueue(func(q api.QueueStatus) float64 { return float64(q.Bytes) })),
		gauge("queue_lag_seconds", "How long the oldest of them has waited.", ofQueue(func(q api.QueueStatus) float64 { return q.LagSeconds })),
	)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}
