package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/data"
)

func testScopes(t *testing.T, w fixture) {
	of := func(kind, filter string) *data.Frame {
		return w.frames(t, last(month), `{"queryType": "`+kind+`", "filter": {`+filter+`}}`)[0]
	}
	const nav, device = "Nav::RebuildTile", `"device": ["gtx1070"]`
	culprits := of("culprits", device)
	equal(t, "culprits", cells[string](t, culprits, "culprit"), []string{nav, "Shader::CompilePipeline", "Assets::LoadSync"})
	equal(t, "their hitches", cells[float64](t, culprits, "hitches"), []float64{3, 1, 1})
	equal(t, "their kinds", cells[string](t, culprits, "category"), []string{"", "shader compilation", "blocking load"})

	run, frame := cells[string](t, culprits, "run")[0], cells[string](t, culprits, "frame")[0]
	flame := of("flame", device)
	labels, levels := cells[string](t, flame, "label"), cells[int64](t, flame, "level")
	values, selves := cells[int64](t, flame, "value"), cells[int64](t, flame, "self")
	contains(t, labels[0], fmt.Sprintf("frame %s of %s", frame, run))
	for i := range labels {
		sum := selves[i]
		for child := i + 1; child < len(labels) && levels[child] > levels[i]; child++ {
			if levels[child] == levels[i]+1 {
				sum += values[child]
			}
		}
		if sum != values[i] || i > 0 && (levels[i] < 1 || levels[i] > levels[i-1]+1) {
			t.Errorf("%s at level %d is %d ns, and its parts add up to %d", labels[i], levels[i], values[i], sum)
		}
	}
	at := slices.IndexFunc(labels, func(label string) bool {
		return strings.HasPrefix(label, nav+" · ") && strings.Contains(label, " tile ")
	})
	if at < 3 {
		t.Fatalf("no bar is %s with its subject: %q", nav, labels)
	}
	equal(t, "the bars above it", labels[at-3:at], []string{"[worker 1]", "Jobs::Run", "Nav::Update"})
	if ms, worst := float64(selves[at])/1e6, cells[float64](t, culprits, "worst")[0]; math.Abs(ms-worst) > 1 {
		t.Errorf("its bar is %v ms, and its worst hitch %v", ms, worst)
	}

	named := fmt.Sprintf(`"run": [%q], "frame": [%q]`, run, frame)
	equal(t, "a named frame", cells[string](t, of("flame", named), "label"), labels)
	contains(t, strings.Join(cells[string](t, of("flame", `"culprit": ["Assets::LoadSync"]`), "label"), "\n"), "Assets::LoadSync · props/")
	contains(t, strings.Join(cells[string](t, of("flame", `"scenario": ["guards"]`), "label"), "\n"), "cpu/perception")
	contains(t, cells[string](t, of("flame", `"run": ["odd"]`), "label")[0], "No frame with scopes")

	for filter, want := range map[string]string{
		`"frame": ["7"]`: "of which run", `"run": ["odd"], "frame": ["x"]`: "give its number", `"run": ["odd"], "frame": ["7"]`: "has no scopes",
	} {
		contains(t, fmt.Sprint(w.ask(t, last(month), `{"queryType": "flame", "filter": {`+filter+`}}`).Error), want)
	}
}
