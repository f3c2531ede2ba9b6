package daemon_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/judge/inspect"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

func TestExports(t *testing.T) {
	d, ctx := daemontest.Start(t), t.Context()
	export := func(run string, request api.ExportRequest) (string, error) {
		var out bytes.Buffer
		err := d.Client.Export(ctx, run, request, &out)
		return out.String(), err
	}

	t.Run("a trace gives the run's findings again", func(t *testing.T) {
		game := sim.Options{Faults: []string{"sleep-cap-removed", "nav-rebuild"}, Seconds: 20, Seed: 1, Run: telemetry.Run{ID: "played"}}
		must(0, sim.Run(ctx, game, d.Client.Sink(ctx)))
		stored := d.WaitFinal("played")[0]
		path := filepath.Join(t.TempDir(), "played.json")
		must(0, os.WriteFile(path, []byte(must(export("played", api.ExportRequest{}))), 0o644))
		read := must(inspect.File(ctx, path, capture.Options{}, &rules.Config{}))
		if uint64(read.Frames) != stored.Frames || len(read.Warnings) > 0 {
			t.Errorf("%d of %d frames came back, with the warnings %q", read.Frames, stored.Frames, read.Warnings)
		}
		describe := func(f analysis.Finding) string { return fmt.Sprint(f.Rule, f.Zone, f.FirstFrame, f.Title) }
		got, want := map[string]bool{}, map[string]bool{}
		for _, f := range read.Findings {
			got[describe(f)] = true
		}
		for _, f := range d.Findings(model.FindingFilter{Run: []string{"played"}}) {
			want[describe(f.Finding)] = true
		}
		if diff := cmp.Diff(want, got); diff != "" || !strings.Contains(fmt.Sprint(got), "Nav::RebuildTile") {
			t.Errorf("findings %v (-stored +read):\n%s", got, diff)
		}
	})

	t.Run("each frame comes once, in the stretch asked for", func(t *testing.T) {
		run := telemetry.Run{ID: "gappy", Game: "keep"}
		d.Send(
			&telemetry.Batch{Run: run, Zone: "yard", FrameMS: []float32{10, 10, 10}, Stats: []telemetry.Stat{{Name: "gpu/Fog", Values: []float32{1, 2, 3}}}},
			&telemetry.Batch{Run: run, FirstFrame: 2, StartMS: 20, FrameMS: []float32{99, 20}, Stats: []telemetry.Stat{{Name: "Ammo", Values: []float32{9, 8}}}},
			&telemetry.Batch{Run: run, FirstFrame: 9, StartMS: 100, Phase: "menu", FrameMS: []float32{30}},
		)
		must(0, d.Client.Flush(ctx))
		f := func(request api.ExportRequest, want ...string) {
			t.Helper()
			request.Format = "csv"
			if diff := cmp.Diff(want, strings.Fields(must(export("gappy", request)))); diff != "" {
				t.Errorf("%+v:\n%s", request, diff)
			}
		}
		const columns = "frame,time_ms,zone,phase,frame_ms"
		f(api.ExportRequest{}, columns+",Ammo,gpu/Fog",
			"0,0.000,yard,play,10,,1", "1,10.000,yard,play,10,,2", "2,20.000,yard,play,10,,3", "3,30.000,,play,20,8,", "9,100.000,,menu,30,,")
		f(api.ExportRequest{FromMS: 15, ToMS: 25, Stat: []string{"GPU/*"}}, columns+",gpu/Fog", "1,10.000,yard,play,10,2", "2,20.000,yard,play,10,3")
		f(api.ExportRequest{FromMS: 50, Stat: []string{"frame_ms"}}, columns, "9,100.000,,menu,30")

		for want, request := range map[string]api.ExportRequest{
			"use trace or csv": {Format: "pdf"}, "from 0.0 to 0.1 s": {FromMS: 500}, "swap them": {FromMS: 20, ToMS: 10}, `matches "cpu/*"`: {Stat: []string{"cpu/*"}},
		} {
			_, err := export("gappy", request)
			testenv.WantError(t, err, want)
		}
		_, err := export("other", api.ExportRequest{})
		testenv.WantError(t, err, "no run")
	})
}
