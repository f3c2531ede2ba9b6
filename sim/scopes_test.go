package sim_test

import (
	"math"
	"slices"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/calltree"
	"github.com/telemd/telemd/sim"
)

func TestScopesNestAndAgreeWithTheStats(t *testing.T) {
	r := play(t, sim.Options{Faults: []string{"nav-rebuild", "late-shaders", "blocking-load"}, Seed: 1})
	scoped := 0
	for _, b := range r.batches {
		for tree := range calltree.Trees(b) {
			scoped++
			if warnings := tree.Warnings(); len(warnings) > 0 {
				t.Fatalf("frame %d: %v", tree.Frame, warnings)
			}
			for _, node := range tree.Nodes {
				if values := r.Values(node.Name); values != nil && math.Abs(float64(values[tree.Frame]-node.MS)) > 1e-3 {
					t.Errorf("frame %d: the scope %s takes %v ms, and the stat %v", tree.Frame, node.Name, node.MS, values[tree.Frame])
				}
			}
		}
	}
	within(t, "the share of frames with scopes", float64(scoped)/float64(len(r.Frame)), 0.005, 0.1)
}

func TestAHitchWithinACostIsFoundByItsScope(t *testing.T) {
	for fault, want := range map[string]analysis.ScopeDetail{
		"nav-rebuild":   {Thread: "worker 1", Path: "Jobs::Run > Nav::Update > Nav::RebuildTile"},
		"late-shaders":  {Thread: "render", Path: "render/DrawCalls > Material::Bind > Shader::CompilePipeline", Category: calltree.ShaderCompilation},
		"blocking-load": {Thread: "game", Path: "cpu/props > Props::Spawn > Assets::LoadSync", Category: calltree.BlockingLoad},
	} {
		stat := sim.Faults()[slices.IndexFunc(sim.Faults(), func(f sim.Fault) bool { return f.Name == fault })].Stat
		for _, device := range []string{"pc", "deck"} {
			findings := play(t, sim.Options{Faults: []string{fault}, Device: device, Seed: 1}).findings()
			if !slices.ContainsFunc(findings, func(f analysis.Finding) bool {
				if f.Rule != "hitch" || len(f.Causes) == 0 {
					return false
				}
				want.Subject = f.Causes[0].Subject
				return f.Causes[0].Name == stat && f.Causes[0].ScopeDetail == want && want.Subject != ""
			}) {
				t.Errorf("%s on %s: no hitch is put down to %s in %+v", fault, device, stat, findings)
			}
		}
	}
}
