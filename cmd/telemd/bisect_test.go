//go:build unix

package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/gittest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/experiment/bisect/hunt"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

// commitShadows makes the current folder a repository with a commit for each cost of shadows.
func commitShadows(t *testing.T, costs string) (g *gittest.Repository, hashes []string) {
	g = gittest.New(t)
	for i, cost := range strings.Fields(costs) {
		hashes = append(hashes, g.Commit(fmt.Sprint("Change ", i), map[string]string{"source": cost}))
	}
	t.Chdir(g.Dir)
	return g, hashes
}

// buildShadows fails where the cost is no number.
const buildShadows = `echo "built-{revision}" >> "$PLAYED"; grep '[0-9]' source > shadows`

func TestBisectInARepository(t *testing.T) {
	game, played := installGame(t)
	g, hashes := commitShadows(t, "5 5 5 5 broken 5 9 9 9")
	g.Write(map[string]string{"source": "unsaved"})
	bisect := func(good, bad string, flags ...string) outcome {
		return telemd(t, slices.Concat([]string{"bisect", "--local", "--good", good, "--bad", bad, "--prepare", buildShadows}, flags, []string{"--", "sh", game})...)
	}
	bisect("HEAD~8", "main", "--max-runs", "11").exits(3).prints("11 runs were too few", "goes on from here").warns("--prepare failed", "It printed nothing", "left")
	var result hunt.Result
	bisect("HEAD~8", "main", "--json").exits(0).warns("resuming").decode(&result)
	if result.Verdict != "found" || result.Culprit != hashes[6] || result.Causes[0].Name != "gpu/ShadowDepths" || result.Candidates[0].Revision != hashes[6] {
		t.Errorf("result = %+v", result)
	}
	builds := slices.DeleteFunc(played(), func(line string) bool { return !strings.HasPrefix(line, "built-") })
	runs := len(played()) - len(builds)
	// The failure that the first session stopped at is tried again.
	builds = slices.DeleteFunc(builds, func(line string) bool { return line == "built-"+hashes[4] })
	if slices.Sort(builds); result.Runs != runs || len(slices.Compact(slices.Clone(builds))) != len(builds) {
		t.Errorf("it counted %d runs of %v", result.Runs, played())
	}
	if status, trees := g.Git("status", "--short", "--branch"), g.Git("worktree", "list"); status != "## main\n M source" || strings.Contains(trees, "\n") {
		t.Errorf("the checkout is now:\n%s\n%s", status, trees)
	}

	bisect(hashes[0], hashes[3]).exits(0).prints("NO-CHANGE")
	bisect(hashes[4], "main").exits(2).warns("the good end must be playable", hashes[4][:10])
	bisect("v9", "main").exits(2).warns("no commit v9")
	telemd(t, "bisect", "--", "true").exits(2).warns("--good and --bad")
	telemd(t, "bisect", "--local", "--good", "HEAD~", "--bad", "HEAD", "--", "./absent").exits(2).warns("full path")
}

func TestBisectLooksPastARevert(t *testing.T) {
	game, _ := installGame(t)
	g, hashes := commitShadows(t, "5 15 15 15 15 15")
	g.Git("revert", "--no-edit", hashes[1])
	culprit := g.Commit("Longer shadows", map[string]string{"source": "9"})
	telemd(t, "bisect", "--local", "--good", hashes[0], "--bad", "main", "--prepare", buildShadows, "--", "sh", game).
		exits(0).prints(culprit+" Longer shadows", hashes[1][:10]+" changed frame_ms by +50.0%", "reverts it")

	// A list does not say what undoes what.
	writeTestFile(t, "builds.txt", "a-5\nb-15\nc-15\nd-15\ne-15\nf-15\ng-5\nh-9\n")
	telemd(t, "bisect", "--local", "--candidates", "builds.txt", "--prepare", "echo {revision} | cut -c3- > shadows", "--", "sh", game).
		exits(0).prints("the ends differ by only +20.0%", "search again")
}

func TestBisectRefusesAPlaceholderThatTheShellWouldSplit(t *testing.T) {
	game, played := installGame(t)
	t.Chdir(t.TempDir())
	writeTestFile(t, "builds.txt", "5\n9\n")
	bisect := func(prepare string) outcome {
		return telemd(t, "bisect", "--local", "--state", "my state", "--candidates", "builds.txt", "--prepare", prepare, "--", "sh", "-c", `cd "$1" && sh "$0"`, game, "{tree}")
	}
	if bisect("echo {revision} > {tree}/shadows").exits(2).warns(`write "{tree}"`); len(played()) > 0 {
		t.Errorf("it played %q", played())
	}
	bisect(`echo {revision} > "{tree}/shadows"`).exits(0).prints("FOUND")
}

func TestBisectAmongCandidates(t *testing.T) {
	game, _ := installGame(t)
	t.Chdir(t.TempDir())
	testenv.Check(t, os.WriteFile("builds.txt", []byte("a-5\nb-5\nc-9\nd-9\ne-9\nf-19\ng-19\n"), 0o600))
	// One workspace serves them all, so each must be prepared whenever its turn comes.
	telemd(t, "bisect", "--local", "--candidates", "builds.txt", "--prepare", "echo {revision} | cut -c3- > shadows", "--", "sh", game).
		exits(0).prints("FOUND", "at f-19, frame_ms rose from 24.00 to 34.00 ms", "\nc-9\n")

	var result hunt.Result
	telemd(t, "bisect", "--local", "--json", "--candidates", "builds.txt", "--bad", "e-9", "--prepare", "echo {revision} | cut -c3- > {tree}/shadows", "--",
		"sh", "-c", `[ {revision} = c-9 ] && exit 125; cd {tree} && sh "$0"`, game).exits(3).decode(&result)
	if result.Culprit != "" || !strings.Contains(result.Headline, "skipped revisions hide the answer: it is one of 2, after b-5 and up to d-9") {
		t.Errorf("result = %+v", result)
	}
}

func TestBisectAnswersAFinding(t *testing.T) {
	d := daemontest.Start(t)
	t.Setenv("TELEMD_SERVER", d.URL())
	game, _ := installGame(t)
	_, hashes := commitShadows(t, "5 5 5 5 9")
	for night, hash := range hashes {
		for repeat := range 2 {
			opts := sim.Options{Device: "deck", Seconds: 4, Seed: uint64(2*night + repeat + 1), Run: telemetry.Run{
				Game: "keep", Kind: telemetry.KindNightly, Build: fmt.Sprint("n", night), Commit: hash[:7], BuildTime: time.Date(2026, 3, night+1, 1, 0, 0, 0, time.UTC),
			}}
			if night == len(hashes)-1 {
				opts.Faults = []string{"dearer-shadows"}
			}
			testenv.Check(t, sim.Run(t.Context(), opts, d.Client.Sink(t.Context())))
		}
	}
	var verdict api.Verdict
	telemd(t, "gate", "--game", "keep", "--build", "n4", "--expect-runs", "2", "--json").exits(1).decode(&verdict)
	finding := verdict.Regressions[0].Finding
	telemd(t, "bisect", "--finding", finding, "--prepare", buildShadows, "--", "sh", game).exits(0).prints(hashes[4] + " Change 4")
	attached, err := d.Client.Experiments(t.Context(), model.ExperimentFilter{Finding: []string{finding}})
	if len(attached) != 1 || attached[0].Culprit != hashes[4] || attached[0].Game != "keep" || attached[0].Metric != verdict.Regressions[0].Metric {
		t.Errorf("the finding has %+v (%v)", attached, err)
	}
	telemd(t, "bisect", "--finding", "f-absent", "--", "true").exits(2).warns("--rule regression")
}
