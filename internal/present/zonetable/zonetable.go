// Package zonetable makes the config by zone table from runs' summaries, and
// writes it for terminals, spreadsheets and Markdown.
package zonetable

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
)

const passPrefix = "gpu/"

// rowKey is what the runs of one row share.
type rowKey struct {
	model.SeriesKey
	build string
}

// words lists the fields that may stand before the config in a row's label.
func (k rowKey) words() []string {
	return []string{k.Game, k.build, k.Branch, k.BuildConfig, k.Kind, k.Role, k.Source, k.Scenario, k.Device}
}

type builder struct {
	table api.ZoneTable
	rules *rules.Config
	// spelling holds the first spelling of each pass, by its lower case.
	spelling map[string]string
	passMS   map[string]float64
	// live, empty and lost list the runs to remark on, which a playtest has many of.
	live, empty, lost []string
}

// Build returns the table. Rows are in the order that their first runs started. The config, which may be nil, says which runs are slow.
func Build(config *rules.Config, runs []api.RunSummary) api.ZoneTable {
	b := builder{
		table: api.ZoneTable{Zones: []string{}, Passes: []string{}, Rows: []api.ZoneRow{}, Runs: []model.Run{}, Notes: []string{}},
		rules: config, spelling: map[string]string{}, passMS: map[string]float64{},
	}
	var order []rowKey
	groups := map[rowKey][]api.RunSummary{}
	for _, run := range slices.SortedFunc(slices.Values(runs), byStart) {
		if !b.admit(run) {
			continue
		}
		key := rowKey{model.SeriesKeyOf(run.Run.Run), run.Run.Build}
		if groups[key] == nil {
			order = append(order, key)
		}
		groups[key] = append(groups[key], run)
	}
	b.note(b.empty, "Run %s is left out, as it has no play frames.", "%d runs are left out, as they have no play frames.")
	b.note(b.lost, "Run %s was lost before it ended, so its figures cover only part of it.", "%d runs were lost before they ended, so their figures cover only part of them.")
	b.note(b.live, "Run %s is left out, as it is still live.", "%d runs are left out, as they are still live.")
	if len(order) > 0 {
		b.table.Zones = append(b.table.Zones, "")
	}
	for _, key := range order {
		b.table.Rows = append(b.table.Rows, b.row(label(key, order), groups[key]))
	}
	b.table.Passes = slices.AppendSeq(b.table.Passes, maps.Keys(b.passMS))
	slices.SortFunc(b.table.Passes, func(p, q string) int { return cmp.Or(cmp.Compare(b.passMS[q], b.passMS[p]), cmp.Compare(p, q)) })
	return b.table
}

func (b *builder) note(runs []string, ofOne, ofMany string) {
	if len(runs) == 1 {
		b.table.Notes = append(b.table.Notes, fmt.Sprintf(ofOne, runs[0]))
	} else if len(runs) > 1 {
		b.table.Notes = append(b.table.Notes, fmt.Sprintf(ofMany, len(runs)))
	}
}

// Shows reports whether a stat can be in the table, so that no others need be read.
func Shows(stat string) bool {
	stat = strings.ToLower(stat)
	return strings.HasPrefix(stat, passPrefix) || slices.Contains(model.Threads(), stat)
}

func byStart(a, b api.RunSummary) int {
	return cmp.Or(a.Run.Started.Compare(b.Run.Started), cmp.Compare(a.Run.ID, b.Run.ID))
}

// admit adds a run to the manifest and its zones to the columns, or notes why not.
func (b *builder) admit(run api.RunSummary) bool {
	t := &b.table
	switch whole, _ := run.Summary.Zone(""); {
	case run.Run.State == model.RunLive:
		b.live = append(b.live, run.Run.ID)
		return false
	case whole.FrameMS.Count == 0:
		b.empty = append(b.empty, run.Run.ID)
		return false
	case run.Run.State == model.RunLost:
		b.lost = append(b.lost, run.Run.ID)
	}
	t.Runs = append(t.Runs, run.Run)
	for _, zone := range run.Summary.Zones {
		if zone.Zone != "" && zone.FrameMS.Count > 0 && !slices.Contains(t.Zones, zone.Zone) {
			t.Zones = append(t.Zones, zone.Zone)
		}
	}
	return true
}

// label is the config, after the other fields in which the rows differ.
func label(key rowKey, all []rowKey) string {
	var parts []string
	for field, value := range key.words() {
		if value != "" && slices.ContainsFunc(all, func(other rowKey) bool { return other.words()[field] != value }) {
			parts = append(parts, value)
		}
	}
	return strings.Join(append(parts, cmp.Or(key.Config, "default")), " / ")
}

func (b *builder) row(label string, runs []api.RunSummary) api.ZoneRow {
	first := runs[0].Run
	row := api.ZoneRow{Label: label, Game: first.Game, Build: first.Build, Scenario: first.Scenario, Device: first.Device, Config: first.Config}
	for _, run := range runs {
		row.Runs = append(row.Runs, run.Run.ID)
	}
	for _, zone := range b.table.Zones {
		var visits []analysis.ZoneSummary
		slow := 0
		for _, run := range runs {
			if visit, _ := run.Summary.Zone(zone); visit.FrameMS.Count > 0 {
				visits = append(visits, visit)
				if b.rules.IsSlow(run.Run.Run, zone, visit.FrameMS.P95, 1000/visit.TargetFPS) {
					slow++
				}
			}
		}
		if len(visits) > 0 {
			cell := b.cell(visits)
			cell.SlowRuns, cell.SlowShare = slow, float64(slow)/float64(len(visits))
			row.Cells = append(row.Cells, cell)
		}
	}
	return row
}

func (b *builder) cell(visits []analysis.ZoneSummary) api.ZoneCell {
	middle := func(figure func(analysis.ZoneSummary) float64) float64 {
		values := make([]float64, len(visits))
		for i, visit := range visits {
			values[i] = figure(visit)
		}
		return lists.Median(values)
	}
	cell := api.ZoneCell{
		Zone: visits[0].Zone, Runs: len(visits), Stats: map[string]float64{},
		BudgetMS:   middle(func(z analysis.ZoneSummary) float64 { return 1000 / z.TargetFPS }),
		MeanMS:     middle(func(z analysis.ZoneSummary) float64 { return z.FrameMS.Mean }),
		MedianMS:   middle(func(z analysis.ZoneSummary) float64 { return z.FrameMS.P50 }),
		P95MS:      middle(func(z analysis.ZoneSummary) float64 { return z.FrameMS.P95 }),
		P99MS:      middle(func(z analysis.ZoneSummary) float64 { return z.FrameMS.P99 }),
		FPS:        middle(func(z analysis.ZoneSummary) float64 { return z.Metrics.AverageFPS }),
		OverBudget: middle(func(z analysis.ZoneSummary) float64 { return z.Metrics.OverBudget }),
	}
	means := map[string][]float64{}
	for _, visit := range visits {
		cell.Frames += visit.FrameMS.Count
		for _, stat := range visit.Stats {
			if name, shown := b.column(stat); shown {
				means[name] = append(means[name], stat.Mean)
			}
		}
	}
	for name, values := range means {
		cell.Stats[name] = lists.Median(values)
		if !slices.Contains(model.Threads(), name) {
			b.passMS[name] = max(b.passMS[name], cell.Stats[name])
		}
	}
	return cell
}

// column returns the name that a stat goes by in the table, if it is a thread or a pass.
func (b *builder) column(stat analysis.StatSummary) (name string, shown bool) {
	key := strings.ToLower(stat.Name)
	if !strings.HasPrefix(key, passPrefix) || stat.Unit != "ms" {
		return key, slices.Contains(model.Threads(), key)
	}
	b.spelling[key] = cmp.Or(b.spelling[key], stat.Name)
	return b.spelling[key], true
}
