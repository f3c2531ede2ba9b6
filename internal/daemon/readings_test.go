package daemon_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/lib/hw"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// hotDeck plays 20 s in batches of a second. From 10 s on its frames take 50 ms, and not 25.
func hotDeck(id, machine string, started time.Time) (batches []*telemetry.Batch) {
	var frame uint64
	for second := range 20 {
		ms := float32(25 * (1 + second/10))
		times := slices.Repeat([]float32{ms}, int(1000/ms))
		batches = append(batches, &telemetry.Batch{
			Run:        telemetry.Run{ID: id, Game: "keep", Device: "deck", Machine: machine, Started: started},
			FirstFrame: frame, StartMS: float64(1000 * second), FrameMS: times, Stats: []telemetry.Stat{{Name: "gpu_ms", Values: times}}, Last: second == 19,
		})
		frame += uint64(len(times))
	}
	return batches
}

// hotReadings are those of hotDeck's seconds from up to to.
func hotReadings(started time.Time, from, to int) (readings []api.Reading) {
	for second := from; second < to; second++ {
		hot := float64(min(second/10, 1))
		readings = append(readings, api.Reading{Time: started.Add(time.Duration(second) * time.Second), Values: map[string]float64{
			hw.GPUClock: 1600 - 800*hot, hw.HeatLimit: hot, hw.BatteryDraw: 20, hw.BatteryFull: 40,
		}})
	}
	return readings
}

func TestReadingsJoinAnotherSendersFrames(t *testing.T) {
	d, ctx := daemontest.Start(t), t.Context()
	// The machine's clock is an hour behind the daemon's.
	now := time.Now().Add(-time.Hour).Truncate(time.Second)
	started := now.Add(-30 * time.Second)
	send := func(target api.ReadingsTarget, from, to int) api.ReadingsJoined {
		t.Helper()
		answer := must(client.Post[api.ReadingsJoined](ctx, d.Client, "/readings", api.Readings{
			ReadingsTarget: target, Sent: now, Since: started, Readings: hotReadings(started, from, to),
		}))
		if err := d.Client.Flush(ctx); err != nil {
			t.Fatal(err)
		}
		return answer
	}
	on := func(machine string) api.ReadingsTarget { return api.ReadingsTarget{Machine: machine} }
	outcome := func(id string) string {
		t.Helper()
		run := d.WaitFinal(id)[0]
		var titles []string
		for _, f := range d.Findings(model.FindingFilter{Run: []string{id}}) {
			titles = append(titles, fmt.Sprint(f.Title, f.FirstFrame, f.LastFrame, f.CausedBy != ""))
		}
		slices.Sort(titles)
		return fmt.Sprint(run.State, run.Frames, run.Warnings, run.Source, run.Sampled, titles, must(d.Client.Run(ctx, id)).Summary.DeckVerdict().Power,
			d.SQL("SELECT name, count, mean FROM summaries WHERE run_id = '"+id+"' ORDER BY name"),
			d.SQL("SELECT name, count(), min(value), minIf(frame, value = 800) FROM stats WHERE run_id = '"+id+"' AND name = 'hw/gpu_clock_mhz' GROUP BY name"))
	}

	// In step, with one repeat.
	batches := hotDeck("in-step", "a", started)
	d.Send(batches[:10]...)
	if got := send(on("a"), 0, 12); len(got.Runs) != 1 || !got.Runs[0].Started.Equal(started) {
		t.Fatalf("joined %+v", got)
	}
	d.Send(batches[10:19]...)
	if live := d.Findings(model.FindingFilter{Rule: []string{"throttled"}}); len(live) != 1 {
		t.Errorf("the live findings are %+v", live)
	}
	send(on("a"), 8, 25)
	d.Send(batches[19])
	want := outcome("in-step")
	for _, part := range []string{"ended600 []", "throttled by heat for 10 s", "true", "20.0 W, 2.0 h", "[hw/gpu_clock_mhz 600 800 400]"} {
		if !strings.Contains(want, part) {
			t.Errorf("%q is not in %s", part, want)
		}
	}
	timeline := must(client.Get[api.Timeline](ctx, d.Client, "/runs/in-step/timeline", api.TimelineRequest{Stat: []string{hw.GPUClock}, FromFrame: 399, ToFrame: 400}))
	if got := fmt.Sprint(timeline.Series[1].Unit, timeline.Series[1].Max); got != "MHz[1600 800]" {
		t.Errorf("the timeline has %s", got)
	}

	// After the run's end, backwards, and across a restart.
	d.Send(hotDeck("late", "b", started)...)
	d.WaitFinal("late")
	send(on("b"), 10, 20)
	d.Restart()
	send(on("b"), 0, 10)
	if got := outcome("late"); got != want {
		t.Errorf("late readings gave\n%s\nwant\n%s", got, want)
	}

	// A sender need not say how far back its readings go.
	if got := must(client.Post[api.ReadingsJoined](ctx, d.Client, "/readings", api.Readings{
		ReadingsTarget: on("b"), Sent: now, Readings: hotReadings(started, 0, 1),
	})); len(got.Runs) != 1 {
		t.Errorf("without since: %+v", got)
	}

	// Repeats of either kind leave a final run alone.
	updated := d.WaitFinal("late")[0].Updated
	send(on("b"), 0, 30)
	d.Send(hotDeck("late", "b", started)[3])
	if run := d.WaitFinal("late")[0]; !run.Updated.Equal(updated) {
		t.Errorf("a repeat changed the run: %+v", run)
	}

	// Another program's sensor is news, though the sampler covered those seconds. A null is no reading.
	must(client.Post[api.ReadingsJoined](ctx, d.Client, "/readings", map[string]any{
		"machine": "b", "sent": now, "readings": []any{map[string]any{"time": started, "values": map[string]any{"hw/wall_power_w": 31.5, "hw/room_c": nil}}},
	}))
	must(0, d.Client.Flush(ctx))
	wantSQL(t, d, "SELECT name, value FROM reading_rows WHERE name IN ('hw/wall_power_w', 'hw/room_c')", "[[hw/wall_power_w 31.5]]")

	// A run that names no machine gets them only when asked for, and alone.
	unnamed := api.ReadingsTarget{Machine: "c", Unnamed: true}
	d.Send(hotDeck("first", "", started)[0])
	if got := fmt.Sprint(len(send(on("c"), 0, 1).Runs), len(send(unnamed, 0, 1).Runs)); got != "0 1" {
		t.Errorf("runs joined without and with unnamed: %s", got)
	}
	if got := send(on("c"), 0, 1).Notes; len(got) != 1 || !strings.Contains(got[0], "names no machine") {
		t.Errorf("a sampler that adds to no run is told %q", got)
	}
	d.Send(hotDeck("second", "", started)[0], hotDeck("first", "", started)[1])
	if got := send(unnamed, 0, 1); len(got.Runs) > 0 || len(got.Notes) != 1 {
		t.Errorf("with two unnamed runs: %+v", got)
	}
	d.Send(hotDeck("ahead", "d", now.Add(time.Minute))[0])
	if got := send(api.ReadingsTarget{Run: "ahead"}, 0, 1); len(got.Runs) > 0 || len(got.Notes) != 1 {
		t.Errorf("a run that is not playing now: %+v", got)
	}
	if got := send(api.ReadingsTarget{Run: "none"}, 0, 1); len(got.Runs) > 0 {
		t.Errorf("a run that does not exist: %+v", got)
	}

	_, err := client.Post[api.ReadingsJoined](ctx, d.Client, "/readings", api.Readings{
		ReadingsTarget: on("a"), Sent: now, Readings: []api.Reading{{Time: now, Values: map[string]float64{"gpu_ms": 1}}},
	})
	if !client.IsStatus(err, http.StatusBadRequest) {
		t.Errorf("a reading that is no sensor's: %v", err)
	}
	must(client.Call[api.Deleted](ctx, d.Client, client.Request{Method: http.MethodDelete, Path: "/runs/late"}))
	wantSQL(t, d, "SELECT DISTINCT run_id FROM reading_rows ORDER BY 1", "[[first] [in-step]]")
	must(d.Control.Expire(ctx, time.Now().Add(time.Hour)))
	wantSQL(t, d, "SELECT DISTINCT run_id FROM reading_rows", "[[first]]")
}
