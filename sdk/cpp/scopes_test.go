package cpp_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/dev/scopetest"
)

func init() {
	maps.Copy(scripts, map[string]func(*testing.T, played){
		"scope_tree":           checkScopeTree,
		"scopes_beyond_limits": checkBeyondLimits,
		"scope_picking":        func(t *testing.T, p played) { scopetest.WantPicked(t, p.batches) },
		"scope_slow_stretch": func(t *testing.T, p played) {
			scopetest.WantWithinBudget(t, p.batches, uint64(p.counts["dropped_scopes"]))
		},
		"scopes_from_c": func(t *testing.T, p played) {
			wantPaths(t, scopetest.Paths(p.batches), "1 game: Load (maps/crypt)", "1 game: Load (maps/crypt) > (unnamed)")
		},
		"scope_no_budget": func(t *testing.T, p played) { wantPaths(t, scopetest.Paths(p.batches)) },
		"scope_namesakes": func(t *testing.T, p played) {
			paths := scopetest.Paths(p.batches)
			if len(paths) != 40 || slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(path, ">") }) {
				t.Errorf("got %q, want 40 scopes of which none holds another", paths)
			}
		},
		"scope_crowd": func(t *testing.T, p played) {
			scopetest.WantOnlyInnerInOuter(t, p.batches)
			if p.counts["allocations"] != 0 || p.counts["dropped_scopes"] != 0 {
				t.Errorf("got %v", p.counts)
			}
		},
	})
}

func wantPaths(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func checkScopeTree(t *testing.T, p played) {
	const think = "1 game: Tick > cpu/Enemy > Think (a subject that is gone before its scope ends)"
	// The unnamed thread's number depends on whether the game's took one first.
	paths := regexp.MustCompile(`thread \d`).ReplaceAllString(strings.Join(scopetest.Paths(p.batches), "\n"), "thread N")
	wantPaths(t, strings.Split(paths, "\n"),
		"1 game: Tick", "1 game: Tick > cpu/Enemy", think, think+" > Sleep",
		"1 game 2: Job", "1 thread N: Job", "1 worker: Job", "1 worker 2: Job",
		"2 game 2: Job", "2 thread N: Job", "2 worker: Job", "2 worker 2: Job")
	if sleep, most := p.batches[0].Scopes[3], float32(p.counts["slept_us"])/1000; sleep.MS < 19.9 || sleep.MS > 1.005*most {
		t.Errorf("a sleep of 20 to %v ms took %v", most, sleep.MS)
	}
}

func checkBeyondLimits(t *testing.T, p played) {
	paths := scopetest.Paths(p.batches)
	for _, frame := range []string{"1", "2", "3", "4"} {
		if at := slices.Index(paths, frame+" game: Stall"); at < 0 || !strings.HasPrefix(paths[at+1], frame+" game: Stall > ") {
			t.Errorf("frame %s lost its longest scope, or all within it", frame)
		}
	}
	// A scope may last no time at all, and is then neither sent nor lost.
	const recorded = 4 + 600 + 9000 + 3000 + 200_000
	if counted := len(paths) + p.counts["dropped_scopes"]; p.counts["dropped"] != 0 || counted > recorded || counted < recorded*99/100 {
		t.Errorf("of %d scopes, %d were sent; the counts are %v", recorded, len(paths), p.counts)
	}
}
