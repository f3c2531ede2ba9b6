package query_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ownNames(run string) *telemetry.Batch {
	all := func(value float32) []float32 { return slices.Repeat([]float32{value}, 60) }
	return &telemetry.Batch{Run: telemetry.Run{ID: run, Game: "keep"}, Last: true, FrameMS: all(16), Stats: []telemetry.Stat{
		{Name: "AI/TickUs", Unit: "us", Values: all(2000)},
		{Name: "Pool/BoatMiss", Values: all(1)},
		{Name: "Path", Unit: "ms", Parent: "AI/TickUs", Values: all(1)},
		{Name: "pool/all/Misses", Values: all(4)},
		{Name: "Pool/GullMiss", Values: all(2)},
	}}
}

// statsOf words a run's stats as each way of reading them gives them.
func statsOf(t *testing.T, d *daemontest.Daemon, run string) (lines []string) {
	ctx := t.Context()
	add := func(where string, info telemetry.StatInfo, value any) {
		lines = append(lines, fmt.Sprintf("%s: %s %s %s %v", where, info.Name, info.Unit, info.Parent, value))
	}
	detail := must(d.Query.Run(ctx, run))
	for _, info := range detail.Stats {
		add("run", info, "")
	}
	for _, stat := range detail.Summary.Zones[0].Stats {
		add("summary", stat.StatInfo, stat.Mean)
	}
	for _, stat := range must(d.Query.Frame(ctx, run, 30)).Stats {
		add("frame", stat.StatInfo, stat.Value)
	}
	for _, series := range must(d.Query.Timeline(ctx, run, api.TimelineRequest{Stat: []string{"pool/*"}, Points: 1})).Series {
		add("timeline", series.StatInfo, series.Mean)
	}
	for _, name := range must(d.Query.Values(ctx, api.ValuesRequest{Field: "stat", RunFilter: model.RunFilter{ID: []string{run}}})) {
		add("values", telemetry.StatInfo{Name: name}, "")
	}
	slices.Sort(lines)
	return lines
}

func TestAnalyzeAppliesAliasesWholly(t *testing.T) {
	d := daemontest.Start(t)
	analyzeUnder := func(config string) []string {
		daemontest.WithConfig(t, config)(&d.Options)
		d.Restart()
		if err := d.Control.Analyse(t.Context(), "old"); err != nil {
			t.Fatal(err)
		}
		d.WaitFinal("old")
		return statsOf(t, d, "old")
	}
	d.Send(ownNames("old"))
	d.WaitFinal("old")
	asSent := statsOf(t, d, "old")

	analysed := analyzeUnder(`aliases: {stats: [{from: AI/TickUs, to: cpu/enemy, scale: 0.001}, {from: "Pool/*Miss", to: pool/all/misses}]}`)
	d.Send(ownNames("new"))
	d.WaitFinal("new")
	if diff := cmp.Diff(statsOf(t, d, "new"), analysed); diff != "" || !slices.Contains(analysed, "summary: cpu/enemy ms game_ms 2") {
		t.Errorf("the analysed run %q differs from one that arrived under the aliases (-new +old):\n%s", analysed, diff)
	}
	if diff := cmp.Diff(asSent, analyzeUnder("{}")); diff != "" {
		t.Errorf("without the aliases, the run is not as it was sent (-want +got):\n%s", diff)
	}
}
