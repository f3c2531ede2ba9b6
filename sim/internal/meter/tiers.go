package meter

import "github.com/telemd/telemd/telemetry"

// Tiers is the stats of a system that sorts its agents into tiers.
type Tiers struct {
	Count  []*Value
	Cost   []*Cost
	System *Cost
	Ticks  *Value
	meter  *Meter
	system string
	names  []string
}

// Tiers registers a system's tiers, best first.
func (m *Meter) Tiers(system string, names []string) *Tiers {
	t := &Tiers{System: m.Cost("cpu/" + system), Ticks: m.Value("ticks/" + system), meter: m, system: system, names: names}
	for _, name := range names {
		t.Count = append(t.Count, m.Value("tier/"+system+"/"+name))
		t.Cost = append(t.Cost, m.Cost("tier_ms/"+system+"/"+name))
	}
	return t
}

// Move is one agent changing tier.
type Move struct {
	Entity               uint64
	From, To             int
	Reason, State, Class string
}

// Report sends a move as a tier event.
func (t *Tiers) Report(m Move) {
	t.meter.Event(telemetry.EventTier, t.system, m.Entity,
		"from", t.names[m.From], "to", t.names[m.To], "reason", m.Reason, "state", m.State, "class", m.Class)
}
