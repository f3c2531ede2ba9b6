package alias_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/telemd/telemd/internal/runs/alias"
	"github.com/telemd/telemd/telemetry"
)

func TestApplyRenamesScalesAndAddsOnce(t *testing.T) {
	absent := telemetry.Absent()
	m := alias.New(alias.Config{Stats: []alias.StatRule{
		{From: "AI/Num{tier}", To: "tier/enemy/{tier}"},
		{From: "AI/TickUs", To: "AI/TickMs", Scale: 0.001},
		{From: "AI/TickMs", To: "cpu/enemy"},
		{From: "Pool/*Miss", To: "pool/all/misses"},
		{From: "Fog", To: "gpu/Fog", Game: "other"},
		{From: "ping", To: "pong"},
		{From: "pong", To: "ping"},
	}})
	b := &telemetry.Batch{Run: telemetry.Run{Game: "keep"}, Stats: []telemetry.Stat{
		{Name: "ai/numFull", Values: []float32{3, 4, 5}},
		{Name: "AI/TickUs", Unit: "us", Values: []float32{2000, absent, 500}},
		{Name: "Pool/BoatMiss", Values: []float32{1, absent, absent}},
		{Name: "Pool/GullMiss", Values: []float32{2, 7, absent}},
		{Name: "Fog", Parent: "AI/TickMs", Values: []float32{1, 1, 1}},
		{Name: "ping", Values: []float32{9, 9, 9}},
	}}
	want := []telemetry.Stat{
		{Name: "tier/enemy/Full", Values: []float32{3, 4, 5}},
		{Name: "cpu/enemy", Values: []float32{2, absent, 0.5}},
		{Name: "pool/all/misses", Values: []float32{3, 7, absent}},
		{Name: "Fog", Parent: "cpu/enemy", Values: []float32{1, 1, 1}},
		{Name: "ping", Values: []float32{9, 9, 9}},
	}
	for pass := range 2 {
		m.Apply(b)
		if diff := cmp.Diff(want, b.Stats, cmpopts.EquateNaNs()); diff != "" {
			t.Fatalf("pass %d (-want +got):\n%s", pass, diff)
		}
	}
}

func TestEvent(t *testing.T) {
	m := alias.New(alias.Config{Events: []alias.EventRule{
		{From: "Tour/Enter {room}", Zone: "{room}", Phase: "play"},
		{From: "LoadMap*", Phase: "loading", Game: "keep"},
	}})
	f := func(m *alias.Map, game, text, want string) {
		t.Helper()
		if zone, phase := m.Event(game, text); zone+"|"+phase != want {
			t.Errorf("Event(%q, %q) = %q, %q, want %q", game, text, zone, phase, want)
		}
	}
	f(m, "keep", "tour/enter Great Hall", "Great Hall|play")
	f(m, "keep", "LoadMap /Game/Crypt", "|loading")
	f(m, "other", "LoadMap /Game/Crypt", "|")
	f(m, "keep", "GC", "|")
	f(nil, "keep", "LoadMap", "|")
}

func TestValidate(t *testing.T) {
	f := func(c alias.Config, want string) {
		t.Helper()
		if err := c.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Validate(%+v) = %v, want %q", c, err, want)
		}
	}
	stat := func(from, to string) alias.Config { return alias.Config{Stats: []alias.StatRule{{From: from, To: to}}} }
	f(stat("a", ""), "aliases.stats[0]: give both")
	f(stat("a{x", "b"), "brace")
	f(stat("a{x}", "b{y}"), "uses {y}")
	f(stat("a", "Frame_MS"), "cannot name a stat")
	f(stat("AI/{x}", "AI/new/{x}"), "its own result")
	f(alias.Config{Events: []alias.EventRule{{From: "a"}}}, "aliases.events[0]: give from")
	f(alias.Config{Events: []alias.EventRule{{From: "a", Phase: "boss"}}}, "use play")
	if err := (alias.Config{}).Validate(); err != nil {
		t.Errorf("the zero config: %v", err)
	}
}
