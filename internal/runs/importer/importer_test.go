package importer_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/runs/importer"
	"github.com/telemd/telemd/telemetry"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	unrealHeader = "EVENTS,FrameTime,AI/Full\n"
	png          = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"
	dump         = "LogInit: login 5f3a\nLogRHI: Perf marker hierarchy\nLogRHI: 100.0% 9.00ms   Frame\n"
)

func unrealRows(from, to int) string {
	var rows strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&rows, ",%d,%d\n", 14+i%3, i%7)
	}
	return rows.String()
}

// appendTo adds to a file, which it makes if need be, and returns its path.
func appendTo(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.WriteString(content); err != nil {
		t.Fatal(err)
	}
	return path
}

// importAll does what the command does, and returns once the runs are final.
func importAll(t *testing.T, d *daemontest.Daemon, path string, opts capture.Options) (results []api.Imported, runs []model.Run) {
	t.Helper()
	found, err := capture.Find(t.Context(), []string{path}, opts)
	if err != nil {
		t.Fatal(err)
	}
	into, err := importer.Remote(t.Context(), d.Client, opts)
	if err != nil {
		t.Fatal(err)
	}
	var ids []string
	for _, source := range found.Sources {
		imported, err := into.Import(t.Context(), source)
		if err != nil {
			t.Fatal(err)
		}
		results, ids = append(results, imported), append(ids, imported.Run)
	}
	return results, d.WaitFinal(ids...)
}

func wantEqual(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantMention(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("%v does not mention %q", got, want)
	}
}

func wantSQL(t *testing.T, d *daemontest.Daemon, query, want string) {
	t.Helper()
	wantEqual(t, query, fmt.Sprint(d.SQL(query)), want)
}

func TestImport(t *testing.T) {
	d := daemontest.Start(t, daemontest.WithConfig(t, `aliases: {stats: [{from: "AI/{t}", to: "tier/enemy/{t}"}], events: [{from: "Enter {room}", zone: "{room}"}]}`))
	game := func(name string) capture.Options { return capture.Options{Run: telemetry.Run{Game: name}} }

	t.Run("again, with new flags, and grown", func(t *testing.T) {
		dir, opts := t.TempDir(), game("again")
		path := appendTo(t, dir, "a.csv", unrealHeader+unrealRows(0, 300))
		_, first := importAll(t, d, path, opts)
		again, same := importAll(t, d, path, opts)
		wantEqual(t, "known, and unchanged", []any{again[0].Known, same[0].Updated}, []any{true, first[0].Updated})

		opts.Run.Build, opts.Skip = "cl-2", time.Second
		again, runs := importAll(t, d, path, opts)
		wantMention(t, again[0].Warnings, `build "" to "cl-2"`)
		wantEqual(t, "id, build, frames of play", []any{runs[0].ID, runs[0].Build, runs[0].FrameMS.Count}, []any{first[0].ID, "cl-2", 233})

		appendTo(t, dir, "a.csv", unrealRows(300, 1200))
		again, runs = importAll(t, d, path, game("again"))
		wantEqual(t, "grown", []any{again[0].Known, runs[0].ID, runs[0].Build, runs[0].Frames, len(runs[0].Warnings)},
			[]any{false, first[0].ID, "cl-2", uint64(1200), 0})
	})

	t.Run("files that only open alike stay apart", func(t *testing.T) {
		dir := t.TempDir()
		appendTo(t, dir, "a.csv", unrealHeader+unrealRows(0, 300)+",20,1\n")
		second := appendTo(t, dir, "b.csv", unrealHeader+unrealRows(0, 300)+",30,1\n")
		_, runs := importAll(t, d, dir, game("alike"))
		again, _ := importAll(t, d, second, game("alike"))
		wantEqual(t, "runs", []any{runs[0].FrameMS.Max, runs[1].FrameMS.Max, again[0].Run, again[0].Known}, []any{20.0, 30.0, runs[0].ID + "-2", true})
	})

	t.Run("the daemon's aliases apply", func(t *testing.T) {
		_, runs := importAll(t, d, appendTo(t, t.TempDir(), "a.csv", unrealHeader+"Enter crypt,16,1\n"+unrealRows(0, 1100)), game("aliased"))
		wantSQL(t, d, "SELECT zone, name, count() FROM stats WHERE run_id = '"+runs[0].ID+"' GROUP BY ALL", "[[crypt tier/enemy/Full 1101]]")
	})

	t.Run("a tour", func(t *testing.T) {
		dir, opts := t.TempDir(), game("tour")
		for _, name := range []string{"low/crypt.csv", "low/hall.csv", "high/crypt.csv", "high/hall.csv"} {
			appendTo(t, dir, name, unrealHeader+unrealRows(0, 30))
		}
		appendTo(t, dir, "high/hall.png", png)
		appendTo(t, dir, "high/crypt_gpu.log", dump)
		opts.PathPattern = "{config}/{zone}.csv"
		importAll(t, d, dir, opts)
		_, runs := importAll(t, d, dir, opts)
		wantSQL(t, d, "SELECT config, zone, count() FROM frames JOIN runs USING run_id WHERE game = 'tour' GROUP BY ALL ORDER BY ALL",
			"[[high crypt 30] [high hall 30] [low crypt 30] [low hall 30]]")
		attached, err := client.Get[[]model.Attachment](t.Context(), d.Client, "/runs/"+runs[0].ID+"/attachments", nil)
		var got []string
		for _, a := range attached {
			got = append(got, a.Zone+" "+a.Name+" "+a.Kind)
		}
		wantEqual(t, "attachments", []any{got, err}, []any{[]string{"crypt crypt_gpu.log profilegpu", "hall hall.png screenshot"}, nil})
	})

	t.Run("a file that goes bad halfway leaves no lost run", func(t *testing.T) {
		path := appendTo(t, t.TempDir(), "a.csv", unrealHeader+unrealRows(0, 1100)+"[HasHeaderRowAtEnd],0\n"+unrealRows(0, 5))
		into, _ := importer.Remote(t.Context(), d.Client, capture.Options{Run: telemetry.Run{ID: "halfway"}})
		_, err := into.Import(t.Context(), capture.Source{Files: []capture.File{{Path: path}}})
		wantMention(t, err, "its first 1024 frames are run halfway")
		wantEqual(t, "state", d.WaitFinal("halfway")[0].State, model.RunEnded)
	})
}

func TestRealCapturesInSQL(t *testing.T) {
	dir := testenv.Shared(t, "captures")
	expected, err := os.ReadFile(filepath.Join(dir, "EXPECTED.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	d := daemontest.Start(t)
	_, runs := importAll(t, d, dir, capture.Options{})
	byFile := map[string]string{}
	for _, run := range runs {
		byFile[run.Labels["capture.file"]] = run.ID
	}
	for _, line := range strings.Split(strings.TrimSpace(string(expected)), "\n")[1:] {
		cells := strings.Split(line, "\t")
		row := d.SQL(`SELECT count(), avg(frame_ms), quantileExactInclusive(0.5)(frame_ms), quantileExactInclusive(0.95)(frame_ms),
			quantileExactInclusive(0.99)(frame_ms), max(frame_ms) FROM frames WHERE run_id = '` + byFile[filepath.Base(cells[0])] + "'")[0]
		for i, figure := range row {
			got, _ := strconv.ParseFloat(fmt.Sprint(figure), 64)
			if want, _ := strconv.ParseFloat(cells[i+1], 64); !(math.Abs(got-want) <= 1e-4) {
				t.Errorf("%s: column %d is %v, want %v", cells[0], i+2, figure, want)
			}
		}
	}
}
