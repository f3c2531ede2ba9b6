package zonetable

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/present"
)

// The formats that Write knows.
const (
	Text     = "table"
	CSV      = "csv"
	JSON     = "json"
	Markdown = "markdown"
)

// Report is a table to be written.
type Report struct {
	api.ZoneTable
	// WholeRuns leaves the zones out of the formats that people read.
	WholeRuns bool
}

// Write writes the report in one of the formats.
func (r Report) Write(out io.Writer, format string) error {
	switch format {
	case Text:
		return r.writeText(out)
	case CSV:
		return r.writeCSV(out)
	case JSON:
		return writeJSON(out, r.ZoneTable)
	case Markdown:
		return r.writeMarkdown(out)
	}
	return fmt.Errorf("there is no format %q; use %s, %s, %s or %s", format, Text, CSV, JSON, Markdown)
}

// Save writes the report into a folder as CSV, JSON and Markdown, with a
// manifest of the runs, their hardware and their settings.
func (r Report) Save(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	files := map[string]*bytes.Buffer{}
	for name, format := range map[string]string{"summary.csv": CSV, "summary.json": JSON, "summary.md": Markdown} {
		files[name] = &bytes.Buffer{}
		if err := r.Write(files[name], format); err != nil {
			return err
		}
	}
	files["manifest.json"] = &bytes.Buffer{}
	if err := writeJSON(files["manifest.json"], map[string]any{"zones": r.Zones[:max(len(r.Zones)-1, 0)], "runs": r.Runs, "notes": r.Notes}); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// heading names what every row has in common.
func (r Report) heading() string {
	var shared []string
	for _, field := range []func(api.ZoneRow) string{
		func(row api.ZoneRow) string { return row.Game }, func(row api.ZoneRow) string { return row.Build },
		func(row api.ZoneRow) string { return row.Scenario }, func(row api.ZoneRow) string { return row.Device },
	} {
		if len(r.Rows) > 0 && field(r.Rows[0]) != "" && !slices.ContainsFunc(r.Rows, func(row api.ZoneRow) bool { return field(row) != field(r.Rows[0]) }) {
			shared = append(shared, field(r.Rows[0]))
		}
	}
	heading := cmp.Or(strings.Join(shared, ", "), "Several games")
	if slices.ContainsFunc(r.Runs, func(run model.Run) bool { return run.Source == "sim" }) {
		heading += " (simulated)"
	}
	return heading
}

func (r Report) writeText(out io.Writer) error {
	var text bytes.Buffer
	text.WriteString(plaintext.Line(r.heading()) + "\n")
	for _, s := range sheets(r.ZoneTable, !r.WholeRuns) {
		text.WriteString("\n" + s.title + "\n")
		if err := plaintext.Table(&text, s.header, s.rows); err != nil {
			return err
		}
	}
	_, err := text.WriteTo(out)
	return err
}

func (r Report) writeMarkdown(out io.Writer) error {
	var text bytes.Buffer
	text.WriteString("# " + present.EscapeMarkdown(r.heading()) + "\n")
	for _, s := range sheets(r.ZoneTable, !r.WholeRuns) {
		text.WriteString("\n## " + s.title + "\n\n" + present.MarkdownTable(s.header, s.rows))
	}
	for _, note := range r.Notes {
		text.WriteString("\n" + present.EscapeMarkdown(note) + "\n")
	}
	_, err := text.WriteTo(out)
	return err
}

// writeCSV writes a line for each config and zone. An empty zone is the whole run.
func (r Report) writeCSV(out io.Writer) error {
	number := func(value float64) string { return strconv.FormatFloat(value, 'f', 4, 64) }
	columns := append(model.Threads(), r.Passes...)
	records := [][]string{slices.Concat([]string{
		"label", "game", "build", "scenario", "device", "config", "zone", "runs", "frames",
		"budget_ms", "mean_ms", "median_ms", "p95_ms", "p99_ms", "fps", "over_budget",
	}, columns, []string{"slow_runs", "slow_share"})}
	for _, row := range r.Rows {
		for _, c := range row.Cells {
			records = append(records, slices.Concat([]string{
				row.Label, row.Game, row.Build, row.Scenario, row.Device, row.Config, c.Zone, strconv.Itoa(c.Runs), strconv.Itoa(c.Frames),
				number(c.BudgetMS), number(c.MeanMS), number(c.MedianMS), number(c.P95MS), number(c.P99MS), number(c.FPS), number(c.OverBudget),
			}, stats(c, columns, number, ""), []string{strconv.Itoa(c.SlowRuns), number(c.SlowShare)}))
		}
	}
	for _, record := range records {
		for i, cell := range record {
			record[i] = plaintext.CSVCell(cell)
		}
	}
	return csv.NewWriter(out).WriteAll(records)
}

func writeJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
