package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/madeup"
	"github.com/telemd/telemd/telemetry"
)

func TestACulpritThatComesWithABuild(t *testing.T) {
	d := daemontest.Start(t)
	t.Setenv("TELEMD_SERVER", d.URL())
	telemd(t, "culprits").exits(0).prints("No culprits")
	const old, added = "CollectGarbage", "Nav::RebuildTile"
	for night, names := range [][]string{{old}, {old}, {old}, {old, added, added}} {
		built := time.Date(2026, 3, night+1, 1, 0, 0, 0, time.UTC)
		for i := range 3 {
			run := telemetry.Run{ID: fmt.Sprint("n", night, "-", i), Game: "keep", Kind: telemetry.KindNightly, Build: fmt.Sprint("n", night), BuildTime: built}
			d.Send(madeup.Stalls(run, 60, names...)...)
			d.WaitFinal(run.ID)
		}
	}

	for _, command := range []string{"gate --game keep --build n3", "compare n2 n3"} {
		var verdict api.Verdict
		telemd(t, strings.Fields(command+" --json")...).decode(&verdict)
		if len(verdict.NewCulprits) != 1 || verdict.NewCulprits[0].Name != added {
			t.Errorf("%s: the new culprits are %+v", command, verdict.NewCulprits)
		}
		telemd(t, strings.Fields(command)...).prints("New culprits", added+" caused 6 hitches in 3 of 3 runs")
	}
	if before := telemd(t, "gate", "--game", "keep", "--build", "n2").exits(0); strings.Contains(before.stdout, "culprit") {
		t.Errorf("the build before says:\n%s", before.stdout)
	}

	telemd(t, "culprits").exits(0).prints(old+": 12 hitches in 12 runs, since n0", "Garbage collection. Allocate less", added+": 6 hitches in 3 runs, since n3")
	var culprits []api.Culprit
	telemd(t, "culprits", old, "--build", "n3", "--json").exits(0).decode(&culprits)
	if len(culprits) != 1 || culprits[0].Summary != old+": 3 hitches in 3 runs, since n0" {
		t.Errorf("one culprit in one build: %+v", culprits)
	}
	telemd(t, "culprits", "Nav").exits(0).prints(`No culprit named "Nav"`)
	telemd(t, "culprits", "--run", "nosuch").exits(2).warns("nosuch")
}
