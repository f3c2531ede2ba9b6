package bench_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/internal/experiment/bench"
	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

func games(t *testing.T, yaml string) ([]sim.Options, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "matrix.yaml")
	if err := os.WriteFile(path, []byte(yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	m, err := bench.Load(path)
	if err != nil {
		return nil, err
	}
	return m.Games(telemetry.Run{}, time.Now())
}

func TestConfigsAreCrossedWithEveryCombinationInOrder(t *testing.T) {
	all, err := games(t, `
scenario: crowd
set: {resolution_scale: 80}
configs:
  - name: plain
  - name: dry
    set: {water.resolution: 16, Resolution_Scale: 60}
vary:
  players: [2, 1]
  lod.max_counts: ["10,50,300"]
`)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for i, game := range all {
		got = append(got, game.Run.Config+": "+game.Set["resolution_scale"]+" "+game.Set["lod.max_counts"])
		if game.Seed != 1 || game.Warmup != 15 || game.Seconds != 30 || game.Set["scalability_level"] != "medium" ||
			game.Run.Kind != telemetry.KindBench || (i > 0 && !game.Run.Started.After(all[i-1].Run.Started)) {
			t.Errorf("game %d lacks a default, or is out of order: %+v", i, game)
		}
	}
	want := []string{
		"plain players=2 lod.max_counts=10/50/300: 80 10,50,300", "plain players=1 lod.max_counts=10/50/300: 80 10,50,300",
		"dry players=2 lod.max_counts=10/50/300: 60 10,50,300", "dry players=1 lod.max_counts=10/50/300: 60 10,50,300",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestABadMatrixIsRefusedBeforeAnythingIsPlayed(t *testing.T) {
	f := func(yaml, want string) {
		t.Helper()
		if _, err := games(t, yaml); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want an error with %q", yaml, err, want)
		}
	}
	f("", "is empty")
	f("seed: 1\nwarmpu: 3", `line 2: unknown key "warmpu"; the keys here are scenario`)
	f("seed: 1\n---\nseed: 2", "more than one YAML document")
	f("vary: [a]", "line 1: vary maps")
	f("vary:\n  players: 2", `line 2: give the values of "players" as a list`)
	f("vary: {players: []}", "no values")
	f("vary: {players: [1, 1]}", "two configs are called")
	f("vary: {players: [1], Players: [2]}", "varied twice")
	f("vary: {players: [1, 900]}", "1 to 64")
	f("vary: {player: [1]}", "did you mean players?")
	f("vary: {a: &v [1,2,3,4,5,6], b: *v, c: *v, d: *v}", "over 1000 configs")
	f("configs: [{set: {players: 1}}, {set: {players: 2}}]", "give each its own name")
	f("capture: 0", "at least 1 s")
	f("zones: [reef]", "there is no zone")
}

func TestParseAxis(t *testing.T) {
	f := func(text string, want ...string) {
		t.Helper()
		if axis, err := bench.ParseAxis(text); (err != nil) != (want == nil) || !cmp.Equal(axis.Values, want) {
			t.Errorf("%q gave %q, %v; want %q", text, axis.Values, err, want)
		}
	}
	f("k=1,2", "1", "2")
	f("k=1,2;3,4", "1,2", "3,4")
	f("k=")
	f("k")
}

func TestMeasureLeavesTheWarmUpOut(t *testing.T) {
	all, err := games(t, "{device: deck, warmup: 2, capture: 3, zones: [stairs, arena]}")
	if err != nil {
		t.Fatal(err)
	}
	run, err := bench.Measure(t.Context(), all[0])
	stairs, _ := run.Summary.Zone("stairs")
	if err != nil || len(run.Summary.Zones) != 3 || stairs.Seconds < 2.9 || stairs.Seconds > 3.1 || stairs.TargetFPS != 30 || run.Run.DurationS < 10 {
		t.Fatalf("%d zones in %v s, with %v s on the stairs: %v", len(run.Summary.Zones), run.Run.DurationS, stairs.Seconds, err)
	}
}
