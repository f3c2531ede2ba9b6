package telemetry

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/telemd/telemd/telemetry/internal/wirepb"
)

func scoped() *Batch {
	b := stairs()
	b.Scopes = []Scope{
		{Frame: 1020, Thread: GameThread, Name: "AI::Tick", StartMS: 2, MS: 3},
		{Frame: 1022, Thread: GameThread, Name: "AI::Tick", StartMS: 2, MS: 44},
		{Frame: 1022, Thread: GameThread, Name: "Path::Rebuild", Subject: "Goblin", StartMS: 2, MS: 41.2},
		{Frame: 1022, Thread: "async", Name: "Load", Subject: "crypt.pak", StartMS: -4, MS: 90},
	}
	return b
}

func TestScopesInEveryEncodingAndAnyOrder(t *testing.T) {
	sent := scoped()
	slices.Reverse(sent.Scopes)
	sent.Scopes[1].Thread = ""
	wantBatch(t, must(sent.Marshal()), scoped())
	wantBatch(t, must(json.Marshal(sent)), scoped())
	wantBatch(t, must(protojson.Marshal(sent.toProto())), scoped())
	wantBatch(t, must(protojson.MarshalOptions{UseProtoNames: true}.Marshal(sent.toProto())), scoped())

	spelledOut := stairs().toProto()
	for _, s := range sent.Scopes {
		spelledOut.Scopes = append(spelledOut.Scopes,
			&wirepb.Scope{Frame: s.Frame, Thread: s.Thread, Name: s.Name, Subject: s.Subject, StartMs: s.StartMS, Ms: s.MS})
	}
	wantBatch(t, must(spelledOut.MarshalVT()), scoped())
}

func withScopes(count int, scope func(i int) Scope) *Batch {
	b := &Batch{Run: Run{ID: "a", Game: "g"}, FrameMS: []float32{16}}
	for i := range count {
		b.Scopes = append(b.Scopes, scope(i))
	}
	return b
}

func TestEachScopeLimitCanBeReachedAndNotPassed(t *testing.T) {
	for limit, scope := range map[int]func(int) Scope{
		MaxBatchScopes:  func(i int) Scope { return Scope{Name: strings.Repeat("n", 200), StartMS: float32(i), MS: 1} },
		MaxScopeNames:   func(i int) Scope { return Scope{Name: fmt.Sprint("n", i)} },
		MaxScopeThreads: func(i int) Scope { return Scope{Name: "n", Thread: fmt.Sprint("t", i), MS: 1} },
		MaxScopeDepth:   func(i int) Scope { return Scope{Name: "n", StartMS: float32(-i), MS: float32(2*i + 1)} },
	} {
		if _, err := Decode(must(withScopes(limit, scope).Marshal())); err != nil {
			t.Errorf("at the limit of %d: %v", limit, err)
		}
		if _, err := Decode(must(withScopes(limit+1, scope).Marshal())); err == nil || !strings.Contains(err.Error(), fmt.Sprint("limit of ", limit)) {
			t.Errorf("past the limit of %d: %v", limit, err)
		}
	}
	staircase := withScopes(2*MaxScopeDepth, func(i int) Scope { return Scope{Name: "n", StartMS: float32(i), MS: 5} })
	if err := staircase.Validate(); err != nil {
		t.Errorf("scopes that only overlap are not deep: %v", err)
	}
}

func TestScopeRefusalsNameTheCause(t *testing.T) {
	for scope, reason := range map[string]string{
		`{"frame": 5, "ms": 1}`:                                    "scopes[0]: it has no name",
		`{"name": "a", "ms": 1}`:                                   "from the start of the run",
		`{"frame": 5, "name": "a", "ms": -1}`:                      "ms is -1",
		`{"frame": 5, "name": "a", "ms": null}`:                    "ms is NaN",
		`{"frame": 5, "name": "a", "start_ms": 1.7e12}`:            "from the start of its frame",
		`{"frame": 5, "name_ref": 1}`:                              "refers to text 1, and scope_texts holds 0",
		`{"frame": 5, "name": 7}`:                                  "scopes.name cannot be",
		`{"frame": 5, "name": "` + strings.Repeat("n", 513) + `"}`: "limit of 512",
	} {
		_, err := Decode([]byte(`{"run": {"id": "a", "game": "g"}, "first_frame": 5, "frame_ms": [1], "scopes": [` + scope + `]}`))
		if err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%.60s: got %v, want %q", scope, err, reason)
		}
	}
}
