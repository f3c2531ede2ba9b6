package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/telemd/telemd/internal/lib/wait"
	"github.com/telemd/telemd/telemetry"
)

const fps = 60

// workload is some games that each send a batch a second.
type workload struct {
	games, stats int
	length       time.Duration
}

// game makes one run's batches. Half of its stats are timings with 5% of
// noise, to the microsecond, and half are counters that change every few
// seconds. Their names are the vocabulary's, so that the rules read them.
type game struct {
	random *rand.Rand
	batch  telemetry.Batch
	levels []float64
}

func (w workload) newGame(number int, started time.Time) *game {
	g := &game{random: rand.New(rand.NewPCG(1, uint64(number)))}
	g.batch.Run = telemetry.Run{
		ID: fmt.Sprintf("bench-%05d", number), Game: "bench", Build: "cl-1", Branch: "main", Device: "pc", Scenario: "load",
		Machine: fmt.Sprintf("pc-%d", number), TargetFPS: fps, Started: started,
	}
	g.batch.FrameMS = make([]float32, fps)
	for i := range w.stats {
		name, level := counter(i / 2)
		if i%2 == 0 {
			name, level = timing(i/2, w.stats/2)
		}
		g.batch.Stats = append(g.batch.Stats, telemetry.Stat{Name: name, Values: make([]float32, fps)})
		g.levels = append(g.levels, level)
	}
	return g
}

// timing names the i-th of count timings. The parts of a thread add up to about its time.
func timing(i, count int) (name string, ms float64) {
	threads := []struct {
		name, family string
		ms           float64
	}{{"game_ms", "cpu", 9}, {"render_ms", "render", 6}, {"gpu_ms", "gpu", 12}}
	thread := threads[i%3]
	if i < 3 {
		return thread.name, thread.ms
	}
	spread := 0.25 + 0.5*float64(i/3%4)
	return fmt.Sprintf("%s/part%d", thread.family, i/3), spread * thread.ms * 3 / float64(count-3)
}

// counter names the i-th counter. One at level 0 stays there, as in a healthy game.
func counter(i int) (name string, level float64) {
	watched := []struct {
		name  string
		level float64
	}{
		{"tier/enemy/full", 12}, {"tier/enemy/low", 30}, {"tier/enemy/hibernated", 80}, {"sleeps/enemy", 0}, {"wakes/enemy", 0},
		{"pool/fish/free", 40}, {"pool/fish/active", 60}, {"pool/fish/misses", 0}, {"spawn/count", 0}, {"despawn/forced", 0},
		{"perception/passes", 20}, {"perception/deferred", 0}, {"mem/used", 4000}, {"pos/x", 5000}, {"pos/y", 3000}, {"pos/z", 100},
	}
	if i < len(watched) {
		return watched[i].name, watched[i].level
	}
	return fmt.Sprintf("count/thing%d", i), float64(10 + 37*i%900)
}

// next returns the batch of the given second, which is valid until the next call.
func (g *game) next(second int) *telemetry.Batch {
	b := &g.batch
	b.FirstFrame, b.StartMS = uint64(second*fps), float64(second*1000)
	b.Zone = []string{"forest", "stairs", "crypt", "arena"}[second/60%4]
	g.fillTimings(b.FrameMS, 1000.0/fps, 0.01)
	for i, stat := range b.Stats {
		if i%2 == 0 {
			g.fillTimings(stat.Values, g.levels[i], 0.05)
			continue
		}
		const framesBetweenChanges = 120
		changeAt := g.random.IntN(framesBetweenChanges)
		for frame := range stat.Values {
			if frame == changeAt && g.levels[i] > 0 {
				g.levels[i] = max(g.levels[i]+float64(2*g.random.IntN(2)-1), 1)
			}
			stat.Values[frame] = float32(g.levels[i])
		}
	}
	return b
}

func (g *game) fillTimings(values []float32, ms, noise float64) {
	for i := range values {
		values[i] = float32(math.Round(1000*ms*(1+noise*g.random.NormFloat64())) / 1000)
	}
}

// everySecond calls send at each second of the workload from start on, and
// returns how many it managed. A receiver that falls behind gets fewer.
func (w workload) everySecond(ctx context.Context, start time.Time, send func(second int) error) (seconds int, err error) {
	for end := start.Add(w.length); seconds < int(w.length.Seconds()) && time.Now().Before(end); seconds++ {
		if err := wait.For(ctx, time.Until(start.Add(time.Duration(seconds)*time.Second))); err != nil {
			return seconds, err
		}
		if err := send(seconds); err != nil {
			return seconds, err
		}
	}
	return seconds, nil
}

func (w workload) newGames(started time.Time) []*game {
	games := make([]*game, w.games)
	for i := range games {
		games[i] = w.newGame(i, started)
	}
	return games
}
