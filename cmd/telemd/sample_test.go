package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/lib/sysfs/sysfstest"
	"github.com/telemd/telemd/telemetry"
)

func TestSampleListsADecksSensors(t *testing.T) {
	telemd(t, "sample", "--list", "--sysroot", sysfstest.Deck(t)).exits(0).prints("hw/gpu_clock_mhz", "MHz", "hw/battery_w", "hw/cpu_pressure_pct")
	telemd(t, "sample", "--list", "--sysroot", t.TempDir()).exits(2).warns("no sensors can be read")
	telemd(t, "watch", t.TempDir(), "--sensors", "--path-pattern", "{machine}/*.csv").exits(2).warns("on each machine")
}

func TestASamplerTakesNoOtherMachinesRunsForItsOwn(t *testing.T) {
	stock := func() (string, error) { return "steamdeck", nil }
	_, err := machineName("", true, stock)
	testenv.WantError(t, err, "a name of its own")
	for given, amongOthers := range map[string]bool{"": false, "steamdeck": true} {
		if name, err := machineName(given, amongOthers, stock); name != "steamdeck" || err != nil {
			t.Errorf("given %q, the name is %q (%v)", given, name, err)
		}
	}
	for flags, want := range map[serverFlags]bool{
		{Server: "http://127.0.0.1:7470"}: true, {Server: "http://localhost:7470", Token: "send"}: false, {Server: "http://perf:7470"}: false,
	} {
		daemon, err := client.New(client.Options{URL: flags.Server})
		testenv.Check(t, err)
		if flags.isPrivate(daemon) != want {
			t.Errorf("%+v is private: %t", flags, !want)
		}
	}
}

func TestSampleAndWatchAddSensorsToRunsThatArePlaying(t *testing.T) {
	d, deck, logs := daemontest.Start(t), sysfstest.Deck(t), t.TempDir()
	// Both runs have frames up to some seconds from now, which the first readings fall in.
	started := time.Now().Truncate(time.Second)
	d.Send(&telemetry.Batch{Run: telemetry.Run{ID: "sdk", Game: "moat", Started: started}, FrameMS: slices.Repeat([]float32{20}, 400)})
	var log strings.Builder
	log.WriteString("os,cpu,gpu,ram,kernel,driver,cpuscheduler\nSteamOS,AMD Custom APU 0405,VANGOGH,16,6.5,Mesa,\nfps,frametime,cpu_load,elapsed\n")
	for frame := range 900 {
		fmt.Fprintf(&log, "100,10,5,%d\n", (frame+1)*10_000_000)
	}
	testenv.Check(t, os.WriteFile(filepath.Join(logs, "keep_"+started.Format("2006-01-02_15-04-05")+".csv"), []byte(log.String()), 0o600))

	ctx, stop := context.WithCancel(t.Context())
	var commands sync.WaitGroup
	defer commands.Wait()
	defer stop()
	for _, command := range [][]string{{"sample", "--machine", "other"}, {"watch", logs, "--sensors", "--machine", "deck-07"}} {
		commands.Go(func() {
			if code := run(&env{ctx: ctx, stdout: io.Discard, stderr: t.Output()}, append(command, "--server", d.URL(), "--sysroot", deck)); code != 0 {
				t.Errorf("%s exited with %d", command[0], code)
			}
		})
	}
	testenv.Eventually(t, "readings in both runs", func() bool {
		return fmt.Sprint(d.SQL("SELECT uniqExact(run_id), min(value) FROM stats WHERE name = 'hw/power_w'")) == "[[2 12.5]]"
	})
}
