package daemon_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/madeup"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

const tile = "Nav::RebuildTile"

func stalling(id string, build, size int, names ...string) []*telemetry.Batch {
	built := time.Date(2026, 3, build, 1, 0, 0, 0, time.UTC)
	run := telemetry.Run{ID: id, Game: "keep", Build: fmt.Sprint("cl-", build), BuildTime: built, Started: built.Add(time.Hour), Device: "pc"}
	return madeup.Stalls(run, size, names...)
}

func TestScopesCountOnceHoweverTheyArrive(t *testing.T) {
	d := daemontest.Start(t)
	scopesOf := func(id string) []any {
		return append(stored(t, d, id),
			d.SQL("SELECT * EXCEPT run_id FROM scopes WHERE run_id = '"+id+"' ORDER BY ALL"),
			d.SQL("SELECT name, path, hitches, total_ms, worst_frame FROM culprits WHERE run_id = '"+id+"' ORDER BY ALL"),
			must(d.Client.Scopes(t.Context(), id, api.ScopesRequest{})))
	}
	names := []string{tile, "CollectGarbage", tile}
	d.Send(stalling("plain", 1, 60, names...)...)
	want := scopesOf("plain")
	wantSQL(t, d, "SELECT name, depth, start_ms, ms, self_ms FROM scopes WHERE frame = 100 AND thread = 'worker' ORDER BY depth",
		"[[Job 0 3 74.5 1.5] [Nav::Update 1 4 73 3] [Nav::RebuildTile 2 5 70 70]]")
	wantSQL(t, d, "SELECT name, hitches, total_ms, category FROM culprits ORDER BY name", "[[CollectGarbage 1 70 garbage collection] [Nav::RebuildTile 2 140 ]]")

	shuffled := slices.Concat(stalling("shuffled", 1, 33, names...), stalling("shuffled", 1, 33, names...))
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for some := range slices.Chunk(shuffled, 9) {
		d.Send(some...)
	}
	d.Send(stalling("recut", 1, 70, names...)...)
	d.Send(stalling("recut", 1, 90, names...)...)
	interrupted := stalling("restarted", 1, 60, names...)
	d.Send(interrupted[:3]...)
	d.Restart()
	d.Send(interrupted[2:]...)
	for _, id := range []string{"shuffled", "recut", "restarted"} {
		if diff := cmp.Diff(want, scopesOf(id)); diff != "" {
			t.Errorf("%s: %s", id, diff)
		}
	}
	wantSQL(t, d, "SELECT run_id FROM runs WHERE notEmpty(warnings)", "[[recut]]")
}

func TestScopesThroughTheAPI(t *testing.T) {
	d, ctx := daemontest.Start(t), t.Context()
	// The builds arrive out of order, and the first has no such hitch.
	d.Send(slices.Concat(
		stalling("c", 10, 60, tile, "LoadPackage"), stalling("a", 8, 60), stalling("b1", 9, 60, tile, tile), stalling("b2", 9, 60, tile),
	)...)
	d.WaitFinal("a", "b1", "b2", "c")
	wantCulprits := func(t *testing.T, request api.CulpritsRequest, want ...string) []api.Culprit {
		t.Helper()
		culprits := must(d.Client.Culprits(ctx, request))
		if got := lists.Map(culprits, func(c api.Culprit) string { return c.Summary }); !slices.Equal(got, want) {
			t.Fatalf("%+v gives %q, want %q", request, got, want)
		}
		return culprits
	}
	const load = "LoadPackage: 1 hitch in 1 run, since cl-10"

	t.Run("a frame agrees with its finding", func(t *testing.T) {
		f := d.Findings(model.FindingFilter{Run: []string{"b2"}})[0]
		frame := must(d.Client.FrameScopes(ctx, "b2", f.WorstFrame))
		if diff := cmp.Diff(f.Causes, frame.Causes); diff != "" || f.Causes[0].Path != "Job > Nav::Update > "+tile || f.Causes[0].Subject != "tile-7" {
			t.Errorf("causes %+v: %s", f.Causes, diff)
		}
		wait := frame.SelfTimes[0]
		if got := fmt.Sprintln(frame.Threads, frame.NormalFrames, wait.Name, wait.SelfMS, *wait.NormalMS, *frame.Previous, *frame.Next); got != "[game worker] 4 WaitForJobs 72 2 75 125\n" {
			t.Error(got)
		}
		if bare := must(d.Client.FrameScopes(ctx, "b2", 110)); len(bare.Scopes) != 0 || *bare.Previous != 100 {
			t.Errorf("a frame with no scopes: %+v", bare)
		}
		if first := must(d.Client.FrameScopes(ctx, "b2", 0)); first.NormalFrames == 0 || first.Previous != nil {
			t.Errorf("the first frame is not measured against later ones: %+v", first)
		}
		if _, err := d.Client.FrameScopes(ctx, "b2", 9999); !client.IsStatus(err, http.StatusNotFound) {
			t.Errorf("a frame that is not there: %v", err)
		}
		if page := must(d.Client.Scopes(ctx, "b2", api.ScopesRequest{FromFrame: 76, ToFrame: 125})); len(page.Scopes) != 11 || page.NextFrame != nil {
			t.Errorf("a range of frames: %+v", page)
		}
	})
	t.Run("culprits are counted over runs and builds", func(t *testing.T) {
		all := wantCulprits(t, api.CulpritsRequest{}, tile+": 4 hitches in 3 runs, since cl-9", load)
		if got := fmt.Sprint(all[0].Builds, all[0].LastBuild); got != "[{cl-9 3 2 210} {cl-10 1 1 70}]cl-10" || all[1].Cure == "" {
			t.Errorf("builds %s, cure %q", got, all[1].Cure)
		}
		wantCulprits(t, api.CulpritsRequest{RunFilter: model.RunFilter{Build: []string{"cl-10"}}}, load, tile+": 1 hitch in 1 run, since cl-9")
		wantCulprits(t, api.CulpritsRequest{RunFilter: model.RunFilter{Offset: 1, Limit: 1}}, load)
		wantCulprits(t, api.CulpritsRequest{Name: []string{"LoadPackage", "it's {?}"}}, load)
		wantCulprits(t, api.CulpritsRequest{Zone: []string{"forest"}})
	})
	t.Run("scopes that do not fit are kept, with a warning", func(t *testing.T) {
		d.Send(&telemetry.Batch{Run: telemetry.Run{ID: "odd", Game: "keep"}, FrameMS: []float32{16}, Last: true, Scopes: []telemetry.Scope{
			{Name: "A", MS: 6}, {Name: "B", StartMS: 4, MS: 6}, {Thread: "io", Name: "C", MS: 90},
		}})
		warnings := d.WaitFinal("odd")[0].Warnings
		if len(warnings) != 2 || !strings.Contains(warnings[0], "overlap") || !strings.Contains(warnings[1], "outlast") {
			t.Errorf("warnings: %q", warnings)
		}
		wantSQL(t, d, "SELECT name, ms, self_ms FROM scopes WHERE run_id = 'odd' ORDER BY name", "[[A 6 4] [B 6 6] [C 90 90]]")
	})
	t.Run("a batch over a limit is refused", func(t *testing.T) {
		deep := strings.Repeat(`{"name": "f", "ms": 1},`, telemetry.MaxScopeDepth) + `{"name": "f", "ms": 1}`
		body := `{"run": {"id": "deep", "game": "keep"}, "frame_ms": [1], "scopes": [` + deep + `]}`
		_, err := client.Call[api.Accepted](ctx, d.Client, client.Request{Method: http.MethodPost, Path: "/batches", Body: strings.NewReader(body)})
		if !client.IsStatus(err, http.StatusBadRequest) || !strings.Contains(err.Error(), "deeper than the limit of 256") {
			t.Error(err)
		}
	})
	t.Run("scopes follow their run, and culprits outlive its frames", func(t *testing.T) {
		must(d.Client.EditRun(ctx, "c", api.RunEdit{Pinned: new(true)}))
		must(d.Client.DeleteRun(ctx, "b1"))
		must(d.Control.Expire(ctx, time.Now().Add(time.Hour)))
		wantSQL(t, d, "SELECT DISTINCT run_id FROM scope_rows", "[[c]]")
		wantCulprits(t, api.CulpritsRequest{}, tile+": 2 hitches in 2 runs, since cl-9", load)
		must(d.Client.EditRun(ctx, "b2", api.RunEdit{Excluded: new(true)}))
		wantCulprits(t, api.CulpritsRequest{}, load, tile+": 1 hitch in 1 run, since cl-10")
	})
}
