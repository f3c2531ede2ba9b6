package calltree

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/telemetry"
)

func TestNesting(t *testing.T) {
	for _, c := range []struct{ name, scopes, want, warning string }{
		{"in any order", "C 3 1; io:L 0 9; D 6 2; A 0 10; B 2 3", "A/0/5 B/1/2 C/2/1 D/1/2 L/0/9", ""},
		{"the same times", "A 0 4; B 0 4", "A/0/0 B/1/4", ""},
		{"end to start", "A 0 4; B 4 4; Z 8 0", "A/0/4 B/0/4 Z/0/0", ""},
		{"a child rounded past its parent", "A 0 4; B 1 3.001", "A/0/1 B/1/3", ""},
		{"begun before the frame", "io:L -30 35", "L/0/35", ""},
		{"a child well past its parent", "A 0 10; B 1 9.5", "A/0/1 B/1/9", "overlap"},
		{"overlapping", "A 0 6; B 4 6", "A/0/4 B/0/6", "overlap"},
		{"outlasting", "A 10 30", "A/0/30", "outlast"},
		{"a clock that differs a little", "A 0 16.9", "A/0/17", ""},
	} {
		tree := frame(16, c.scopes)
		var got []string
		for _, n := range tree.Nodes {
			got = append(got, fmt.Sprintf("%s/%d/%.0f", n.Name, n.Depth, n.SelfMS))
		}
		warnings := strings.Join(tree.Warnings(), " ")
		if strings.Join(got, " ") != c.want || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%s: got %s, with the warnings %q", c.name, got, warnings)
		}
	}
}

// wantSound checks what must hold of any scopes at all.
func wantSound(t *testing.T, h *History, tree *Tree) {
	t.Helper()
	for i, n := range tree.Nodes {
		if n.SelfMS < 0 || n.Parent >= i {
			t.Fatalf("node %d is %+v", i, n)
		}
		if n.Parent < 0 {
			continue
		}
		if p := tree.Nodes[n.Parent]; p.Thread != n.Thread || p.Depth+1 != n.Depth || p.StartMS > n.StartMS || p.EndMS < n.EndMS {
			t.Fatalf("%+v is not within %+v", n, p)
		}
	}
	ms := tree.UnmeasuredMS()
	for _, self := range tree.SelfTimes() {
		if self.Thread == tree.MainThread() {
			ms += self.MS
		}
	}
	if math.Abs(ms-tree.FrameMS) > 1e-6*(1+tree.FrameMS) {
		t.Fatalf("self and unmeasured time add up to %v in a frame of %v: %+v", ms, tree.FrameMS, tree.Nodes)
	}
	causes := h.Blame(tree, 16).Causes
	for i, c := range causes {
		if !(c.MS > 0) || math.IsInf(c.MS, 0) || i > 0 && c.MS > causes[i-1].MS {
			t.Fatalf("causes %+v of %+v", causes, tree.Nodes)
		}
	}
	h.Add(tree)
}

func TestAnyScopesMakeASoundTree(t *testing.T) {
	r, names := rand.New(rand.NewPCG(1, 2)), strings.Fields("Tick Wait Sync Job Load")
	var h History
	for number := range uint64(5000) {
		ms := []float64{16, 16, 90}[r.IntN(3)]
		scopes := make([]telemetry.Scope, r.IntN(12))
		for i := range scopes {
			scopes[i] = telemetry.Scope{
				Frame: number, Thread: []string{"", "a", "b"}[r.IntN(3)], Name: names[r.IntN(len(names))],
				StartMS: float32(r.IntN(int(ms)+10) - 5), MS: float32(r.IntN(int(ms))),
			}
		}
		wantSound(t, &h, Nest(scopes, ms))
	}
}

// FuzzScopes takes whatever the decoder accepts through nesting and blame.
func FuzzScopes(f *testing.F) {
	seed := &telemetry.Batch{Run: telemetry.Run{ID: "r", Game: "g"}, FrameMS: []float32{16, 86}}
	for number, text := range []string{"Tick 0 14; Wait 6 2; w:Job 3 4", "Tick 0 84; Wait 6 72; w:Job 3 74; w:Load@a 5 70"} {
		for _, n := range frame(0, text).Nodes {
			n.Frame = uint64(number)
			seed.Scopes = append(seed.Scopes, n.Scope)
		}
	}
	for _, encode := range []func() ([]byte, error){seed.Marshal, seed.MarshalJSON} {
		body, err := encode()
		if err != nil {
			f.Fatal(err)
		}
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		b, err := telemetry.Decode(body)
		if err != nil {
			return
		}
		var h History
		count := 0
		for tree := range Trees(b) {
			wantSound(t, &h, tree)
			count += len(tree.Nodes)
			if slices.ContainsFunc(tree.Nodes, func(n Node) bool { return n.Depth >= telemetry.MaxScopeDepth }) {
				t.Fatal("it is deeper than the limit")
			}
		}
		if count != len(b.Scopes) {
			t.Fatalf("the trees hold %d of %d scopes", count, len(b.Scopes))
		}
	})
}

// BenchmarkFrame is what a frame of 20,000 scopes costs the daemon, if it is normal and if it is a hitch.
func BenchmarkFrame(b *testing.B) {
	scopesOf := func(stallMS float32) (scopes []telemetry.Scope) {
		for i := range 20_000 {
			scopes = append(scopes, telemetry.Scope{Thread: fmt.Sprint("w", i/2500), Name: fmt.Sprint("Job", i%500), StartMS: float32(i%2500) / 200, MS: 0.004})
		}
		scopes = append(scopes, telemetry.Scope{Name: "Wait", StartMS: 13, MS: 1 + stallMS}, telemetry.Scope{Thread: "w1", Name: "Nav", StartMS: 13, MS: 0.9 + stallMS})
		return inOrder(scopes)
	}
	var h History
	normal, slow := scopesOf(0), scopesOf(70)
	b.Run("normal", func(b *testing.B) {
		for b.Loop() {
			h.Add(Nest(normal, 16))
		}
	})
	b.Run("hitch", func(b *testing.B) {
		for b.Loop() {
			h.Blame(Nest(slow, 86), 16)
		}
	})
}
