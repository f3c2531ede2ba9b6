package importer_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func TestUploadingAgain(t *testing.T) {
	d := daemontest.Start(t)
	upload := func(t *testing.T, request api.ImportRequest, content string) api.Imported {
		t.Helper()
		imported, err := post[api.Imported](t, d, "/imports", request, content)
		testenv.Check(t, err)
		return imported
	}
	// stored does not wait, so it also shows that an upload's answer comes when its run is final.
	stored := func(t *testing.T, id string) string {
		t.Helper()
		return fmt.Sprint(d.SQL(`SELECT game, build, kind, state, frames, (SELECT groupUniqArray(zone) FROM frames WHERE run_id = '` + id + `')
			FROM runs WHERE run_id = '` + id + `'`)[0])
	}

	t.Run("under another name, game, kind or zone", func(t *testing.T) {
		log := mangoHeader + mangoRows(0, 300)
		first := upload(t, api.ImportRequest{Name: "keep_2026-03-02_04-05-06 (1).csv", Build: "b1", Kind: "nightly", Zone: "hall"}, log)
		const asItWas = "[keep b1 nightly ended 300 [hall]]"
		wantEqual(t, "stored", stored(t, first.Run), asItWas)
		for _, name := range []string{"keep_2026-03-02_04-05-06.csv", "renamed.csv"} {
			again := upload(t, api.ImportRequest{Name: name, Zone: "hall", IfStored: api.IfStoredKeep}, log)
			wantEqual(t, name, []any{again.Run, again.Game, again.Known, len(again.Differences)}, []any{first.Run, "keep", true, 0})
		}

		request := api.ImportRequest{Name: "renamed.csv", Game: "tower", Kind: "playtest", Zone: "crypt", IfStored: api.IfStoredKeep}
		wantEqual(t, "differences", upload(t, request, log).Differences,
			[]string{`game "keep" to "tower"`, `kind "nightly" to "playtest"`, `zone "hall" to "crypt"`})
		wantEqual(t, "kept", stored(t, first.Run), asItWas)

		request.IfStored = api.IfStoredRelabel
		wantEqual(t, "id", upload(t, request, log).Run, first.Run)
		wantEqual(t, "relabelled", stored(t, first.Run), "[tower b1 playtest ended 300 [crypt]]")
		wantEqual(t, "the moved run", upload(t, api.ImportRequest{Name: "keep_2026-03-02_04-05-06.csv"}, log).Run, first.Run)
		wantSQL(t, d, "SELECT count() FROM runs", "[[1]]")
	})

	t.Run("a file and its trimmed copy, in any order", func(t *testing.T) {
		for i, order := range [][]int{{400, 900}, {900, 400}} {
			for _, frames := range order {
				imported := upload(t, api.ImportRequest{Name: fmt.Sprint(frames, ".csv"), Game: "trim"}, unrealHeader+fmt.Sprintf(",2%d,1\n", i)+unrealRows(1, frames))
				wantEqual(t, "stored", stored(t, imported.Run), fmt.Sprintf("[trim  playtest ended %d []]", frames))
			}
		}
		var together sync.WaitGroup
		for _, frames := range []int{400, 900} {
			together.Go(func() {
				if _, err := post[api.Imported](t, d, "/imports", api.ImportRequest{Name: fmt.Sprint(frames, ".csv"), Game: "trim"}, unrealHeader+unrealRows(0, frames)); err != nil {
					t.Error(err)
				}
			})
		}
		together.Wait()
		dir := t.TempDir()
		appendTo(t, dir, "a (1).csv", unrealHeader+unrealRows(1, 401))
		appendTo(t, dir, "a.csv", unrealHeader+unrealRows(1, 901))
		importAll(t, d, dir, capture.Options{Run: telemetry.Run{Game: "trim"}})
		wantSQL(t, d, "SELECT frames, count() FROM runs WHERE game = 'trim' GROUP BY ALL ORDER BY ALL", "[[400 4] [900 4]]")
	})

	t.Run("a run that is moved while it plays goes on", func(t *testing.T) {
		run := telemetry.Run{ID: "playing", Game: "typo"}
		d.Send(&telemetry.Batch{Run: run, FrameMS: []float32{16}})
		_, err := d.Client.EditRun(t.Context(), run.ID, api.RunEdit{Game: "right"})
		testenv.Check(t, err)
		d.Send(&telemetry.Batch{Run: run, FirstFrame: 1, FrameMS: []float32{16}, Last: true})
		got := d.WaitFinal(run.ID)[0]
		wantEqual(t, "game, frames, first game", []any{got.Game, got.Frames, got.Labels[model.LabelFirstGame]}, []any{"right", uint64(2), "typo"})
	})

	t.Run("no message cites a flag", func(t *testing.T) {
		for request, content := range map[api.ImportRequest]string{
			{Name: "unknown.csv"}:                                "dt,x\n0.02,1\n",
			{Name: "column.csv", FrameColumn: "ms", Unit: "ms"}:  "dt,x\n0.02,1\n",
			{Name: "unit.csv", FrameColumn: "dt", Unit: "years"}: "dt,x\n0.02,1\n",
			{Name: "no unit.csv", FrameColumn: "dt"}:             "dt,x\n0.02,1\n",
			{Name: "seconds.csv"}:                                "FrameTime,x\n0.02,1\n",
			{Name: "crashed.csv", FrameColumn: "dt", Unit: "s"}:  unrealHeader + unrealRows(2, 30),
			{Name: "process.csv", Process: "none"}:               "Application,ProcessID,SwapChainAddress,MsBetweenPresents\na.exe,1,0x1,16\n",
		} {
			imported, err := post[api.Imported](t, d, "/imports", request, content)
			if said := fmt.Sprint(imported.Warnings, err); strings.Contains(said, "--") || err == nil && len(imported.Warnings) == 0 {
				t.Errorf("%s: %s", request.Name, said)
			}
		}
	})
}
