package main

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/lib/when"
	"github.com/telemd/telemd/telemetry"
)

// captureFlags are those of every command that reads a capture.
type captureFlags struct {
	Zone    string            `help:"Put every frame in this zone."`
	Skip    warmup            `placeholder:"TIME" help:"Leave the start of each file out of the figures, as in 15s."`
	Process string            `placeholder:"NAME|PID|ADDRESS" help:"The process, or the swap chain, to take from a file that holds several."`
	Set     map[string]string `mapsep:"none" placeholder:"KEY=VALUE" help:"A setting; may be repeated."`
	frameColumnFlags
}

// frameColumnFlags say where the frames are, in a file that does not tell.
type frameColumnFlags struct {
	FrameColumn string `placeholder:"NAME" help:"The column of frame times, in a CSV that no known tool wrote."`
	Unit        string `placeholder:"ms|s|us|fps" help:"The unit of --frame-column."`
	FrameScope  string `placeholder:"NAME" help:"The scope that is the frame, in a trace that does not tell."`
}

func (f captureFlags) options(run telemetry.Run) capture.Options {
	run.Settings = f.Set
	return capture.Options{
		Run: run, Zone: f.Zone, Skip: time.Duration(f.Skip), Process: f.Process, FrameColumn: f.FrameColumn, Unit: f.Unit, FrameScope: f.FrameScope,
	}
}

// spareMemoryFor keeps the heap near the size of a large capture's frames, and not twice
// that. Collecting so often takes much more CPU, which a small file does not repay.
func spareMemoryFor(path string) {
	const largeBytes = 64 << 20
	if info, err := os.Stat(path); err == nil && info.Size() > largeBytes && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
}

// warmup is a duration, in seconds if it has no unit.
type warmup time.Duration

func (w *warmup) UnmarshalText(text []byte) error {
	spelled := string(text)
	if _, err := strconv.ParseFloat(spelled, 64); err == nil {
		spelled += "s"
	}
	duration, err := when.Length(spelled)
	if err != nil || duration < 0 {
		return fmt.Errorf("%q is not a length of time; write 15s, 500ms or 2m", text)
	}
	*w = warmup(duration)
	return nil
}

// checkRun refuses bad flags once, rather than for each file.
func checkRun(run telemetry.Run) error {
	run.ID, run.Game = cmp.Or(run.ID, "any"), cmp.Or(run.Game, capture.UnknownGame)
	return run.Validate()
}
