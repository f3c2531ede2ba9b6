//go:build unix

package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/experiment/tune"
	"github.com/telemd/telemd/internal/model"
)

// distanceGame takes a sleep distance. Frames cost more as it grows, enemies
// sleep in view below 30, and 13 crashes it. It notes each play in the file played.
const distanceGame = `d=${1:-$DISTANCE}
echo "$d $2" >>played
[ "$d" = 13 ] && { echo "out of luck"; exit 1; }
[ -e hang ] && [ "$(wc -l <played)" -gt 3 ] && { touch hanging; sleep 600; }
echo "{\"run\":{\"id\":\"r\",\"game\":\"toy\"},\"frame_ms\":[$d,$d],\"stats\":[{\"name\":\"asleep\",\"values\":[$((d<30)),$((d<30))]}]}" >"$TELEMD_CAPTURE_DIR/run.jsonl"
`

// inFolderOfDistanceGame moves the test to a folder with game.sh, and returns a function that lists its plays.
func inFolderOfDistanceGame(t *testing.T) (played func() []string) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("TELEMD_STATE", filepath.Join(dir, "state"))
	writeTestFile(t, "game.sh", distanceGame)
	return func() []string {
		text, _ := os.ReadFile("played")
		return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	}
}

func typed(t *testing.T, line string) outcome {
	t.Helper()
	return telemd(t, strings.Fields(line)...)
}

func TestTuneACommandWithNoDaemon(t *testing.T) {
	played := inFolderOfDistanceGame(t)
	var answer tune.Answer
	typed(t, "tune --local --json --vary d=13,20,30,40 --keep asleep<=0 -- sh game.sh {d}").exits(0).warns("d=30 leads at 30.00 ms", " left", "with d=13", "out of luck").decode(&answer)
	if answer.Best["d"] != "30" || answer.Runs != len(played()) || answer.Tried[0].Value != nil || answer.Tried[1].Kept || *answer.Tried[3].Value != 40 {
		t.Errorf("after %d plays: %+v", len(played()), answer)
	}
	typed(t, "tune --local --vary DISTANCE=20,30,40 --keep asleep<=0 -- sh game.sh").exits(0).prints("Settings to paste:\nDISTANCE=30\n")
	telemd(t, "tune", "--local", "--vary", "D=40,50", "--", "sh", "-c", "sh game.sh ${D}").exits(0).prints("D=40 is the cheapest")
	typed(t, "tune --local --json --vary d=10,20 --keep asleep<=0 -- sh game.sh {d}").exits(3).prints(`"best": null`, "nothing-kept")
	typed(t, "tune --local --vary d=1,2 -- sh game.sh 13 {d}").exits(2).warns("sh game.sh 13", "out of luck")

	// Once the game reports the stat, the same command must play it afresh.
	const awake = "tune --local --vary d=30,40 --keep awake<=0 -- sh game.sh {d}"
	typed(t, awake).exits(2).warns(`no stat "awake"; it has frame_ms, asleep`)
	writeTestFile(t, "game.sh", strings.Replace(distanceGame, "asleep", "awake", 1))
	typed(t, awake).exits(0)
}

func TestTuneRefusesBeforeItPlays(t *testing.T) {
	played := inFolderOfDistanceGame(t)
	for line, want := range map[string]string{
		"-- sh game.sh 1":                              "nothing to tune",
		"--vary d=1,2 -- sh game.sh {D}":               "has no {d}",
		"--vary d=1,1 -- sh game.sh {d}":               "each value once",
		"--vary d=1,2 --keep asleep -- sh game.sh":     "in quotes",
		"--vary d=1,2 --warmup 3 -- sh game.sh {d}":    "--skip",
		"--vary d=1,2 --max-runs=-1 -- sh game.sh {d}": "negative",
		"--vary d=1,2 --tolerance much -- sh game.sh":  "percentage",
		"--vary D=1,2 -- sh game.sh {zone}":            "--zone",
		"--vary enemy.sleep_distanse=1,2":              "did you mean enemy.sleep_distance",
	} {
		typed(t, "tune --local "+line).exits(2).warns(want)
	}
	if len(played()) > 0 {
		t.Errorf("it played %q", played())
	}
}

func TestTuneResumes(t *testing.T) {
	played := inFolderOfDistanceGame(t)
	const line = "tune --local --json --vary d=10,20,30,40,50 --keep asleep<=0 -- sh game.sh {d}"
	writeTestFile(t, "hang", "")
	ctx, interrupt := context.WithCancel(t.Context())
	var stderr lockedText
	ended := make(chan int)
	go func() { ended <- run(&env{ctx: ctx, stdout: &stderr, stderr: &stderr}, strings.Fields(line)) }()
	testenv.Eventually(t, "the fourth run", func() bool { _, err := os.Stat("hanging"); return err == nil })
	interrupt()
	outcome{t: t, code: <-ended, stderr: stderr.String()}.exits(2).warns("the same command resumes")

	testenv.Check(t, os.Remove("hang"))
	var answer tune.Answer
	typed(t, line).exits(0).warns("resuming after 3 runs").decode(&answer)
	if answer.Best["d"] != "30" || len(played()) != answer.Runs+1 {
		t.Errorf("after %d plays: %+v", len(played()), answer)
	}
}

func TestTuneGoesOnWithAHigherLimit(t *testing.T) {
	inFolderOfDistanceGame(t)
	const search = " --local --vary d=10,20,30,40,50,60,70 --keep asleep<=0 -- sh game.sh {d}"
	typed(t, "tune --max-runs 5"+search).exits(0).prints("of those tried", "Not tried")
	typed(t, "tune"+search).exits(0).warns("resuming after 5 runs").prints("d=30 is the cheapest that keeps")
}

func TestTuneTheSimulatorAndStoreIt(t *testing.T) {
	inFolderOfDistanceGame(t)
	d := daemontest.Start(t)
	t.Setenv("TELEMD_SERVER", d.URL())
	var answer tune.Answer
	typed(t, "tune --json --game keep --zone crypt --warmup 1 --capture 2 --metric gpu_ms --vary scale.shadows=0.5,1,2 --keep gpu/ShadowDepths>=0.9").exits(0).decode(&answer)
	stored, err := d.Client.Experiment(t.Context(), answer.ID)
	testenv.Check(t, err)
	if answer.Best["scale.shadows"] != "1" || stored.State != model.ExperimentDone || stored.Headline != answer.Headline || stored.Played != answer.Runs {
		t.Fatalf("printed %+v\nstored %+v", answer, stored)
	}
	last := stored.Runs[len(stored.Runs)-1]
	d.WaitFinal(last.ID)
	detail, err := d.Client.Run(t.Context(), last.ID)
	if err != nil || detail.Run.Kind != "bench" || detail.Run.Game != "keep" || detail.Run.Config != last.Subject {
		t.Errorf("%+v, %v", detail.Run, err)
	}
}

func TestBenchACommand(t *testing.T) {
	played := inFolderOfDistanceGame(t)
	var table api.ZoneTable
	typed(t, "bench --local --json --vary d=20,40 --zone crypt,yard --repeats 2 -- sh game.sh {d} {zone}").exits(0).decode(&table)
	if got := strings.Join(played(), ","); got != "20 crypt,40 crypt,20 yard,40 yard,40 yard,20 yard,40 crypt,20 crypt" {
		t.Errorf("played %s", got)
	}
	if len(table.Rows) != 2 || table.Rows[1].Config != "d=40" || table.Rows[1].Cells[1].Zone != "yard" || table.Rows[1].Cells[1].Runs != 2 || table.Rows[1].Cells[1].MeanMS != 40 {
		t.Errorf("%+v", table.Rows)
	}

	writeTestFile(t, "matrix.yaml", "configs: [{name: near, set: {DISTANCE: 20}}, {name: unlucky, set: {DISTANCE: 13}}, {name: far, set: {DISTANCE: 30}}]")
	typed(t, "bench --local matrix.yaml -- sh game.sh").exits(2).prints("near", "+50.0%").warns("with unlucky", "out of luck", "lacks 1 run")
	writeTestFile(t, "some.yaml", "configs: [{name: a, set: {d: 20}}, {name: b}]")
	typed(t, "bench --local some.yaml -- sh game.sh {d}").exits(2).warns(`"b" has no value for {d}`)
	typed(t, "bench --local sh game.sh").exits(2).warns("a command goes after --")
	typed(t, "bench --local --zone crypt -- sh game.sh 1").exits(2).warns("needs {zone}")
	typed(t, "bench --local --repeats 2").exits(2).warns("needs a command")
	writeTestFile(t, "sim.yaml", "{warmup: 0, capture: 1}")
	typed(t, "bench --local -- sim.yaml").exits(0).prints("(simulated)")
}
