package main

import (
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/demo"
	"github.com/telemd/telemd/internal/grafana/panelquery"
)

func testFleet(t *testing.T, w fixture) {
	const iris = "Intel(R) Iris(R) Xe Graphics"
	v := visit{t: t, w: w, filled: map[string]bool{}, variables: panelquery.Variables{}}
	d := shipped(t, "telemd-fleet")
	v.open(d, map[string]string{"game": demo.Game})
	if said := cells[string](t, v.run(v.chart, d.Panels[0].Targets[0])[0], "trait"); len(said) != 1 || !strings.Contains(said[0], iris) {
		t.Errorf("what sets the slow runs apart is %q", said)
	}
	equal(t, "the dashboard's slowest group", cells[string](t, v.run(v.chart, d.Panels[1].Targets[0])[0], "group")[0], iris)

	rows := func(kind string, filter map[string][]string) int {
		filter["game"] = []string{demo.Game}
		return w.frames(t, last(time.Hour), panelquery.Query{Kind: kind, Filter: filter, AnyTime: true})[0].Rows()
	}
	equal(t, "runs on an Iris Xe", rows("runs", map[string][]string{"gpu": {"Iris Xe"}}), 8)
	equal(t, "runs by label", rows("runs", map[string][]string{"gpu": {"Iris Xe"}, "label.region": {"eu", "us", "asia"}}), 8)
	equal(t, "runs of no such label", rows("runs", map[string][]string{"label": {"region=moon"}}), 0)
	equal(t, "findings on no such GPU", rows("findings", map[string][]string{"gpu": {"Voodoo 2"}}), 0)
}
