package sim_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

func TestASeedDecidesEverythingButTheID(t *testing.T) {
	for _, scenario := range sim.Scenarios() {
		opts := sim.Options{Scenario: scenario.Name, Device: "deck", Seconds: 16, Seed: 7}
		first := play(t, opts)
		opts.Run.Build = "another"
		again := play(t, opts)
		opts.Seed++
		other := play(t, opts)

		sameStats := func(a, b *recording) bool {
			return slices.EqualFunc(a.Stats, b.Stats, func(a, b telemetry.Stat) bool { return a.Name == b.Name && slices.Equal(a.Values, b.Values) })
		}
		if !slices.Equal(first.FrameMS, again.FrameMS) || !sameStats(first, again) || !cmp.Equal(first.Events, again.Events) {
			t.Errorf("%s: one seed gave two different runs", scenario.Name)
		}
		if slices.Equal(first.FrameMS, other.FrameMS) || sameStats(first, other) || cmp.Equal(first.Events, other.Events) {
			t.Errorf("%s: two seeds gave the same frames, stats or events", scenario.Name)
		}
		if first.Run.ID == again.Run.ID {
			t.Errorf("%s: both runs are %s", scenario.Name, first.Run.ID)
		}
	}
}

func TestHealthyRunsHoldTheirTargetAndRaiseNothing(t *testing.T) {
	for _, scenario := range sim.Scenarios() {
		for i, device := range sim.Devices() {
			r := play(t, sim.Options{Scenario: scenario.Name, Device: device.Name, Seconds: 50, Seed: uint64(i)})
			for _, zone := range scenario.Zones {
				if frames := r.figures(zone, "frame_ms"); frames.Count == 0 || frames.P95 > 1000/device.TargetFPS || frames.Max >= 60 {
					t.Errorf("%s on %s, in the %s: %+v", scenario.Name, device.Name, zone, frames)
				}
			}
			for _, finding := range r.findings() {
				t.Errorf("%s on %s: %s: %s", scenario.Name, device.Name, finding.Rule, finding.Title)
			}
		}
	}
}

func TestAFrameIsTheWorkOfItsBusiestThread(t *testing.T) {
	for _, scenario := range sim.Scenarios() {
		r := play(t, sim.Options{Scenario: scenario.Name, Seconds: 3, Set: set("noise.stall_rate=0")})
		for i, frameMS := range r.FrameMS {
			children := map[string]float32{}
			for _, stat := range r.Stats {
				children[stat.Info().Parent] += stat.Values[i]
			}
			var busiest float32
			for _, thread := range []string{"game_ms", "render_ms", "gpu_ms"} {
				ms := r.Values(thread)[i]
				busiest = max(busiest, ms)
				if math.Abs(float64(ms-children[thread])) > 1e-3 {
					t.Fatalf("%s, frame %d: %s is %v, and its parts make %v", scenario.Name, i, thread, ms, children[thread])
				}
			}
			if frameMS != busiest {
				t.Fatalf("%s, frame %d: %v ms, and the busiest thread took %v", scenario.Name, i, frameMS, busiest)
			}
		}
	}
}

func TestRunFieldsAreKeptAndCompleted(t *testing.T) {
	r := play(t, sim.Options{Device: "DECK", Seconds: 2, Seed: 3, Set: set("enemy.wake_distance=5000"),
		Run: telemetry.Run{Game: "keep", Scenario: "forest-tour", Labels: map[string]string{"team": "ai"}}})
	run := r.Run
	got := []string{run.Game, run.Scenario, run.Device, run.Source, run.Labels["team"], run.Labels["seed"], run.Settings["enemy.wake_distance"]}
	if diff := cmp.Diff([]string{"keep", "forest-tour", "deck", "sim", "ai", "3", "5000"}, got); diff != "" || run.TargetFPS != 30 || !r.ended() {
		t.Errorf("%+v\n%s", run, diff)
	}
	within(t, "seconds", r.seconds(), 2, 2.1)
	if age := time.Since(run.Started); age < 2*time.Second {
		t.Errorf("the run started %v ago, so it ends in the future", age)
	}
}

func TestEverySettingIsDescribedRecordedAndAcceptsItsDefault(t *testing.T) {
	for _, scenario := range sim.Scenarios() {
		settings, err := sim.Settings(scenario.Name, "switch")
		if err != nil {
			t.Fatal(err)
		}
		opts := sim.Options{Scenario: scenario.Name, Device: "switch", Seconds: 1, Set: map[string]string{}}
		plain := play(t, opts)
		for _, s := range settings {
			if _, twice := opts.Set[s.Name]; twice || s.About == "" || plain.Run.Settings[s.Name] == "" {
				t.Errorf("%s: %+v is repeated, undescribed or not recorded", scenario.Name, s)
			}
			opts.Set[s.Name] = s.Default
		}
		if !slices.Equal(plain.FrameMS, play(t, opts).FrameMS) {
			t.Errorf("%s: spelling the defaults out changed the frames", scenario.Name)
		}
	}
}

func TestBadOptionsNameTheWayOut(t *testing.T) {
	f := func(opts sim.Options, want string) {
		t.Helper()
		if err := opts.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	f(sim.Options{Scenario: "dungon"}, "did you mean dungeon?")
	f(sim.Options{Device: "steamdeck"}, "pc, gtx1070, deck, switch")
	f(sim.Options{Faults: []string{"pool-leek"}}, "did you mean pool-leak?")
	f(sim.Options{Faults: []string{"pool-leak"}, Scenario: "guards"}, "belongs to the scenario openwater")
	f(sim.Options{Faults: []string{"pool-leak", "no-stagger"}}, "belongs to the scenario guards")
	f(sim.Options{Set: set("enemy.sleep_distnce=1")}, "did you mean enemy.sleep_distance?")
	f(sim.Options{Set: set("pool.size=1")}, "belongs to the scenario openwater")
	f(sim.Options{Set: set("enemy.sleep_distance=-1")}, "use 0 to 1000000")
	f(sim.Options{Set: set("scale.zone=reef")}, "one of all, crypt")
	f(sim.Options{Seconds: -1}, "ask for 1 to")
	f(sim.Options{Seconds: math.NaN()}, "ask for 1 to")
	f(sim.Options{Warmup: -1}, "warm-up")
	f(sim.Options{Clients: 65}, "1 to 64")
	f(sim.Options{Tour: true, Zones: []string{"forrest"}}, "did you mean forest?")
	f(sim.Options{Zones: []string{"forest"}}, "for a tour")
	f(sim.Options{Run: telemetry.Run{Game: "my game"}}, "run.game")
}

func TestATourSettlesInEachZoneBeforeItCaptures(t *testing.T) {
	r := play(t, sim.Options{Device: "deck", Tour: true, Zones: []string{"forest", "crypt"}, Warmup: 3, Seconds: 2})
	var got []string
	for _, span := range r.Spans {
		got = append(got, span.Zone+" "+span.Phase)
	}
	if diff := cmp.Diff([]string{"forest loading", "forest warmup", "forest play", "crypt warmup", "crypt play"}, got); diff != "" {
		t.Error(diff)
	}
	captured := r.figures("crypt", "frame_ms")
	within(t, "seconds captured in the crypt", captured.Mean*float64(captured.Count)/1000, 1.9, 2.1)
}

func TestAMatchTiersOnItsServerAlone(t *testing.T) {
	all := playAll(t, sim.Options{Clients: 3, Seconds: 4, Run: telemetry.Run{ID: "m"}})
	if len(all) != 4 {
		t.Fatalf("%d runs, want a server and 3 clients", len(all))
	}
	for _, r := range all {
		server := r.Run.ID == "m"
		if r.Run.Match != "m" || (r.Run.Role == telemetry.RoleServer) != server || r.Run.Settings["players"] != "3" || !r.ended() ||
			(r.Values("tier/enemy/full") != nil) != server || (r.Values("gpu_ms") == nil) != server || r.mean("cpu/replication") == 0 {
			t.Errorf("run %s, a %s of the match %q, has the wrong stats or fields", r.Run.ID, r.Run.Role, r.Run.Match)
		}
		within(t, r.Run.ID+" seconds", r.seconds(), 4, 4.1)
	}
}

func TestRealtimeKeepsPaceAndEndsWhenCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		var all recordings
		if err := sim.Run(ctx, sim.Options{Realtime: true}, &all); !errors.Is(err, context.DeadlineExceeded) || !all[0].ended() {
			t.Fatalf("got %v; want the deadline, and a run with its last batch", err)
		}
		within(t, "seconds played", all[0].seconds(), 5, 5.2)
	})
}

type brokenSink struct{}

func (brokenSink) Send(*telemetry.Batch) error { return errors.ErrUnsupported }

func TestASinkErrorStopsTheGame(t *testing.T) {
	if err := sim.Run(t.Context(), sim.Options{Seconds: 600_000}, brokenSink{}); !errors.Is(err, errors.ErrUnsupported) {
		t.Fatalf("got %v, want the sink's error", err)
	}
}

func TestADumpAgreesWithTheRun(t *testing.T) {
	for i, system := range []string{"enemy", "creature", "perception", "crowd"} {
		opts := sim.Options{Scenario: sim.Scenarios()[i].Name, Device: "deck", Seconds: 15}
		agents, err := sim.Dump(t.Context(), opts, 14.2)
		if err != nil || len(agents) == 0 {
			t.Fatalf("%s: %d agents, %v", opts.Scenario, len(agents), err)
		}
		counts := map[string]float32{}
		for _, agent := range agents {
			counts[agent.Tier]++
			if agent.Reason == "" {
				t.Fatalf("%+v has no reason", agent)
			}
		}
		r := play(t, opts)
		after, _ := slices.BinarySearch(r.TimeMS, 14_200)
		for tier, count := range counts {
			if reported := r.Values("tier/" + system + "/" + tier)[after-1]; reported != count {
				t.Errorf("%s: the dump has %v in tier %s, and the run %v", opts.Scenario, count, tier, reported)
			}
		}
	}
	if _, err := sim.Dump(t.Context(), sim.Options{Seconds: 5}, 6); err == nil {
		t.Error("a dump after the end of the run was accepted")
	}
}
