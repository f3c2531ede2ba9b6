package perception

import (
	"maps"
	"slices"

	"github.com/telemd/telemd/sim/internal/setting"
)

// Quality makes a guard cheaper without changing what it believes.
type Quality struct {
	IntervalScale, SenseScale float64
	// MaxSamples caps the sample points of a target, unless it is 0.
	MaxSamples int
	SkipLight  bool
}

// Config is how guards perceive. Distances are in units and times in seconds.
type Config struct {
	Policy   Policy
	Interval float64
	// Slowdown multiplies Interval in tiers 0 to 3.
	Slowdown  []float64
	Stagger   bool
	Scheduler Scheduler
	Grid      Grid

	Slots, Samples, Channels int
	Light, Async             bool
	VisionRange              float64
	HearingRange             float64
	VisionInterval           float64
	HearingInterval          float64
	// SoundMaxTier is the last tier that considers footsteps.
	SoundMaxTier int

	// Far replaces Near beyond SwapDistance, if Swap is on. A guard checks every SwapInterval.
	Near, Far                  Quality
	Swap                       bool
	SwapDistance, SwapInterval float64

	// From StatisticalTier on, a guard rolls for detection and traces nothing, if Statistical is on.
	Statistical                            bool
	StatisticalTier                        int
	StatisticalRate, StatisticalConfidence float64
}

// sizing is a starting point for a level of some size.
type sizing struct {
	interval, visionInterval    float64
	samples, slots, maxPerFrame int
	swap, statistical           bool
}

func sizings() map[string]sizing {
	return map[string]sizing{
		"1-10":   {interval: 0.1, samples: 5, slots: 16},
		"10-30":  {interval: 0.15, samples: 3, slots: 8},
		"30-80":  {interval: 0.2, samples: 3, slots: 4, visionInterval: 0.3},
		"80-200": {interval: 0.2, samples: 3, slots: 4, visionInterval: 0.3, swap: true},
		"200+":   {interval: 0.2, samples: 3, slots: 4, visionInterval: 0.3, swap: true, statistical: true, maxPerFrame: 12},
	}
}

// Configure declares the perception settings. A preset changes the defaults of the others.
func Configure(s *setting.Set) Config {
	preset := sizings()[s.Choice("perception.preset", "1-10", []string{"1-10", "10-30", "30-80", "80-200", "200+"}, "starting values for a level of so many guards")]
	policies := map[string]Policy{"balanced": Balanced, "distance": ByDistance, "captains": CaptainsFirst, "untiered": Untiered}
	seconds, units := setting.Seconds(), setting.Units()
	c := Config{
		Policy:   policies[s.Choice("perception.policy", "balanced", slices.Sorted(maps.Keys(policies)), "how a guard's significance is scored")],
		Interval: s.Number("perception.interval_s", preset.interval, setting.Range{Min: 0.01, Max: 60, Unit: "s"}, "time between passes at tier 0"),
		Slowdown: s.Numbers("perception.tier_slowdown", []float64{1, 2, 5, 20}, setting.Range{Min: 1, Max: 1000, Unit: "times"}, "multiplies that in tiers 0 to 3"),
		Stagger:  s.Switch("perception.stagger", true, "each guard starts at its own share of the interval"),
		Scheduler: Scheduler{
			MaxPerFrame: s.Int("perception.max_per_frame", preset.maxPerFrame, setting.Count(0, 1e4), "most passes in a frame, the rest being deferred; 0 is no cap"),
		},
		Grid: Grid{
			Cell:     s.Number("perception.grid_cell", 1500, units, "side of a cell of the grid of pawns; 0 is no grid"),
			MaxCells: s.Int("perception.grid_max_cells", 12, setting.Count(0, 100), "a range of more cells than this reads every pawn"),
		},
		Slots:           s.Int("perception.target_slots", preset.slots, setting.Count(1, 256), "most targets that a guard tracks"),
		Samples:         s.Int("perception.sample_points", preset.samples, setting.Count(1, 32), "points traced on each target"),
		Channels:        s.Int("perception.channels", 1, setting.Count(1, 8), "occlusion channels traced for each point"),
		Light:           s.Switch("perception.target_light", false, "one more trace a target, for its shadow"),
		Async:           s.Switch("perception.async_traces", false, "trace on a worker and see one pass late; needs one channel"),
		VisionRange:     s.Number("perception.vision_range", 3500, units, "how far a guard sees"),
		HearingRange:    s.Number("perception.hearing_range", 2500, units, "how far it hears"),
		VisionInterval:  s.Number("perception.vision_interval_s", preset.visionInterval, seconds, "least time between looks; 0 is every pass"),
		HearingInterval: s.Number("perception.hearing_interval_s", 0, seconds, "least time between listens; 0 is every pass"),
		SoundMaxTier:    s.Int("perception.sound_max_tier", 1, setting.Count(0, Suspended), "last tier that considers footsteps"),
		Near:            configureQuality(s, "quality", Quality{IntervalScale: 1, SenseScale: 1}),
		Far:             configureQuality(s, "far_quality", Quality{IntervalScale: 5, SenseScale: 1, MaxSamples: 1}),
		Swap:            s.Switch("perception.swap", preset.swap, "distant guards take the far quality profile"),
		SwapDistance:    s.Number("perception.swap_distance", 5000, units, "from how far away"),
		SwapInterval:    s.Number("perception.swap_interval_s", 2, seconds, "time between a guard's checks of that"),

		Statistical:           s.Switch("perception.statistical", preset.statistical, "the lowest tiers roll for detection and trace nothing"),
		StatisticalTier:       s.Int("perception.statistical_tier", 3, setting.Count(0, Suspended), "first tier that does"),
		StatisticalRate:       s.Number("perception.statistical_rate", 1, setting.Range{Max: 100, Unit: "per s"}, "rolls, before distance is weighed"),
		StatisticalConfidence: s.Number("perception.statistical_confidence", 0.5, setting.Share(), "awareness that a hit gives"),
	}
	return c
}

func configureQuality(s *setting.Set, prefix string, def Quality) Quality {
	scale := setting.Range{Min: 0.1, Max: 100, Unit: "times"}
	return Quality{
		IntervalScale: s.Number(prefix+".interval_scale", def.IntervalScale, scale, "multiplies the time between passes"),
		SenseScale:    s.Number(prefix+".sense_scale", def.SenseScale, scale, "multiplies each sense's interval"),
		MaxSamples:    s.Int(prefix+".max_samples", def.MaxSamples, setting.Count(0, 32), "caps the sample points; 0 is no cap"),
		SkipLight:     s.Switch(prefix+".skip_light", def.SkipLight, "leave out the trace for a target's shadow"),
	}
}

// Rolls reports whether a tier rolls for detection in place of its senses.
func (c *Config) Rolls(tier int) bool { return c.Statistical && tier >= c.StatisticalTier }

// IntervalOf is the time between a guard's passes, or 0 if it is suspended.
func (c *Config) IntervalOf(tier int, q Quality) float64 {
	const rollSlowdown, shortestRoll = 4, 0.25
	switch {
	case c.Rolls(tier):
		return max(rollSlowdown*c.Interval, shortestRoll)
	case tier == Suspended:
		return 0
	}
	return c.Interval * c.Slowdown[tier] * q.IntervalScale
}

// Traces is how many one look at some candidates takes.
func (c *Config) Traces(candidates int, q Quality) int {
	samples := c.Samples
	if q.MaxSamples > 0 {
		samples = min(samples, q.MaxSamples)
	}
	each := samples * c.Channels
	if c.Light && !q.SkipLight {
		each++
	}
	return min(candidates, c.Slots) * each
}

// TracesAsync reports whether traces leave the game thread, which several channels forbid.
func (c *Config) TracesAsync() bool { return c.Async && c.Channels == 1 }
