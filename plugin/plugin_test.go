package main

import (
	"context"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/demo"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

const (
	readToken  = "read-token-for-tests"
	adminToken = "admin-token-for-tests"
	publicURL  = "https://telemd.example"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// fixture is a real daemon that holds the demo's data, and the built plugin set up to read it.
type fixture struct {
	grafana
	url      string
	admin    *client.Client
	schedule demo.Schedule
	// showcase holds runs that between them report every stat and event.
	showcase []telemetry.Run
	// odd is a run that is made by hand, so that tests know every value.
	odd telemetry.Run
}

// TestPlugin shares one fixture among its parts, as filling it takes most of the time.
func TestPlugin(t *testing.T) {
	w := startFixture(t)
	for _, part := range []struct {
		name string
		test func(*testing.T, fixture)
	}{
		{"dashboards", testDashboards}, {"alert rules", testAlertRules}, {"agrees with the CLI", testAgreesWithCLI},
		{"series", testSeries}, {"tables", testTables}, {"nightlies", testNightlies}, {"variables", testVariables},
		{"scopes", testScopes}, {"fleet", testFleet}, {"SQL", testSQL}, {"errors", testErrors}, {"health", testHealth}, {"stream", testStream}, {"browser", testBrowser},
	} {
		t.Run(part.name, func(t *testing.T) { part.test(t, w) })
	}
}

func startFixture(t *testing.T) fixture {
	testenv.NeedEngine(t)
	now := time.Now()
	w := fixture{schedule: demo.Small(now)}
	var natsURL string
	w.url, natsURL = serve(t)
	w.admin = must(client.New(client.Options{URL: w.url, Token: adminToken}))(t)
	w.grafana = startPlugin(t).with(w.settings(readToken))
	testenv.Eventually(t, "the daemon", func() bool { _, err := w.admin.Status(t.Context()); return err == nil })

	games := must(nats.Connect(natsURL, nats.Token(adminToken)))(t)
	defer games.Close()
	must(games.Request("telemd.v1.demo.broken", []byte("not a batch"), testenv.Patience))(t)

	w.keepPlaying(t)
	if err := w.schedule.Load(t.Context(), now, tester{w.admin.Sink(t.Context())}); err != nil {
		t.Fatal(err)
	}
	w.odd = w.sendOddRun(t, now.Add(-2*time.Minute))
	for _, game := range w.schedule.Games(now) {
		if game.Run.Kind != telemetry.KindNightly {
			w.showcase = append(w.showcase, game.Run)
		}
	}
	w.showcase = append(w.showcase, w.odd)
	w.waitForAnalysis(t)
	return w
}

func serve(t *testing.T) (url, natsURL string) {
	web, queue := testenv.FreeAddr(t), testenv.FreeAddr(t)
	daemon := exec.Command(testenv.Binary(t), "serve", "--data", t.TempDir(), "--listen", web, "--nats-listen", queue)
	daemon.Env = append(os.Environ(), "TELEMD_READ_TOKEN="+readToken, "TELEMD_ADMIN_TOKEN="+adminToken)
	daemon.Stderr = t.Output()
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = daemon.Process.Signal(os.Interrupt)
		_ = daemon.Wait()
	})
	return "http://" + web, "nats://" + queue
}

func (w fixture) settings(token string) settings {
	return settings{URL: w.url, JSONData: json.RawMessage(`{"publicUrl": "` + publicURL + `/"}`), SecureJSONData: map[string]string{"token": token}}
}

// tester leaves a note about once a minute, from a run's first batch on.
type tester struct{ *client.Sink }

func (s tester) Send(b *telemetry.Batch) error {
	noted := *b
	if math.Mod(b.StartMS, 60_000) < 2000 && len(b.FrameMS) > 0 && b.Run.Kind != telemetry.KindNightly {
		note := telemetry.Event{Frame: b.EndFrame() - 1, Kind: telemetry.EventMarker, Name: "felt bad", Attrs: map[string]string{"note": "a <b>stutter</b>"}}
		noted.Events = append(slices.Clone(b.Events), note)
	}
	return s.Sink.Send(&noted)
}

// keepPlaying plays a Deck that is over its budget, in real time, until the test ends.
func (w fixture) keepPlaying(t *testing.T) {
	game := sim.Options{
		Scenario: "dungeon", Device: "deck", Seconds: 3600, Realtime: true, Set: map[string]string{"scale.all": "3"},
		Run: telemetry.Run{ID: "playing", Game: demo.Game, Build: w.schedule.Build(w.schedule.Nights - 1), Branch: "main", Started: time.Now()},
	}
	ctx, stop := context.WithCancel(t.Context())
	var playing sync.WaitGroup
	playing.Go(func() {
		if err := sim.Run(ctx, game, tester{w.admin.Sink(ctx)}); err != nil && ctx.Err() == nil {
			t.Errorf("the live game: %v", err)
		}
	})
	t.Cleanup(func() { stop(); playing.Wait() })
}

// The odd run's names would break any page, query or list that treated them as more than text.
const (
	oddBuild = `it's a, "b" & c/$d\`
	oddZone  = `<img src=x onerror=alert(1)>`
	oddSpike = 500
)

// sendOddRun sends 3,000 frames of 10 ms, but for one spike at frame 700. Frames 1000 to 1999 are held back.
func (w fixture) sendOddRun(t *testing.T, started time.Time) telemetry.Run {
	run := telemetry.Run{ID: "odd", Game: "odd", Build: oddBuild, Device: "pc", TargetFPS: 50, Started: started.Truncate(time.Second)}
	first := telemetry.Batch{
		Run: run, Zone: oddZone, FrameMS: slices.Repeat([]float32{10}, 1000),
		Stats: []telemetry.Stat{
			{Name: "Ammo", Unit: "rounds", Values: slices.Repeat([]float32{30}, 1000)},
			{Name: "gpu_ms", Values: slices.Repeat([]float32{5}, 1000)},
		},
		Events: []telemetry.Event{{Frame: 5, Kind: "marker", Name: "<b>boss</b>", Entity: math.MaxUint64, Attrs: map[string]string{"b": "2", "a": "1"}}},
	}
	first.FrameMS[700], first.Stats[0].Values[300] = oddSpike, 0
	second := telemetry.Batch{Run: run, FirstFrame: 2000, StartMS: 20_490, Zone: "yard", Last: true, FrameMS: slices.Repeat([]float32{10}, 1000)}
	for _, batch := range []telemetry.Batch{first, second} {
		if err := w.admin.Sink(t.Context()).Send(&batch); err != nil {
			t.Fatal(err)
		}
	}
	return run
}

func (w fixture) waitForAnalysis(t *testing.T) {
	ctx := t.Context()
	if err := w.admin.Flush(ctx); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the demo's runs to end", func() bool {
		return len(must(w.admin.Runs(ctx, model.RunFilter{Game: []string{demo.Game}, State: []string{model.RunLive}}))(t)) == 1
	})
	testenv.Eventually(t, "the newest build's verdict", func() bool {
		builds := must(client.Get[[]model.Build](ctx, w.admin, "/builds", nil))(t)
		return len(builds) == w.schedule.Nights && builds[0].Verdict == api.VerdictRegressed
	})
	testenv.Eventually(t, "the live game's finding", func() bool {
		return len(must(w.admin.Findings(ctx, model.FindingFilter{Run: []string{"playing"}, Severity: []string{analysis.SeverityCritical}}))(t)) > 0
	})
	testenv.Eventually(t, "the daemon's first account of itself", func() bool {
		return len(must(w.admin.SQL(ctx, "SELECT 1 FROM ingest"))(t).Rows) > 0
	})
}
