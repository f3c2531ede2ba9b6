package zonetable_test

import (
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/present/zonetable"
	"github.com/telemd/telemd/telemetry"
)

// visit is two frames in a zone, of which the GPU takes half. Half of that is the pass, if there is one.
type visit struct {
	zone, pass string
	ms         float32
}

func run(id, config string, visits ...visit) api.RunSummary {
	var r analysis.Recording
	for i, v := range visits {
		b := &telemetry.Batch{FirstFrame: uint64(2 * i), Zone: v.zone, FrameMS: []float32{v.ms, v.ms}}
		if v.pass != "" {
			b.Stats = []telemetry.Stat{{Name: "gpu_ms", Values: []float32{v.ms / 2, v.ms / 2}}, {Name: v.pass, Values: []float32{v.ms / 4, v.ms / 4}}}
		}
		r.Append(b)
	}
	described := telemetry.Run{ID: id, Game: "keep", Build: "b1", Device: "pc", Config: config, Started: time.Unix(int64(id[0]), 0)}
	return api.RunSummary{Run: model.Run{Run: described, State: model.RunEnded}, Summary: r.Summarize(analysis.SummaryOptions{})}
}

func sample() api.ZoneTable {
	return zonetable.Build(nil, []api.RunSummary{
		run("d", "low", visit{"crypt", "", 8}),
		run("a", "", visit{"hall", "gpu/Fog", 12}, visit{"crypt", "gpu/Water", 20}),
		run("b", "", visit{"hall", "GPU/fog", 14}, visit{"crypt", "gpu/Water", 20}),
		run("c", "", visit{"hall", "gpu/Fog", 90}, visit{"crypt", "gpu/Water", 20}),
	})
}

func write(t *testing.T, table api.ZoneTable, format string) string {
	t.Helper()
	var out strings.Builder
	if err := (zonetable.Report{ZoneTable: table}).Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestAWildRunDoesNotMoveACell(t *testing.T) {
	want := api.ZoneCell{
		Zone: "hall", Runs: 3, Frames: 6, BudgetMS: 1000.0 / 60, MeanMS: 14, MedianMS: 14, P95MS: 14, P99MS: 14, FPS: 1000.0 / 14,
		SlowRuns: 1, SlowShare: 1.0 / 3,
		Stats: map[string]float64{"gpu_ms": 7, "gpu/Fog": 3.5},
	}
	if diff := cmp.Diff(want, sample().Rows[0].Cells[0]); diff != "" {
		t.Error(diff)
	}
}

func TestText(t *testing.T) {
	want := `keep, b1, pc

Frame ms by zone, median / p95 (! marks a p95 over budget), and the share of runs with such a p95
config   hall                     crypt
default  14.00 / 14.00, 33% slow  20.00 / 20.00 !, 100% slow
low      -                        8.00 / 8.00

Whole runs, in ms (the median run's figures; a slow run has a p95 over budget; the change is the mean's, against the first row)
config   runs  slow      median  p95      mean   change  fps    over budget  game  render  gpu
default  3     3 (100%)  17.00   20.00 !  17.00  -       58.8   50.0%        -     -       8.50
low      1     0         8.00    8.00     8.00   -52.9%  125.0  0.0%         -     -       -

GPU passes, mean ms
config   zone   gpu    Water  Fog
default  hall   7.00   -      3.50
default  crypt  10.00  5.00   -
default  (all)  8.50   5.00   3.50
`
	if diff := cmp.Diff(want, write(t, sample(), zonetable.Text)); diff != "" {
		t.Error(diff)
	}
}

func TestUnlikeRunsNeverShareARow(t *testing.T) {
	pc, deck, server := run("a", "low", visit{ms: 8}), run("b", "low", visit{ms: 30}), run("c", "low", visit{ms: 5})
	deck.Run.Device, server.Run.Role = "deck", telemetry.RoleServer
	var labels []string
	for _, row := range zonetable.Build(nil, []api.RunSummary{pc, deck, server}).Rows {
		labels = append(labels, row.Label)
	}
	if diff := cmp.Diff([]string{"client / pc / low", "client / deck / low", "server / pc / low"}, labels); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsLeftOutIsNoted(t *testing.T) {
	live, empty, lost := run("a", "", visit{ms: 8}), run("b", ""), run("c", "", visit{ms: 8})
	live.Run.State, lost.Run.State = model.RunLive, model.RunLost
	table := zonetable.Build(nil, []api.RunSummary{live, empty, lost})
	if len(table.Notes) != 3 || len(table.Runs) != 1 || table.Runs[0].ID != "c" {
		t.Fatalf("runs %v, with the notes %q", table.Runs, table.Notes)
	}
	if notes := zonetable.Build(nil, []api.RunSummary{live, live}).Notes; len(notes) != 1 || !strings.HasPrefix(notes[0], "2 runs") {
		t.Errorf("two live runs have the notes %q", notes)
	}
	if text, _ := json.Marshal(zonetable.Build(nil, nil)); strings.Contains(string(text), "null") {
		t.Errorf("an empty table has a null: %s", text)
	}
}

func TestNamesStayText(t *testing.T) {
	table := zonetable.Build(nil, []api.RunSummary{run("a", "=cmd|'x'", visit{"<b>\x1b[2J\n", "gpu/[a](b)", 8})})
	if text := write(t, table, zonetable.Text); strings.Contains(text, "\x1b") {
		t.Errorf("an escape reaches the terminal: %q", text)
	}
	markdown := write(t, table, zonetable.Markdown)
	for _, want := range []string{`=cmd\|'x'`, `\<b\>`, `\[a\](b)`} {
		if !strings.Contains(markdown, want) {
			t.Errorf("the Markdown lacks %s:\n%s", want, markdown)
		}
	}
	records, err := csv.NewReader(strings.NewReader(write(t, table, zonetable.CSV))).ReadAll()
	if err != nil || records[1][5] != "'=cmd|'x'" {
		t.Errorf("the CSV holds a formula, or cannot be read: %q, %v", records, err)
	}
}

func TestSaveWritesEveryFormatAndAManifest(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	if err := (zonetable.Report{ZoneTable: sample()}).Save(dir); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"summary.csv":   "low,keep,b1,,pc,low,crypt,1,2,16.6667,8.0000,8.0000,8.0000,8.0000,125.0000,0.0000,,,,,,0,0.0000\n",
		"summary.json":  `"gpu/Water": 5`,
		"summary.md":    "| low | - | 8.00 / 8.00 |\n",
		"manifest.json": `"id": "d"`,
	} {
		if text, err := os.ReadFile(filepath.Join(dir, name)); err != nil || !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q (%v):\n%s", name, want, err, text)
		}
	}
}
