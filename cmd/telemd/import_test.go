package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/model"
)

// captureFolder writes files, given as name and content in turn.
func captureFolder(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		if err := os.WriteFile(path, []byte(files[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func steadyCapture(ms string) string {
	return "FrameTime,GPUTime\n" + strings.Repeat(ms+","+ms+"\n", 400)
}

func TestInspectCommand(t *testing.T) {
	file := filepath.Join(captureFolder(t, "a.csv", steadyCapture("25")+"oops,1\n"), "a.csv")
	telemd(t, "inspect", file, "--zone", "\x1b[2J").exits(0).
		prints("400 frames in 10.0 s", "GPU-bound (25.0 of 25.0 ms)", "frame-overrun", `\x1b[2J`).warns("1 row dropped")

	var result struct {
		Format   string
		Frames   int
		Stats    []string
		Findings []any
	}
	telemd(t, "inspect", file, "--device", "deck", "--skip", "1", "--json").exits(0).prints(`"findings": []`, `"duration_s": 9,`).decode(&result)
	if result.Format != "unreal-csv" || result.Frames != 360 || len(result.Stats) != 1 {
		t.Errorf("got %+v", result)
	}
	telemd(t, "inspect", file, "--skip=-3").exits(2).warns("not a length of time")
	telemd(t, "inspect", filepath.Dir(file)).exits(2).warns("it is a folder")
}

func TestAnyCSVOnTheCommandLine(t *testing.T) {
	log := func(seconds string) string { return "n,dt\n" + strings.Repeat("1,"+seconds+"\n", 400) }
	dir := captureFolder(t, "a.csv", log("0.02"), "b.csv", log("0.03"))
	a, b := filepath.Join(dir, "a.csv"), filepath.Join(dir, "b.csv")
	telemd(t, "inspect", a).exits(2).warns("--frame-column NAME --unit ms|s|us|fps", "n, dt")
	telemd(t, "inspect", a, "--frame-column", "dt", "--unit", "s").exits(0).prints("csv:dt", "400 frames in 8.0 s")
	telemd(t, "compare", a, b, "--frame-column", "dt", "--unit", "s").prints("20.0", "30.0")
	telemd(t, "import", dir, "--frame-column", "dt").exits(2).warns("give both")
}

func TestImportCommand(t *testing.T) {
	server := "--server=" + daemontest.Start(t).URL()

	dir := captureFolder(t, "a.csv", steadyCapture("10"), "bad.csv", "FrameTime\nslow\n", "copy.csv", steadyCapture("10"), "notes.md", "hello")
	var runs []model.Run
	telemd(t, "import", dir, server, "--game", "keep", "--set", "r.Fog=0", "--json").exits(2).
		warns("skipped", "notes.md", "bad.csv: it has no valid frames", "copy.csv: the same capture", "1 of 3 captures").decode(&runs)
	if len(runs) != 1 || runs[0].State != model.RunEnded || runs[0].Settings["r.Fog"] != "0" {
		t.Fatalf("got %+v, want one ended run with the setting", runs)
	}
	telemd(t, "import", filepath.Join(dir, "a.csv"), server, "--game", "keep", "--build", "cl-2").exits(0).
		prints(runs[0].ID, "cl-2").warns("already imported", "relabelled")
	telemd(t, "import", dir, server, "--game", "my game").exits(2).warns("run.game")
	telemd(t, "import", dir, server, "--id", "one").exits(2).warns("--id names one run")
	telemd(t, "watch", filepath.Join(dir, "a.csv"), server).exits(2).warns("not a folder")

	wild := filepath.Join(captureFolder(t, "[old]/a.csv", steadyCapture("11"), "[old]/b.csv", steadyCapture("12"), "[old]/c.md", "hello"), "[old]")
	if telemd(t, "import", filepath.Join(wild, "*.csv"), server, "--game", "wild", "--json").exits(0).decode(&runs); len(runs) != 2 {
		t.Errorf("a wildcard imported %d runs, want 2", len(runs))
	}
	telemd(t, "import", filepath.Join(wild, "*.tsv"), server).exits(2).warns("*.tsv: no such file")

	tour := captureFolder(t, "high/crypt.csv", steadyCapture("15.5"), "high/hall.csv", steadyCapture("14.5"),
		"low/crypt.csv", steadyCapture("12.5"), "low/hall.csv", steadyCapture("11.5"))
	telemd(t, "import", tour, server, "--game", "tour", "--build", "cl-1", "--path-pattern", "{config}/{zone}.csv").exits(0)
	telemd(t, "report", server, "--game", "tour", "--build", "cl-1").exits(0).prints("crypt", "hall", "high", "low", "15.5", "14.5", "12.5", "11.5")
}

func TestProgressBarInALog(t *testing.T) {
	var log strings.Builder
	bar := newProgressBar(&log)
	bar.start("small.csv")
	bar.set(1, 1)
	bar.start("captures/large.csv")
	for done := range int64(101) {
		bar.set(done*1e6, 1e8)
	}
	if lines := strings.Split(strings.TrimSpace(log.String()), "\n"); len(lines) != 11 || !strings.HasSuffix(lines[10], "#] 100% of 100.0 MB") {
		t.Errorf("got:\n%s", log.String())
	}
}
