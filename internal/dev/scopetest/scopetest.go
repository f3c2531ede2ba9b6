// Package scopetest judges the scopes that an SDK sent, so that every SDK is held to the same rules.
package scopetest

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/telemd/telemd/internal/calltree"
	"github.com/telemd/telemd/telemetry"
)

// Paths writes each scope as "frame thread: outer > inner (subject)", as a daemon would nest it.
func Paths(batches []*telemetry.Batch) []string {
	var paths []string
	for _, b := range batches {
		for tree := range calltree.Trees(b) {
			first := len(paths)
			for _, node := range tree.Nodes {
				path := fmt.Sprintf("%d %s: %s", node.Frame, node.Thread, node.Name)
				if node.Parent >= 0 {
					path = paths[first+node.Parent] + " > " + node.Name
				}
				if node.Subject != "" {
					path += " (" + node.Subject + ")"
				}
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// Frames lists the frames that have scopes.
func Frames(batches []*telemetry.Batch) []uint64 {
	var frames []uint64
	for _, b := range batches {
		for _, scope := range b.Scopes {
			frames = append(frames, scope.Frame)
		}
	}
	return slices.Compact(frames)
}

// WantPicked judges a run of 1,500 frames of 16 ms, in which frames 100 and 188 take 30.
func WantPicked(t *testing.T, batches []*telemetry.Batch) {
	t.Helper()
	want := []uint64{4, 20, 36, 54, 81, 99, 100, 101, 121, 182, 187, 188, 189, 273, 411, 618, 928, 1241}
	if got := Frames(batches); !slices.Equal(got, want) {
		t.Errorf("got the scopes of frames %v, want %v", got, want)
	}
}

// WantWithinBudget judges ten minutes at 200 bytes a second, of frames with five scopes
// each. The even frames take 20 ms and the odd ones 100, but for frame 9001, which takes 400.
func WantWithinBudget(t *testing.T, batches []*telemetry.Batch, dropped uint64) {
	t.Helper()
	const budget = 200 * (600 + 120)
	var bytes, scopes int
	for _, b := range batches {
		without := *b
		without.Scopes = nil
		bytes += b.Size() - without.Size()
		scopes += len(b.Scopes)
	}
	if bytes > budget || bytes < budget/3 {
		t.Errorf("scopes took %d bytes of a budget of %d", bytes, budget)
	}
	frames := Frames(batches)
	normal := slices.ContainsFunc(frames, func(frame uint64) bool { return frame > 9800 && frame%2 == 0 })
	if !slices.Contains(frames, 9001) || !normal {
		t.Errorf("the worst frame, or a late normal one, is not among %v", frames[len(frames)-100:])
	}
	if counted := uint64(scopes) + dropped; counted < 25_000 || counted > 50_000 {
		t.Errorf("%d scopes were sent and %d counted as dropped, of 25,000 in hitches and as many beside them", scopes, dropped)
	}
}

// WantOnlyInnerInOuter judges a run in which many threads named worker record Inner within Outer.
func WantOnlyInnerInOuter(t *testing.T, batches []*telemetry.Batch) {
	t.Helper()
	paths, expected := Paths(batches), regexp.MustCompile(`^\d+ worker( \d+)?: Outer( \(.*\))?( > Inner)?$`)
	if len(paths) < 1000 {
		t.Errorf("only %d scopes arrived", len(paths))
	}
	for _, path := range paths {
		if !expected.MatchString(path) {
			t.Fatalf("got %q", path)
		}
	}
}
