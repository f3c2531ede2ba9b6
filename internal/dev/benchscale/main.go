// Command benchscale measures how costs grow with a studio's history, on Linux.
// docs/performance.md has the method and the figures.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/dev/benchrig"
	"github.com/telemd/telemd/internal/lib/lists"
)

// scaleCase is measured at a tenth of its size, and then at its size.
type scaleCase struct {
	name string
	size int
	// of says what the size counts.
	of string
	// measure returns the same figures, in the same order, at every size.
	measure func(ctx context.Context, b bench, size int) ([]figure, error)
}

var cases = []scaleCase{
	{"gate", studioRuns, "runs", measureGate},
	{"builds", studioRuns, "runs", measureBuilds},
	{"retire", studioRuns, "runs", measureRetire},
	{"restart", studioRuns, "runs", measureRestart},
	{"nights", 428, "games", measureNights},
	{"burst", 200_000, "runs", measureBurst},
	{"live-list", 3600, "seconds of play", measureLiveList},
	{"live-run", 36_000, "seconds of play", measureLiveRun},
	{"live-pages", 200, "pages", measureLivePages},
	{"inspect", 500, "MB", measureInspect},
}

type figure struct {
	name  string
	value float64
	unit  string
}

func cpu(name string, seconds float64) figure { return figure{name, seconds, "CPU s"} }

// bench is what a case works with.
type bench struct {
	// telemd is the binary to measure.
	telemd string
	// dir is an empty folder for this measurement alone, and shared one that lasts for all cases.
	dir, shared string
}

// serve starts a daemon in the measurement's folder. The caller stops it.
func (b bench) serve(ctx context.Context, flags ...string) (*benchrig.Daemon, error) {
	return benchrig.StartDaemon(ctx, b.telemd, filepath.Join(b.dir, "data"), flags...)
}

func main() {
	names := strings.Join(lists.Map(cases, func(c scaleCase) string { return c.name }), ",")
	var b bench
	flag.StringVar(&b.telemd, "telemd", "bin/telemd", "the binary to measure")
	flag.StringVar(&b.shared, "keep", "", "a folder that keeps the histories for the next time, or for a profile")
	chosen := flag.String("cases", names, "what to measure")
	shrink := flag.Int("shrink", 1, "divide every size by this")
	flag.Parse()
	log.SetFlags(0)
	var todo []scaleCase
	for name := range strings.SplitSeq(*chosen, ",") {
		i := slices.IndexFunc(cases, func(c scaleCase) bool { return c.name == name })
		if i < 0 {
			log.Fatalf("there is no case %q; choose from %s", name, names)
		}
		todo = append(todo, cases[i])
	}
	if err := b.run(todo, *shrink); err != nil {
		log.Fatal(err)
	}
}

func (b bench) run(todo []scaleCase, shrink int) error {
	if shrink < 1 {
		return errors.New("-shrink must be at least 1")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	root, err := os.MkdirTemp("", "telemd-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(root) }()
	b.dir = filepath.Join(root, "case")
	if b.shared == "" {
		b.shared = root
	}
	for _, c := range todo {
		began, size := time.Now(), max(c.size/shrink, 10)
		small, err := b.measure(ctx, c, size/10)
		if err != nil {
			return err
		}
		large, err := b.measure(ctx, c, size)
		if err != nil {
			return err
		}
		fmt.Printf("%-56s %10d %10d %s\n", fmt.Sprintf("%s (took %.0f s)", c.name, time.Since(began).Seconds()), size/10, size, c.of)
		for i, f := range large {
			fmt.Printf("  %-54s %10.2f %10.2f %s\n", f.name, small[i].value, f.value, f.unit)
		}
	}
	return nil
}

func (b bench) measure(ctx context.Context, c scaleCase, size int) ([]figure, error) {
	if err := os.Mkdir(b.dir, 0o700); err != nil {
		return nil, err
	}
	figures, err := c.measure(ctx, b, size)
	if err != nil {
		return nil, fmt.Errorf("%s with %d %s: %w", c.name, size, c.of, err)
	}
	return figures, os.RemoveAll(b.dir)
}

// firstAndAgain is the cost of a request, and the mean cost of four more.
func firstAndAgain(d *benchrig.Daemon, name string, request func() error) ([]figure, error) {
	const repeats = 4
	first, err := d.Cost(request)
	before := d.CPUSeconds()
	for i := 0; i < repeats && err == nil; i++ {
		err = request()
	}
	return []figure{cpu(name+", first after a start", first), cpu(name+", again", (d.CPUSeconds()-before)/repeats)}, err
}
