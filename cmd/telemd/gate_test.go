package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

func TestGateOverSomeNights(t *testing.T) {
	d := daemontest.Start(t)
	t.Setenv("TELEMD_SERVER", d.URL())
	seed := uint64(0)
	play := func(night, runs int, faults ...string) {
		for range runs {
			seed++
			run := telemetry.Run{Game: "keep", Kind: telemetry.KindNightly, Build: fmt.Sprint("n", night), BuildTime: time.Date(2026, 3, night, 1, 0, 0, 0, time.UTC)}
			if err := sim.Run(t.Context(), sim.Options{Device: "deck", Seconds: 4, Seed: seed, Faults: faults, Run: run}, d.Client.Sink(t.Context())); err != nil {
				t.Fatal(err)
			}
		}
	}
	gate := func(build string, flags ...string) outcome {
		return telemd(t, append([]string{"gate", "--game", "keep", "--build", build}, flags...)...)
	}
	for night := range 4 {
		play(night+1, 2)
	}
	gate("n4").exits(0).prints("PASS")
	gate("n4", "--expect-runs", "3", "--wait", "0s").exits(3).prints("2 of 3 expected runs")
	gate("n4", "--baseline", "n9").exits(2).warns("no nightly runs")

	play(5, 2, "dearer-shadows")
	var verdict api.Verdict
	page := filepath.Join(t.TempDir(), "gate.html")
	gate("n5", "--expect-runs", "2", "--json", "--html", page).exits(1).decode(&verdict)
	if text, err := os.ReadFile(page); err != nil || !strings.Contains(string(text), "<svg") {
		t.Errorf("the page has no chart (%v)", err)
	}
	if len(verdict.Regressions) != 1 || verdict.Regressions[0].Causes[0].Name != "gpu/ShadowDepths" {
		t.Fatalf("regressions = %+v", verdict.Regressions)
	}
	telemd(t, "compare", "n4", "build=n5", "--format", "markdown").exits(1).prints("## REGRESSED", "scale.shadows")

	testenv.Eventually(t, "the unasked analysis", func() bool { return strings.Contains(telemd(t, "builds").exits(0).stdout, "regressed") })
	telemd(t, "findings", "--rule", "regression").exits(0).prints(verdict.Regressions[0].Finding)
	telemd(t, "series", "retire", "--game", "keep", "--device", "deck").exits(0).prints("yes")
	telemd(t, "series", "--game", "keep").exits(0).prints("deck / dungeon")
}

func TestCompareFolders(t *testing.T) {
	dir := t.TempDir()
	for side, shadows := range map[string]float64{"a": 5, "b": 9} {
		if err := os.Mkdir(filepath.Join(dir, side), 0o700); err != nil {
			t.Fatal(err)
		}
		for run := range 3 {
			ms := shadows + 0.1*float64(run)
			text := "EVENTS,FrameTime,GPUTime,GPU/Basepass,GPU/ShadowDepths\n" + strings.Repeat(fmt.Sprintf(",%v,%v,15,%v\n", 15.2+ms, 15+ms, ms), 200)
			if err := os.WriteFile(filepath.Join(dir, side, fmt.Sprint(run, ".csv")), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	t.Chdir(dir)
	telemd(t, "compare", "a", "b").exits(1).prints("REGRESSED", "ShadowDepths +4.00 ms")
	telemd(t, "compare", "b", "a").exits(0).prints("Improvements")
	telemd(t, "compare", "a/0.csv", "b/0.csv").exits(3).prints("2 more runs", "ShadowDepths +4.00 ms")
	telemd(t, "compare", "a", "c").exits(2).warns("no file or folder c")
}

func TestChangesInAFile(t *testing.T) {
	text := "build,value\n"
	for i := range 40 {
		text += fmt.Sprintf("%03d,%d\n", i, 100+i%2+10*(i/25))
	}
	path := filepath.Join(t.TempDir(), "series.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var got struct{ Changes []seriesChange }
	if telemd(t, "changes", path, "--json").exits(0).decode(&got); len(got.Changes) != 1 || got.Changes[0].Build != "025" {
		t.Errorf("changes = %+v", got.Changes)
	}
	telemd(t, "changes", path).exits(0).prints("025", "step")
	telemd(t, "changes", "-").exits(2).warns("build,value")
}
