package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/telemd/telemd/internal/dev/benchrig"
	"github.com/telemd/telemd/telemetry"
)

// playtest is some games that have played for the same time at 60 fps, and have not ended.
type playtest struct{ games, seconds, batchSeconds, stats int }

// measureLiveList lists 50 long runs. Their batches are long and bare, which makes them quick to store.
func measureLiveList(ctx context.Context, b bench, seconds int) ([]figure, error) {
	return b.liveThenEnded(ctx, playtest{games: 50, seconds: seconds, batchSeconds: 10}, "/runs", "/runs")
}

func measureLiveRun(ctx context.Context, b bench, seconds int) ([]figure, error) {
	return b.liveThenEnded(ctx, playtest{games: 1, seconds: seconds, batchSeconds: 1, stats: 64}, "a run's page", "/runs/"+playerID(0))
}

func (b bench) liveThenEnded(ctx context.Context, p playtest, name, path string) (figures []figure, err error) {
	d, err := b.serve(ctx)
	if err != nil {
		return nil, err
	}
	defer d.Stop()
	for _, state := range []string{"live", "ended"} {
		if err := p.bringTo(ctx, d, state); err != nil {
			return nil, err
		}
		costs, err := firstAndAgain(d, name+", "+state, func() error {
			page, err := benchrig.Call(ctx, http.MethodGet, d.URL()+path, nil)
			if err == nil && strings.Contains(page, ">lost</span>") {
				err = errors.New("a run was lost before it could be measured; use an idle machine")
			}
			return err
		})
		if figures = append(figures, costs...); err != nil {
			return nil, err
		}
	}
	return figures, nil
}

// measureLivePages opens Live pages at once, each as far as the first event of its stream, while 50 games play.
func measureLivePages(ctx context.Context, b bench, pages int) ([]figure, error) {
	d, err := b.serve(ctx)
	if err != nil {
		return nil, err
	}
	defer d.Stop()
	if err := (playtest{games: 50, seconds: 40, batchSeconds: 1, stats: 64}).bringTo(ctx, d, "live"); err != nil {
		return nil, err
	}
	spent, err := d.Cost(func() error {
		var viewers errgroup.Group
		for range pages {
			viewers.Go(func() error { return openLivePage(ctx, d.URL()) })
		}
		return viewers.Wait()
	})
	return []figure{cpu("Live pages opened at once", spent)}, err
}

func openLivePage(ctx context.Context, server string) error {
	if _, err := benchrig.Call(ctx, http.MethodGet, server+"/", nil); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server+"/api/v1/live/stream", nil)
	if err != nil {
		return err
	}
	stream, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Body.Close() }()
	event, err := bufio.NewReader(stream.Body).ReadString('\n')
	if err == nil && !strings.Contains(event, `"player-`) {
		err = fmt.Errorf("the stream has no games: %.200s", event)
	}
	return err
}

func playerID(game int) string { return fmt.Sprint("player-", game) }

// bringTo plays the games, or ends them, and waits until the daemon is quiet.
func (p playtest) bringTo(ctx context.Context, d *benchrig.Daemon, state string) error {
	conn, err := nats.Connect(d.NATSAddr)
	if err != nil {
		return err
	}
	defer conn.Close()
	stream, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	batches, started := max(p.seconds/p.batchSeconds, 1), time.Now().Add(-time.Duration(p.seconds)*time.Second)
	from, to := 0, batches
	if state == "ended" {
		from, to = batches, batches+1
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := from; i < to; i++ {
		for game := range p.games {
			batch := p.batch(random, i)
			batch.Run, batch.Last = telemetry.Run{ID: playerID(game), Game: studioGame, Build: "cl-1", Started: started}, i == batches
			if err := benchrig.Publish(ctx, stream, batch); err != nil {
				return err
			}
		}
	}
	if err := d.Flush(ctx); err != nil {
		return err
	}
	return d.Settle(ctx)
}

func (p playtest) batch(random *rand.Rand, index int) *telemetry.Batch {
	frames := 60 * p.batchSeconds
	timings := func(ms float64) []float32 {
		values := make([]float32, frames)
		for i := range values {
			values[i] = float32(int(ms*(980+40*random.Float64()))) / 1000
		}
		return values
	}
	b := &telemetry.Batch{
		FirstFrame: uint64(index * frames), StartMS: float64(index * p.batchSeconds * 1000), FrameMS: timings(1000.0 / 60),
		Zone: fmt.Sprint("zone-", index*p.batchSeconds/60%4),
	}
	for i := range p.stats {
		b.Stats = append(b.Stats, telemetry.Stat{Name: fmt.Sprint("cpu/part", i), Values: timings(0.2)})
	}
	return b
}
