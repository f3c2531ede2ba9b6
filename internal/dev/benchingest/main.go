// Command benchingest measures what ingest costs, on Linux. docs/performance.md
// has the method and the figures.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"
)

// cost is what it took to store some frames.
type cost struct {
	frames     int
	cpuSeconds float64
}

func (c cost) perCPUSecond() float64 { return math.Round(float64(c.frames) / c.cpuSeconds) }

type bench struct {
	workload
	telemd, dir string
}

func main() {
	var b bench
	flag.StringVar(&b.telemd, "telemd", "bin/telemd", "the binary to measure")
	flag.IntVar(&b.games, "games", 1000, "games that play at once")
	flag.IntVar(&b.stats, "stats", 64, "stats in each batch, at least 8")
	flag.DurationVar(&b.length, "for", 5*time.Minute, "how long each way is sent")
	ways := flag.String("ways", "telemd,direct,victoriametrics,bytes_per_value", "what to measure, or soak alone")
	flag.Parse()
	log.SetFlags(0)
	if err := b.run(strings.Split(*ways, ",")); err != nil {
		log.Fatal(err)
	}
}

func (b bench) run(ways []string) error {
	if b.games < 1 || b.stats < 8 || b.length < time.Second {
		return errors.New("give at least 1 game, 8 stats and 1s")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	root, err := os.MkdirTemp("", "telemd-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(root) }()

	var figures []string
	rates := map[string]float64{}
	for _, way := range ways {
		b.dir = filepath.Join(root, way)
		figure, err := b.measure(ctx, way)
		if err != nil {
			return fmt.Errorf("%s: %w", way, err)
		}
		rates[way], _ = figure.(float64)
		text, err := json.Marshal(figure)
		if err != nil {
			return err
		}
		figures = append(figures, fmt.Sprintf("%q: %s", way, text))
		if err := os.RemoveAll(b.dir); err != nil {
			return err
		}
	}
	for _, rival := range []string{"victoriametrics", "direct"} {
		if rates["telemd"] > 0 && rates[rival] > 0 {
			figures = append(figures, fmt.Sprintf(`"telemd_over_%s": %.2f`, rival, rates["telemd"]/rates[rival]))
		}
	}
	_, err = fmt.Printf("{%s}\n", strings.Join(figures, ", "))
	return err
}

func (b bench) measure(ctx context.Context, way string) (any, error) {
	var spent cost
	var err error
	switch way {
	case "telemd":
		spent, err = b.throughTelemd(ctx, nil)
	case "direct":
		spent, err = b.direct(ctx)
	case "victoriametrics":
		spent, err = b.victoriaMetrics(ctx)
	case "bytes_per_value":
		return b.bytesPerValue(ctx)
	case "soak":
		return b.soak(ctx)
	default:
		err = errors.New("no such way")
	}
	if err == nil {
		log.Printf("%s: %d frames in %.1f CPU seconds", way, spent.frames, spent.cpuSeconds)
	}
	return spent.perCPUSecond(), err
}
