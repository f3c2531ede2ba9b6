//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/experiment/ab"
	"github.com/telemd/telemd/internal/model"
)

// shadowGame leaves an Unreal capture whose shadows take as many milliseconds as its argument
// says, or else the file "shadows". It lists its runs in $PLAYED, and crashes at the one numbered $CRASH_AT.
const shadowGame = `ms=${1:-$(cat shadows)}
echo "$TELEMD_BUILD" >> "$PLAYED"
if [ -n "$CRASH_AT" ] && [ "$(wc -l < "$PLAYED")" -eq "$CRASH_AT" ]; then echo 'device lost'; exit 1; fi
row=",$((ms + 15)),$((ms + 15)),15,$ms"
printf '%s\n' EVENTS,FrameTime,GPUTime,GPU/Basepass,GPU/ShadowDepths $row $row $row $row $row $row > "$TELEMD_CAPTURE_DIR/run.csv"
`

// installGame returns the game's path, and a function that lists the builds played so far.
func installGame(t *testing.T) (path string, played func() []string) {
	dir := t.TempDir()
	t.Setenv("TELEMD_STATE", filepath.Join(dir, "state"))
	t.Setenv("PLAYED", filepath.Join(dir, "played"))
	path = filepath.Join(dir, "game.sh")
	testenv.Check(t, os.WriteFile(path, []byte(shadowGame), 0o600))
	return path, func() []string {
		list, _ := os.ReadFile(os.Getenv("PLAYED"))
		return strings.Fields(string(list))
	}
}

func abOf(t *testing.T, game, a, b string, flags ...string) outcome {
	t.Helper()
	return telemd(t, append([]string{"ab", "--a", "sh " + game + " " + a, "--b", "sh " + game + " " + b}, flags...)...)
}

func TestABGivesTheGatesReports(t *testing.T) {
	game, _ := installGame(t)
	t.Chdir(t.TempDir())
	var result ab.Result
	abOf(t, game, "5", "9", "--local", "--json", "--markdown", "ab.md", "--junit", "ab.xml", "--html", "ab.html", "--b-build", "pr-7").
		exits(1).warns("run 4: frame_ms +20.0% after 1 pair; about").decode(&result)
	if s := result.Regressions[0]; result.Pairs != 5 || result.Runs != 12 || s.Before != 20 || s.Causes[0].Name != "gpu/ShadowDepths" {
		t.Errorf("result = %+v", result)
	}
	for file, want := range map[string]string{"ab.md": "## REGRESSED", "ab.xml": `failures="1" errors="0"`, "ab.html": "pr-7 against a"} {
		if text, err := os.ReadFile(file); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q (%v):\n%s", file, want, err, text)
		}
	}
	abOf(t, game, "5", "9", "--local", "--tolerance", "25%").exits(0).prints("PASS", "no more than 25% worse")
	abOf(t, game, "9", "5", "--local", "--metric", "gpu/ShadowDepths:p95").exits(0).prints("Improvements", "fell from 9.00 to 5.00 ms")
}

func TestABResumesAndIsStored(t *testing.T) {
	d := daemontest.Start(t)
	t.Setenv("TELEMD_SERVER", d.URL())
	game, played := installGame(t)
	markdown := filepath.Join(t.TempDir(), "ab.md")
	t.Setenv("CRASH_AT", "3")
	abOf(t, game, "5", "9", "--game", "keep").exits(2).warns("device lost", "the same command resumes")
	abOf(t, game, "5", "9", "--game", "keep", "--max-runs", "5", "--format", "junit", "--markdown", markdown).exits(3).warns("resuming after 2 runs").prints(`errors="1"`, "goes on from here")
	if got := strings.Join(played(), ""); got != "ab"+"a"+"aab" {
		t.Errorf("played %s", got)
	}
	stored, err := d.Client.Experiments(t.Context(), model.ExperimentFilter{})
	if err != nil || len(stored) != 1 {
		t.Fatalf("stored %+v (%v)", stored, err)
	}
	if text, err := os.ReadFile(markdown); !strings.Contains(string(text), "(<"+d.Client.ExperimentURL(stored[0].ID)+">)") {
		t.Errorf("the Markdown has no link to the page (%v):\n%s", err, text)
	}
	record, err := d.Client.Experiment(t.Context(), stored[0].ID)
	if err != nil || record.Verdict != "inconclusive" || len(record.AB.Pairs) != 1 || record.Runs[2].Stage != model.StageWarmUp {
		t.Fatalf("stored %+v (%v)", record, err)
	}
	if run := d.WaitFinal(record.AB.Pairs[0].B.ID)[0]; run.Kind != "bench" || run.Game != "keep" || run.Build != "b" {
		t.Errorf("B's run is %+v", run)
	}
}

func TestABRefusesWhatCannotBeMeant(t *testing.T) {
	game, _ := installGame(t)
	for flags, want := range map[string]string{
		"--tolerance=0": "above 0", "--tolerance=NaN": "above 0", "--max-runs=-1": "negative", "--b-build=a": "different names", "--game=a/b": "game",
		"--metric=frame_ms:p90": "p95", "--metric=cpu/ai": "it has frame_ms", "--zone=crypt": `no zone "crypt"`, "--junit=absent/ab.xml": "make its folder",
	} {
		abOf(t, game, "5", "5", "--local", flags).exits(2).warns(want)
	}
}
