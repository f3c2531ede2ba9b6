package main

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// soak watches a daemon under load as a user would: it plants a hitch in one
// game after another, and times how long its finding takes to show in the API.
// A nil soak does nothing.
type soak struct {
	workload
	peakMB float64
	// lags holds the queue's lag, every few seconds.
	lags []float32

	mu      sync.Mutex
	planted map[string]time.Time
	waits   []float32
}

func (b bench) soak(ctx context.Context) (any, error) {
	s := &soak{workload: b.workload, planted: map[string]time.Time{}}
	spent, err := b.throughTelemd(ctx, s)
	if err != nil {
		return nil, err
	}
	if len(s.waits) == 0 || len(s.lags) < 3 {
		return nil, errors.New("too short to measure; give it a minute or more")
	}
	round := func(v float64) float64 { return math.Round(100*v) / 100 }
	waits, third := analysis.Distribute(s.waits), len(s.lags)/3
	return map[string]any{
		"games": b.games, "frames": spent.frames, "cpu_seconds": round(spent.cpuSeconds), "peak_mb": math.Round(s.peakMB),
		"lag_first_third_s": round(analysis.Distribute(s.lags[:third]).Mean),
		"lag_last_third_s":  round(analysis.Distribute(s.lags[len(s.lags)-third:]).Mean),
		"lag_max_s":         round(analysis.Distribute(s.lags).Max),
		"findings":          waits.Count, "findings_unseen": len(s.planted),
		"finding_p50_s": round(waits.P50), "finding_p99_s": round(waits.P99), "finding_max_s": round(waits.Max),
	}, nil
}

// plant gives each game one hitch, at a second of its own.
func (s *soak) plant(b *telemetry.Batch, game, second int) {
	const margin = 10
	// A stride keeps a game's turn apart from its place within the second.
	if s == nil || second != margin+(game*7919%s.games)*(int(s.length.Seconds())-2*margin)/s.games {
		return
	}
	b.FrameMS[fps/2] = 90
	s.mu.Lock()
	defer s.mu.Unlock()
	s.planted[b.Run.ID] = time.Now()
}

func (s *soak) watch(ctx context.Context, daemon *client.Client) (stop func()) {
	if s == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var watchers sync.WaitGroup
	every := func(pause time.Duration, look func()) {
		watchers.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(pause) {
				look()
			}
		})
	}
	every(100*time.Millisecond, func() { s.lookForFindings(ctx, daemon) })
	every(2300*time.Millisecond, func() {
		if status, err := daemon.Status(ctx); err == nil && ctx.Err() == nil {
			s.lags = append(s.lags, float32(status.Queue.LagSeconds))
		}
	})
	return func() {
		cancel()
		watchers.Wait()
	}
}

func (s *soak) lookForFindings(ctx context.Context, daemon *client.Client) {
	s.mu.Lock()
	runs := slices.Collect(maps.Keys(s.planted))
	s.mu.Unlock()
	if len(runs) == 0 {
		return
	}
	findings, _ := daemon.Findings(ctx, model.FindingFilter{Run: runs, Rule: []string{"hitch"}})
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range findings {
		if sent, waiting := s.planted[f.Run]; waiting {
			s.waits = append(s.waits, float32(time.Since(sent).Seconds()))
			delete(s.planted, f.Run)
		}
	}
}
