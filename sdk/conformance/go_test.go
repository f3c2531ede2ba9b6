package conformance_test

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/sdk"
	"github.com/telemd/telemd/telemetry"
)

// goDriverArg makes the test's own binary the driver, since each game needs variables of its own.
const goDriverArg = "drive"

func init() {
	drivers["go"] = func(t *testing.T) launcher {
		self, err := os.Executable()
		testenv.Check(t, err)
		return func(env map[string]string) game { return process(t, env, self, goDriverArg) }
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type goDriver struct {
	rec    *sdk.Recorder
	thread *sdk.Thread
	exited bool
}

func driveGo(dir string) {
	var d goDriver
	for part := 1; !d.exited; part++ {
		path := filepath.Join(dir, fmt.Sprint(part))
		script, err := os.ReadFile(path)
		for ; err != nil; script, err = os.ReadFile(path) {
			time.Sleep(20 * time.Millisecond)
		}
		for line := range strings.Lines(string(script)) {
			fields := strings.Split(strings.TrimSuffix(line, "\n"), " ")
			for i := range fields {
				fields[i] = must(url.PathUnescape(fields[i]))
			}
			must(0, d.play(fields[0], fields[1:]))
		}
		must(0, os.WriteFile(path+".done", nil, 0o600))
	}
}

func (d *goDriver) play(verb string, args []string) (err error) {
	number := func(i int) float64 { return must(strconv.ParseFloat(args[i], 64)) }
	switch verb {
	case "open":
		run := telemetry.Run{ID: args[3], Game: args[4], Build: args[5], Config: args[6], Device: args[7]}
		d.rec = must(sdk.Connect(sdk.Options{URL: args[0], Token: args[2], Run: run, BufferBytes: int(number(8))}))
		d.thread = d.rec.Thread(telemetry.GameThread)
	case "set":
		d.rec.Stat(args[0]).Set(number(1))
	case "count":
		d.rec.Counter(args[0]).Add(number(1))
	case "zone":
		d.rec.SetZone(args[0])
	case "phase":
		d.rec.SetPhase(args[0])
	case "event":
		d.rec.Event(args[0], args[1], uint64(number(2)), args[3:]...)
	case "begin":
		d.thread.Begin(args[0], args[1])
	case "end":
		d.thread.End()
	case "sleep":
		time.Sleep(time.Duration(number(0)) * time.Millisecond)
	case "frame":
		err = d.rec.EndFrame(number(0))
	case "dropped":
		d.rec.Stat("dropped").Set(float64(d.rec.Dropped()))
	case "exit":
		d.exited, err = true, d.rec.Close(context.Background())
	default:
		err = fmt.Errorf("no step is called %q", verb)
	}
	return err
}
