// Command samples writes the captures of docs/tutorial.md into a folder: six
// simulated nightly builds of three runs, the last with dearer shadows.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/telemd/telemd/internal/dev/simcapture"
	"github.com/telemd/telemd/internal/experiment/bench"
	"github.com/telemd/telemd/sim"
)

const nights, runsANight = 6, 3

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: samples FOLDER")
	}
	for night := 1; night <= nights; night++ {
		if err := writeNight(filepath.Join(os.Args[1], fmt.Sprint("cl-", 100+night)), night); err != nil {
			log.Fatal(err)
		}
	}
}

func writeNight(dir string, night int) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	for run := 1; run <= runsANight; run++ {
		opts := sim.Options{Device: "deck", Seconds: 20, Seed: uint64(10*night + run)}
		if night == nights {
			opts.Faults = []string{"dearer-shadows"}
		}
		recording, err := bench.Record(context.Background(), opts)
		if err != nil {
			return err
		}
		// The first span is the level's loading.
		text := simcapture.UnrealCSV(recording, recording.Spans[0].To, len(recording.FrameMS))
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("run%d.csv", run)), text, 0o600); err != nil {
			return err
		}
	}
	return nil
}
