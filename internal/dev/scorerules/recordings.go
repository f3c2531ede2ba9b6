package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/dev/recorded"
	"github.com/telemd/telemd/telemetry"
)

// night is one entry of a folder's truth.json.
type night struct {
	Build string `json:"build"`
	// Change is what was planted, if anything. Hogged nights ran beside busy loops.
	Change string `json:"change"`
	Hogged bool   `json:"hogged"`
}

// group adds up the recorded runs that had one change, on one kind of machine.
type group struct {
	name          string
	sched         bool
	runs          []recordedRun
	blamed, busy  int
	runsByFinding map[string]int
}

type recordedRun struct {
	id       string
	findings []analysis.Finding
}

// scoreRecordings gives the rules each run of a real game, with its sched/ stats
// and without. half is "odd" or "even", by the night's place in the list, or "all".
func scoreRecordings(folder, half string) (groups []*group, err error) {
	first, known := map[string]int{"all": 0, "odd": 0, "even": 1}[half]
	if !known {
		return nil, fmt.Errorf("%q is not a half; use odd, even or all", half)
	}
	nights, err := recorded.Nights[night](folder)
	if err != nil {
		return nil, err
	}
	for i, n := range nights {
		if half != "all" && i%2 != first {
			continue
		}
		name, _, _ := strings.Cut(cmp.Or(n.Change, "unchanged"), " (")
		if n.Hogged {
			name += ", hogged"
		}
		for _, sched := range []bool{true, false} {
			runs, err := replay(folder, n.Build, sched)
			if err != nil {
				return nil, fmt.Errorf("night %s: %w", n.Build, err)
			}
			at := slices.IndexFunc(groups, func(g *group) bool { return g.name == name && g.sched == sched })
			if at < 0 {
				at, groups = len(groups), append(groups, &group{name: name, sched: sched, runsByFinding: map[string]int{}})
			}
			for _, run := range runs {
				groups[at].add(run)
			}
		}
	}
	return groups, nil
}

func replay(folder, build string, sched bool) (runs []recordedRun, err error) {
	judges := map[string]*judge{}
	err = recorded.EachBatch(folder, build, func(b *telemetry.Batch) error {
		b.Stats = slices.DeleteFunc(b.Stats, func(s telemetry.Stat) bool { return !sched && strings.HasPrefix(s.Name, "sched/") })
		judges[b.Run.ID] = cmp.Or(judges[b.Run.ID], &judge{})
		return judges[b.Run.ID].Send(b)
	})
	for _, id := range slices.Sorted(maps.Keys(judges)) {
		runs = append(runs, recordedRun{id, judges[id].findings()})
	}
	return runs, err
}

func (g *group) add(run recordedRun) {
	g.runs = append(g.runs, run)
	blames := map[string]bool{}
	for _, f := range run.findings {
		if f.Rule == "busy-machine" {
			g.busy++
		} else if blame := blameOf(f); blame != "" {
			blames[blame] = true
		}
	}
	g.blamed += min(len(blames), 1)
	for blame := range blames {
		g.runsByFinding[blame]++
	}
}

// blameOf names a warning that lays trouble on one of the game's systems, and is empty for any other finding.
func blameOf(f analysis.Finding) string {
	switch {
	case f.Severity == analysis.SeverityInfo:
		return ""
	case f.Rule != "hitch" && f.Rule != "frame-overrun":
		return "`" + f.Rule + "`"
	case len(f.Causes) > 0 && (strings.HasPrefix(f.Causes[0].Name, "cpu/") || strings.HasPrefix(f.Causes[0].Name, "tier_ms/")):
		return fmt.Sprintf("`%s` from `%s`", f.Rule, f.Causes[0].Name)
	}
	return ""
}

// recordingsTable returns the scores as Markdown, followed by every finding if verbose is set.
func recordingsTable(groups []*group, verbose bool) string {
	var table, findings strings.Builder
	table.WriteString("| Build | `sched/` | Runs | With `busy-machine` | That blame a system | By finding |\n|---|---|---|---|---|---|\n")
	for _, g := range groups {
		var blames []string
		for _, blame := range slices.Sorted(maps.Keys(g.runsByFinding)) {
			blames = append(blames, fmt.Sprint(blame, " ", g.runsByFinding[blame]))
		}
		sched := map[bool]string{true: "sent", false: "removed"}[g.sched]
		fmt.Fprintf(&table, "| %s | %s | %d | %d | %d | %s |\n", g.name, sched, len(g.runs), g.busy, g.blamed, strings.Join(blames, ", "))
		for _, run := range g.runs {
			if verbose && len(run.findings) > 0 {
				listFindings(&findings, fmt.Sprintf("%s: %s, sched/ %s", run.id, g.name, sched), run.findings)
			}
		}
	}
	return table.String() + findings.String()
}
