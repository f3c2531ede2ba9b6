package importer_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/runs/importer"
	"github.com/telemd/telemd/telemetry"
)

// watch starts a watcher, and returns what stops it.
func watch(t *testing.T, d *daemontest.Daemon, dir string, idle time.Duration, opts capture.Options) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	into, err := importer.Remote(ctx, d.Client, opts)
	if err != nil {
		t.Fatal(err)
	}
	w := &importer.Watcher{Importer: into, Poll: 25 * time.Millisecond, Idle: idle, Note: t.Logf, Done: func(string, api.Imported) {}}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if err := w.Watch(ctx, dir); err != nil {
			t.Error(err)
		}
	}()
	stop = func() { cancel(); <-stopped }
	t.Cleanup(stop)
	return stop
}

// waitForRun waits until a game has just one run, in the state and with the frames given; 0 frames is any number.
func waitForRun(t *testing.T, d *daemontest.Daemon, game, state string, frames uint64) (run model.Run) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprintf("one %s run of %s with %d frames", state, game, frames), func() bool {
		runs, _ := d.Client.Runs(t.Context(), model.RunFilter{Game: []string{game}})
		if len(runs) == 1 {
			run = runs[0]
		}
		return len(runs) == 1 && run.State == state && (run.Frames == frames || frames == 0)
	})
	return run
}

func mangoRows(from, to int) string {
	var rows strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&rows, "62.5,16,%d\n", int64(i+1)*16e6)
	}
	return rows.String()
}

const mangoHeader = "os,cpu,gpu,ram,kernel,driver\nSteamOS,AMD Custom APU 0405,,1,6,\nfps,frametime,elapsed\n"

func TestWatch(t *testing.T) {
	d := daemontest.Start(t)

	t.Run("an Unreal log, across restarts, then imported", func(t *testing.T) {
		dir := t.TempDir()
		stop := watch(t, d, dir, time.Hour, capture.Options{})
		appendTo(t, dir, "a.csv", unrealHeader+unrealRows(0, 300)+",1")
		waitForRun(t, d, capture.UnknownGame, model.RunLive, 300)
		d.Restart()
		appendTo(t, dir, "a.csv", "5,2,7\n")
		waitForRun(t, d, capture.UnknownGame, model.RunLive, 301)

		stop()
		appendTo(t, dir, "a.csv", strings.ReplaceAll(unrealRows(301, 1500), "\n", ",7\n"))
		watch(t, d, dir, time.Hour, capture.Options{})
		waitForRun(t, d, capture.UnknownGame, model.RunLive, 1500)
		path := appendTo(t, dir, "a.csv", "EVENTS,FrameTime,AI/Full,GPU/Fog\n"+`[HasHeaderRowAtEnd],1,[config],Test,[commandline]," Keep.uproject"`)
		run := waitForRun(t, d, capture.UnknownGame, model.RunEnded, 1500)
		wantEqual(t, "metadata and warnings", []any{run.BuildConfig, len(run.Warnings)}, []any{"Test", 0})
		wantSQL(t, d, "SELECT name, count() FROM stats WHERE run_id = '"+run.ID+"' GROUP BY ALL ORDER BY ALL", "[[AI/Full 1500] [gpu/Fog 1200]]")

		again, _ := importAll(t, d, path, capture.Options{})
		wantEqual(t, "importing it", []any{again[0].Run, again[0].Known}, []any{run.ID, true})
	})

	t.Run("a folder that is made later", func(t *testing.T) {
		dir, noted := filepath.Join(t.TempDir(), "Profiling", "CSV"), make(chan string, 100)
		into, err := importer.Remote(t.Context(), d.Client, capture.Options{})
		testenv.Check(t, err)
		w := &importer.Watcher{Importer: into, Poll: 25 * time.Millisecond, Idle: time.Hour, Note: func(format string, _ ...any) { noted <- format }}
		stopped := make(chan error, 1)
		go func() { stopped <- w.Watch(t.Context(), dir) }()
		select {
		case note := <-noted:
			wantEqual(t, "the note", note, "%s does not exist yet; waiting for it")
		case err := <-stopped:
			t.Fatal(err)
		}
		t.Cleanup(func() { testenv.Check(t, <-stopped) })
		appendTo(t, dir, "later_2026-03-02_04-05-06.csv", mangoHeader+mangoRows(0, 210))
		waitForRun(t, d, "later", model.RunLive, 210)
	})

	t.Run("a MangoHud log ends with its summary", func(t *testing.T) {
		dir := t.TempDir()
		watch(t, d, dir, time.Hour, capture.Options{})
		appendTo(t, dir, "keep_2026-03-02_04-05-06.csv", mangoHeader+mangoRows(0, 200))
		wantEqual(t, "device", waitForRun(t, d, "keep", model.RunLive, 200).Device, "deck")
		appendTo(t, dir, "keep_2026-03-02_04-05-06_summary.csv", "0.1% Min FPS,Average FPS\n1,2\n")
		waitForRun(t, d, "keep", model.RunEnded, 200)
	})

	t.Run("a log that falls silent ends, and goes on if it wakes", func(t *testing.T) {
		dir := t.TempDir()
		watch(t, d, dir, 200*time.Millisecond, capture.Options{Run: telemetry.Run{Game: "sleepy"}})
		appendTo(t, dir, "a.csv", mangoHeader+mangoRows(0, 200))
		waitForRun(t, d, "sleepy", model.RunEnded, 200)
		appendTo(t, dir, "a.csv", mangoRows(200, 1100))
		run := waitForRun(t, d, "sleepy", model.RunEnded, 1100)
		wantEqual(t, "missing frames, warnings, findings", []int{int(run.MissingFrames), len(run.Warnings), run.Findings}, []int{0, 0, 0})
	})

	t.Run("MangoHud around vkcube", func(t *testing.T) {
		dir := t.TempDir()
		testenv.Need(t, "vkcube")
		testenv.Need(t, "mangohud")
		watch(t, d, dir, time.Hour, capture.Options{})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		// The cube draws for ever, so the shell ends it once its input closes.
		game := exec.Command(testenv.Need(t, "xvfb-run"), "-a", "sh", "-c", `vkcube --width 64 --height 64 & read -r _; kill $!`)
		game.Env = append(os.Environ(), "MANGOHUD=1", "MANGOHUD_CONFIG=output_folder="+dir+",autostart_log=1,log_duration=5,log_interval=0,fps_limit=30")
		game.Stdin = blockedUntil{ctx}
		if err := game.Start(); err != nil {
			t.Fatal(err)
		}
		defer func() { cancel(); _ = game.Wait() }()
		run := waitForRun(t, d, "vkcube", model.RunEnded, 0)
		if run.Source != "mangohud:frametime" || run.Sampled || run.Frames == 0 {
			t.Errorf("the run is %+v, want MangoHud's frames", run)
		}
	})
}

type blockedUntil struct{ ctx context.Context }

func (b blockedUntil) Read([]byte) (int, error) {
	<-b.ctx.Done()
	return 0, b.ctx.Err()
}

func TestWatchRefusals(t *testing.T) {
	f := func(dir, pattern, want string) {
		t.Helper()
		w := &importer.Watcher{Importer: &importer.Importer{Options: capture.Options{PathPattern: pattern}}}
		wantMention(t, w.Watch(t.Context(), dir), want)
	}
	f("no such file.csv", "", "not a folder")
	f(appendTo(t, t.TempDir(), "notes", ""), "", "not a folder")
	f(t.TempDir(), "{config}/{zone}.csv", "use `telemd import`")
	f(t.TempDir(), "{level}.csv", "not a field")
}
