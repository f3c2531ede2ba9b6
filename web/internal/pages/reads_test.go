package pages_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestReads(t *testing.T) {
	d := daemontest.Start(t)
	before, after := newWalk("before"), newWalk("after")
	before.spike = true
	after.run.Build, after.run.Started, after.addedMS = "b2", before.run.Started.Add(time.Minute), 20
	batches := before.batches()
	// A batch that overlaps the one with the spike must repeat none of its frames or events.
	overlap := *batches[spikeFrame/batchFrames]
	overlap.FirstFrame, overlap.FrameMS, overlap.Stats = overlap.FirstFrame+10, overlap.FrameMS[10:], nil
	d.Send(slices.Concat(batches, []*telemetry.Batch{&overlap}, after.batches())...)
	d.WaitFinal("before", "after")

	t.Run("a whole run in ten points keeps its spike", func(t *testing.T) {
		got := get[api.Timeline](t, d, "/runs/before/timeline", api.TimelineRequest{Points: 10, Stat: []string{"CPU/*"}})
		at := slices.Index(got.Frame, spikeFrame)
		if got.Exact || len(got.Frame) != 10 || at < 0 || len(got.Series) != 3 {
			t.Fatalf("timeline = %+v", got)
		}
		frames, spawn := got.Series[0], got.Series[2]
		same(t, "figures", []float32{frames.Max[at], frames.Min[at], spawn.Max[at], spawn.Slowest[at]}, []float32{120, 20, 110, 110})
		same(t, "spawn", spawn.StatInfo, telemetry.Describe("cpu/spawn"))
		same(t, "zones", []string{got.Spans[0].Zone, got.Spans[1].Zone}, []string{"gate", "yard"})
	})
	t.Run("a few frames across two batches come exactly", func(t *testing.T) {
		got := get[api.Timeline](t, d, "/runs/before/timeline", api.TimelineRequest{FromFrame: 48, ToFrame: 51, Stat: []string{"pos/x"}, Figure: []string{"max"}})
		same(t, "times", got.TimeMS, []float64{960, 980, 1000, 1020})
		same(t, "pos/x", got.Series[1], api.StatSeries{StatInfo: telemetry.Describe("pos/x"), Max: api.Samples{48, 49, 50, 51}})
		same(t, "exact", got.Exact, true)
	})
	t.Run("timelines are cut by the wall clock", func(t *testing.T) {
		from := after.run.Started.Add(time.Second)
		got := get[[]api.RunTimeline](t, d, "/timelines", api.TimelinesRequest{RunFilter: model.RunFilter{From: from, To: from.Add(50 * time.Millisecond)}})
		if len(got) != 1 || got[0].Run.ID != "after" {
			t.Fatalf("timelines = %+v", got)
		}
		same(t, "frames", got[0].Timeline.Frame, []uint64{50, 51, 52})
	})
	t.Run("a hitch is explained against its neighbours", func(t *testing.T) {
		got := get[api.Frame](t, d, fmt.Sprint("/runs/before/frames/", spikeFrame), nil)
		same(t, "figures", []any{got.FrameMS, got.NormalMS, got.Bound, got.Zone}, []any{120.0, 20.0, "game_ms", "yard"})
		same(t, "causes", got.Causes, []analysis.Cause{{Name: "cpu/spawn", MS: 110, Kind: "cost"}})
		if len(got.Events) != 2 || got.Events[0].Kind != "spawn" || got.Events[1].Attrs["by"] != "yard" {
			t.Errorf("events = %+v", got.Events)
		}
		same(t, "frame 0's events", get[api.Frame](t, d, "/runs/before/frames/0", nil).Events, []telemetry.Event{})
	})
	t.Run("a frame deep in an overrun is explained against play within budget", func(t *testing.T) {
		got := get[api.Frame](t, d, "/runs/after/frames/1800", nil)
		same(t, "normal zone", got.NormalZone, "gate")
		same(t, "causes", got.Causes, []analysis.Cause{{Name: "gpu/Water", MS: 20, Kind: "cost"}})
	})
	t.Run("events and agents", func(t *testing.T) {
		events := get[[]api.Event](t, d, "/runs/before/events", model.EventFilter{Kind: []string{"marker"}})
		if len(events) != 2 || events[0].TimeMS != 20*spikeFrame {
			t.Errorf("markers = %+v", events)
		}
		const entity = "9223372036854775809"
		same(t, "agents", get[[]model.Agent](t, d, "/runs/before/agents", nil), []model.Agent{{Entity: entity, System: "enemy", Changes: 1}})
		same(t, "stays", get[[]api.TierStay](t, d, "/runs/before/agents/"+entity, nil), []api.TierStay{
			{System: "enemy", Tier: "full", EndMS: 10_200},
			{System: "enemy", Tier: "low", Reason: "yard", FirstFrame: 510, StartMS: 10_200, EndMS: 40_100},
		})
	})
	t.Run("heat maps", func(t *testing.T) {
		f := func(request api.HeatMapRequest, build string, want ...float64) api.HeatMap {
			t.Helper()
			request.Build, request.Cells = []string{build}, 4
			got := get[api.HeatMap](t, d, "/heatmap", request)
			var values []float64
			for _, cell := range got.Cells {
				values = append(values, cell.Value)
			}
			same(t, fmt.Sprintf("%+v", request), values, want)
			return got
		}
		worst := f(api.HeatMapRequest{Reduce: "max"}, "b1", 20, 20, 120, 20).Cells[2]
		same(t, "the spike's cell", worst, api.HeatCell{X: 1000, Value: 120, Frames: 500, Runs: 1, Run: "before", Frame: spikeFrame, Zone: "yard"})
		f(api.HeatMapRequest{Stat: "hitches"}, "b1", 0, 0, 60_000.0/10_100, 0)
		f(api.HeatMapRequest{Stat: "gpu/water", Baseline: "b1"}, "b2", 0, 0, 20, 20)
		f(api.HeatMapRequest{Stat: "absent"}, "b1")
	})
	t.Run("values", func(t *testing.T) {
		f := func(field string, filter model.RunFilter, want ...string) {
			t.Helper()
			same(t, field, get[[]string](t, d, "/values", api.ValuesRequest{Field: field, RunFilter: filter}), append([]string{}, want...))
		}
		f("build", model.RunFilter{}, "b2", "b1")
		f("run", model.RunFilter{Build: []string{"b1"}}, "before")
		f("zone", model.RunFilter{}, "gate", "yard")
		f("stat", model.RunFilter{Limit: 3}, "cpu/enemy", "cpu/spawn", "frame_ms")
		f("rule", model.RunFilter{Build: []string{"b2"}}, "frame-overrun")
		f("config", model.RunFilter{})
	})
	t.Run("bad requests name the way out", func(t *testing.T) {
		f := func(path string, status int, text string) {
			t.Helper()
			wantAnswer(t, d, "/api/v1"+path, status, text)
		}
		f("/runs/none/timeline", 404, "telemd runs")
		f("/runs/none/agents", 404, "telemd runs")
		f("/runs/before/timeline?from_ms=9&to_ms=3", 400, "swap")
		f("/runs/before/timeline?figure=median", 400, "use mean")
		f("/runs/before/frames/99999", 404, "the nearest is 1999")
		f("/runs/before/frames/last", 400, "its number")
		f("/runs/before/agents/boss", 400, "entity number")
		f("/heatmap?reduce=sum", 400, "use mean")
		f("/heatmap?baseline=b1", 400, "set build")
		f("/values?field=game%3BDROP", 400, "use run, zone")
	})
}

func TestLiveStream(t *testing.T) {
	d := daemontest.Start(t)
	calm, troubled := newWalk("calm"), newWalk("troubled")
	troubled.addedMS, troubled.run.Machine = 20, "Deck-07"
	pending := troubled.batches()
	d.Send(slices.Concat(calm.batches()[:5], pending[:30])...)

	var live api.Live
	testenv.Eventually(t, "an open finding", func() bool {
		live = get[api.Live](t, d, "/live", api.LiveRequest{Limit: 1})
		return live.Total == 2 && live.Troubled == 1
	})
	game := live.Games[0]
	same(t, "the first game", []any{len(live.Games), game.Run.ID, game.Zone, game.FPS, game.Findings[0].Rule}, []any{1, "troubled", "yard", 25.0, "frame-overrun"})
	same(t, "tiers", game.Tiers, []api.TierCount{{System: "enemy", Tier: "full", Agents: 3}, {System: "enemy", Tier: "asleep", Agents: 14}})
	if span := game.TimeMS[len(game.TimeMS)-1] - game.TimeMS[0]; span < 29_000 || span > 30_000 {
		t.Errorf("the chart covers %v ms, want half a minute", span)
	}

	response, err := http.Get(d.URL() + "/api/v1/live/stream?q=deck-07")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	await := func(frame uint64) {
		t.Helper()
		defer time.AfterFunc(testenv.Patience, func() { _ = response.Body.Close() }).Stop()
		for lines.Scan() {
			if data, isData := strings.CutPrefix(lines.Text(), "data: "); isData {
				if err := json.Unmarshal([]byte(data), &live); err != nil || live.Total != 1 {
					t.Fatalf("event %.200s: %v", data, err)
				}
				if slices.Max(live.Games[0].Frame) >= frame {
					return
				}
			}
		}
		t.Fatalf("the stream ended before frame %d: %v", frame, lines.Err())
	}
	await(1450)
	d.Send(pending[30:35]...)
	await(1700)

	if err := d.Stop(); err != nil {
		t.Fatal(err)
	}
	for lines.Scan() {
		continue
	}
	if err := lines.Err(); err != nil {
		t.Errorf("the stream was cut, not ended, when the daemon stopped: %v", err)
	}
}
