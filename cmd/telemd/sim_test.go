package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/sim"
)

func TestSimPlaysIntoADaemon(t *testing.T) {
	d := daemontest.Start(t)
	play := func(flags string) (runs []model.Run) {
		t.Helper()
		telemd(t, append([]string{"sim", "--json", "--server", d.URL()}, strings.Fields(flags)...)...).exits(0).decode(&runs)
		return runs
	}

	const faulty = "--fault sleep-cap-removed --seconds 16 --game keep --kind nightly --build-time 2026-03-02 --config tight --build "
	first, second := play(faulty + "b1")[0], play(faulty + "b2")[0]
	if first.State != model.RunEnded || first.Device != "deck" || first.Game != "keep" || first.Config != "tight" || first.BuildTime.Year() != 2026 {
		t.Errorf("the run is %+v", first)
	}
	if first.ID == second.ID || first.FrameMS != second.FrameMS {
		t.Errorf("one seed in two builds gave %s with %+v and %s with %+v", first.ID, first.FrameMS, second.ID, second.FrameMS)
	}
	if found := d.Findings(model.FindingFilter{Run: []string{first.ID}}); len(found) != 1 || found[0].Rule != "hibernate-spike" {
		t.Errorf("the findings are %+v", found)
	}

	var cast []string
	for _, run := range play("--games 2 --clients 1 --realtime --seconds 1 --id p") {
		cast = append(cast, strings.Join([]string{run.ID, run.Match, run.Role, run.Scenario, run.Machine}, " "))
	}
	if diff := cmp.Diff([]string{
		"p-1 p-1 server dungeon tester-1", "p-1-c1 p-1 client dungeon tester-1-c1",
		"p-2 p-2 server openwater tester-2", "p-2-c1 p-2 client openwater tester-2-c1",
	}, cast); diff != "" {
		t.Error(diff)
	}
}

func TestSimListsAndDumpsWithNoDaemon(t *testing.T) {
	telemd(t, "sim", "--list", "--device", "switch").exits(0).
		prints("openwater", "gtx1070", "unfair-scheduler", "significance.interval_step_s", " 0.15 ", "Settings of every scenario", "noise.run")
	var catalog simCatalog
	telemd(t, "sim", "--list", "--json", "--scenario", "guards").exits(0).decode(&catalog)
	if len(catalog.Settings) != 1 || len(catalog.Settings["guards"]) == 0 || len(catalog.Faults) != len(sim.Faults()) {
		t.Errorf("the catalog is %+v", catalog)
	}
	telemd(t, "sim", "--dump-at", "14.2").exits(0).prints("REASON", "hibernated", "sleep-cap", "combat")
}

func TestSimRefusesBadFlags(t *testing.T) {
	nobody := "http://" + testenv.FreeAddr(t)
	f := func(flags, want string) {
		t.Helper()
		telemd(t, append(strings.Fields(flags), "--server", nobody)...).exits(2).warns(want)
	}
	f("sim --set enemy.sleep_distnace=1", "did you mean enemy.sleep_distance?")
	f("sim --games 0", "--games is 0")
	f("sim --seconds 0", "--seconds is 0")
	f("sim --list --scenario gards", "did you mean guards?")
	f("sim --dump-at 30 --seconds 10", "earlier moment")
	f("sim --seconds 2", "cannot reach telemd")
	f("bench --vary players", "KEY=A,B,C")
	f("bench --warmup 0 --capture 2", "cannot reach telemd")
	f("demo --playtest 1ms", "at least 1s")
}

func TestBenchAndReportAgree(t *testing.T) {
	d := daemontest.Start(t)
	telemd(t, "report", "--server", d.URL()).exits(2).warns("no finished run")

	bench := strings.Fields("bench --format csv --device deck --zone forest --zone crypt --warmup 1 --capture 2 --build b --vary water.resolution=384,16")
	local := telemd(t, append(bench, "--local")...).exits(0).prints("gpu/WaterSim", "water.resolution=16,forest,1,")
	stored := telemd(t, append(bench, "--server", d.URL())...).exits(0)
	out := filepath.Join(t.TempDir(), "report")
	reported := telemd(t, "report", "--server", d.URL(), "--format", "csv", "--out", out).exits(0)
	saved, err := os.ReadFile(filepath.Join(out, "summary.csv"))
	if diff := cmp.Diff([]string{stored.stdout, reported.stdout, string(saved)}, slices.Repeat([]string{local.stdout}, 3)); diff != "" || err != nil {
		t.Errorf("the stored, reported and saved tables differ from the local one (%v):\n%s", err, diff)
	}

	telemd(t, "sim", "--server", d.URL(), "--seconds", "2", "--id", "newer").exits(0)
	var table api.ZoneTable
	telemd(t, "report", "--server", d.URL(), "--json").exits(0).decode(&table)
	if len(table.Runs) != 1 || table.Runs[0].ID != "newer" {
		t.Errorf("with no selection, the report covers %d runs; want the newest build's one", len(table.Runs))
	}
	telemd(t, "report", "--server", d.URL(), "--build", "b").exits(0).prints("forest", "crypt", "WaterSim", "(simulated)")
	telemd(t, "report", "--server", d.URL(), "newer", "typo").exits(0).warns(`"typo" is not stored`)
}

func TestDemoTellsItsStoryOnce(t *testing.T) {
	d := daemontest.Start(t)
	telemd(t, "demo", "--server", d.URL(), "--small", "--playtest", "0").exits(0).prints(d.URL()).warns("72 runs added")

	var groups []api.FleetGroup
	telemd(t, "fleet", "--server", d.URL(), "--game", "demo", "--json").exits(0).warns("GPU Intel(R) Iris(R) Xe Graphics: 8 of 8 slow").decode(&groups)
	if groups[0].Group != "Intel(R) Iris(R) Xe Graphics" || groups[0].SlowRuns != 8 {
		t.Errorf("the demo's slowest GPU is %+v", groups[0])
	}

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	ended := make(chan int, 1)
	go func() {
		ended <- run(&env{ctx: ctx, stdout: io.Discard, stderr: io.Discard}, []string{"demo", "--server", d.URL()})
	}()
	count := func(filter model.RunFilter) int {
		runs, err := d.Query.Store.Runs(t.Context(), filter)
		if err != nil {
			t.Fatal(err)
		}
		return len(runs)
	}
	playtest := model.RunFilter{Kind: []string{"playtest"}, From: time.Now(), Source: []string{"sim"}, State: []string{model.RunLive}}
	testenv.Eventually(t, "a live playtest with a finding on the Deck", func() bool {
		return count(playtest) == 8 && slices.ContainsFunc(d.Findings(model.FindingFilter{Rule: []string{"profile-mismatch"}}),
			func(f model.Finding) bool { return strings.HasPrefix(f.Run, "demo-dungeon-deck") })
	})
	interrupt()
	if code := <-ended; code != 0 {
		t.Errorf("an interrupted demo exits with %d", code)
	}
	playtest.State = []string{model.RunEnded}
	testenv.Eventually(t, "the playtest to end", func() bool { return count(playtest) == 8 })
	if nightlies := count(model.RunFilter{Kind: []string{"nightly"}}); nightlies != 72 {
		t.Errorf("%d nightlies after a second demo, want the same 72", nightlies)
	}
}
