package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func TestLookingAtAndTendingRuns(t *testing.T) {
	d := daemontest.Start(t)
	t.Setenv("TELEMD_SERVER", d.URL())
	telemd(t, "runs", "--json").exits(0).prints("[]")
	telemd(t, "findings", "--json").exits(0).prints("[]")

	frames := make([]float32, 400)
	for i := range frames {
		frames[i] = 16
	}
	frames[200] = 90
	d.Send(&telemetry.Batch{Run: telemetry.Run{ID: "r1", Game: "keep"}, Zone: "crypt\x1b[2J", FrameMS: frames, Last: true})
	d.WaitFinal("r1")

	wantKeys := func(args []string, keys string) {
		t.Helper()
		var items []map[string]any
		telemd(t, append(args, "--json")...).exits(0).decode(&items)
		for key := range strings.FieldsSeq(keys) {
			if len(items) != 1 || items[0][key] == nil {
				t.Errorf("%s has no %q: %v", args, key, items)
			}
		}
	}
	wantKeys([]string{"runs"}, "id game build device scenario state frames missing_frames frame_ms")
	wantKeys([]string{"findings", "--run", "r1"}, "id problem rule severity state run build zone title causes")
	wantKeys([]string{"sql", "SELECT count() AS n FROM frames"}, "n")

	for _, args := range [][]string{{"findings"}, {"run", "r1"}, {"sql", "SELECT DISTINCT zone FROM frames"}} {
		if shown := telemd(t, args...).exits(0).prints(`crypt\x1b[2J`); strings.Contains(shown.stdout, "\x1b") {
			t.Errorf("%s sent an escape to the terminal", args)
		}
	}
	telemd(t, "sql", "SELECT max(frame_ms) AS worst FROM frames", "--format", "csv").exits(0).prints("worst\n90\n")
	telemd(t, "sql", "SELEC 1").exits(2).warns("Syntax error")
	telemd(t, "findings", "--run", "r2").exits(2).warns(`there is no run "r2"`)
	telemd(t, "status").exits(0).prints("1, of which 0 live")

	var runs []model.Run
	telemd(t, "run", "relabel", "r1", "--build", "cl-2", "--build-time", "2026-03-02", "--target-fps", "120", "--json").exits(0).decode(&runs)
	if runs[0].State != model.RunEnded || runs[0].BuildTime.Day() != 2 {
		t.Errorf("got %+v", runs)
	}
	telemd(t, "findings", "--build", "cl-2").exits(0).prints("frame-overrun")
	telemd(t, "run", "pin", "r1", "--json").exits(0).prints(`"pinned": true`)
	telemd(t, "run", "exclude", "r1", "--json").exits(0).prints(`"pinned": true`, `"excluded": true`)
	telemd(t, "run", "relabel", "r1").exits(2).warns("say what to change")

	// A rule that is added later finds what was there all along.
	daemontest.WithConfig(t, "rules: {budgets: [{stat: frame_ms, max: 10}]}")(&d.Options)
	d.Restart()
	before := fmt.Sprint(d.Findings(model.FindingFilter{Rule: []string{"hitch"}}))
	telemd(t, "findings", "--rule", "stat-budget").exits(0).prints("No findings")
	telemd(t, "analyze").exits(0).prints("r1")
	telemd(t, "findings", "--rule", "stat-budget").exits(0).prints("frame_ms")
	if after := fmt.Sprint(d.Findings(model.FindingFilter{Rule: []string{"hitch"}})); after != before {
		t.Errorf("a finding that still holds was rewritten:\n%s\n%s", before, after)
	}

	telemd(t, "run", "delete", "r1").exits(0).prints("Deleted")
	telemd(t, "run", "r1").exits(2).warns("there is no run")
}

func TestCommandsThatNeedNoDaemon(t *testing.T) {
	telemd(t).exits(0).prints("serve", "findings")
	telemd(t, "version", "--json").exits(0).prints(`"version"`)
	telemd(t, "runs", "--limt", "3").exits(2).warns("--limit")
	if away := telemd(t, "runs", "--server", testenv.FreeAddr(t)).exits(2).warns("cannot reach telemd", "telemd serve"); strings.Count(away.stderr, "\n") != 1 {
		t.Errorf("want one line, got %q", away.stderr)
	}

	file := filepath.Join(t.TempDir(), "telemd.yaml")
	for text, code := range map[string]int{"retention_days: 30\n": 0, "retention_days: 30\nretension: 1\n": 2} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		telemd(t, "config", "check", file).exits(code)
		if code != 0 {
			telemd(t, "serve", "--config", file).exits(2).warns("line 2", "retension")
		}
	}
}
