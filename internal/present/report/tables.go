package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/present"
)

// table is a heading row and rows, which each format lays out its own way.
type table struct {
	Title string
	Head  []string
	Rows  [][]string
}

func seriesTable(v api.Verdict) table {
	t := table{Title: "Series", Head: []string{"series", "verdict", "runs", "baseline runs", "frame_ms", "detectable", "Deck"}}
	for _, s := range v.Series {
		frame, detectable := "-", "-"
		if len(s.Zones) > 0 && len(s.Zones[0].Figures) > 0 {
			frame = s.Zones[0].Figures[0].Change()
		}
		if s.DetectablePct > 0 {
			detectable = s.Detectable()
		}
		if s.SystemPct > 0 {
			detectable += fmt.Sprintf(" (%.1f%% in one system)", s.SystemPct)
		}
		deck := cmp.Or(s.Deck, "-")
		if s.DeckPower != "" {
			deck += " (" + s.DeckPower + ")"
		}
		t.Rows = append(t.Rows, []string{s.Series.Name, s.Verdict, countRuns(s.After), countRuns(s.Before), frame, detectable, deck})
	}
	return t
}

func countRuns(side api.Side) string {
	if len(side.Wild) > 0 {
		return fmt.Sprintf("%d (%d set aside)", len(side.Runs), len(side.Wild))
	}
	return fmt.Sprint(len(side.Runs))
}

// tablesOf returns the overview and, if asked, each series' differences.
func tablesOf(v api.Verdict, opts Options) []table {
	tables := []table{seriesTable(v)}
	for _, s := range v.Series {
		if opts.Differences && len(s.Zones) > 0 {
			tables = append(tables, figureTable(s), causeTable(s), zoneTable(s), settingTable(s))
		}
	}
	return slices.DeleteFunc(tables, func(t table) bool { return len(t.Rows) == 0 })
}

func figureTable(s api.SeriesVerdict) table {
	const most = 25
	t := table{Title: s.Series.Name + ": figures", Head: []string{"metric", "before", "after", "change"}}
	moved := slices.DeleteFunc(slices.Clone(s.Zones[0].Figures), func(f model.Figure) bool {
		return plaintext.Precise(f.Before) == plaintext.Precise(f.After) && !strings.HasPrefix(f.Metric, "frame_ms")
	})
	for _, f := range moved[:min(len(moved), most)] {
		change := signed(f.After - f.Before)
		if percent, ok := f.Percent(); ok {
			change += fmt.Sprintf(" (%+.1f%%)", percent)
		}
		t.Rows = append(t.Rows, []string{f.Metric, f.Amount(f.Before), f.Amount(f.After), change})
	}
	if len(moved) > most {
		t.Title += fmt.Sprintf(" (%d of the %d that differ; --json has all)", most, len(moved))
	}
	return t
}

func causeTable(s api.SeriesVerdict) table {
	whole := s.Zones[0]
	if len(whole.Causes) == 0 {
		return table{}
	}
	steps, _, _ := present.Waterfall(whole.Causes, whole.UnexplainedMS, present.Waiting(whole.WaitingMS))
	t := table{Title: fmt.Sprintf("%s: where %+.2f ms went", s.Series.Name, steps[len(steps)-1].To), Head: []string{"cause", "ms"}}
	for _, step := range steps {
		t.Rows = append(t.Rows, []string{api.CauseLabel(step.Cause), fmt.Sprintf("%+.2f", step.MS)})
	}
	return t
}

func zoneTable(s api.SeriesVerdict) table {
	t := table{Title: s.Series.Name + ": zones", Head: []string{"zone", "frame_ms", "bound", "top cause"}}
	for _, zone := range s.Zones {
		if zone.Zone == "" || len(zone.Figures) == 0 {
			continue
		}
		t.Rows = append(t.Rows, []string{zone.Zone, zone.Figures[0].Change(), cmp.Or(zone.Bound, "-"), cmp.Or(zone.LargestCause(), "-")})
	}
	return t
}

func settingTable(s api.SeriesVerdict) table {
	t := table{Title: s.Series.Name + ": what differs", Head: []string{"name", "before", "after"}}
	for _, d := range s.Differences {
		t.Rows = append(t.Rows, []string{d.Name, cmp.Or(d.Before, "unset"), cmp.Or(d.After, "unset")})
	}
	return t
}
