// Package profile chooses a game's graphics quality at start-up: the
// scalability level, the resolution scale and each console variable.
package profile

import "github.com/telemd/telemd/sim/internal/device"

// The scalability levels. None stands for no choice.
const (
	None   = "auto"
	Low    = "low"
	Medium = "medium"
	High   = "high"
	Epic   = "epic"
)

// The device profiles.
const (
	Windows   = "Windows"
	SteamDeck = "SteamDeck"
	Console   = "Switch"
)

// NeverMeasured is a placeholder that an old settings file holds for the GPU index.
const NeverMeasured = 50.0

// Launch is all that decides the level and the resolution scale.
type Launch struct {
	DeviceProfile string
	// FlagLevel and FlagScale come from the command line; None and 0 leave them unset.
	FlagLevel string
	FlagScale float64
	Editor    bool
	UserLevel string
	// StoredIndex is the benchmark's saved result, and TrueIndex what running it now would give.
	StoredIndex, TrueIndex float64
	// MediumIndex is the least index that gets Medium.
	MediumIndex float64
	// LowScale and DeckScale are Low's resolution scale, in percent, off and on the Deck.
	LowScale, DeckScale float64
}

// Choice is what a Launch leads to, and who decided it.
type Choice struct {
	Level, LevelSource string
	Scale              float64
	ScaleSource        string
	// Index is the GPU index after start-up.
	Index float64
}

// Choose picks the level and the resolution scale.
func (l Launch) Choose() Choice {
	c := Choice{Scale: 100, ScaleSource: "profile", Index: l.StoredIndex}
	switch {
	case l.FlagLevel != None:
		c.Level, c.LevelSource = l.FlagLevel, "flag"
	case l.Editor:
		c.Level, c.LevelSource = Medium, "editor"
	case l.UserLevel != None:
		c.Level, c.LevelSource = l.UserLevel, "user"
	case l.DeviceProfile == SteamDeck:
		c.Level, c.LevelSource = Low, "device"
	default:
		if c.Index == NeverMeasured {
			c.Index = l.TrueIndex
		}
		c.Level, c.LevelSource = Medium, "benchmark"
		if c.Index < l.MediumIndex {
			c.Level = Low
		}
	}
	switch {
	case l.FlagScale > 0:
		c.Scale, c.ScaleSource = l.FlagScale, "flag"
	case c.Level == Low && l.DeviceProfile == SteamDeck:
		c.Scale = l.DeckScale
	case c.Level == Low:
		c.Scale = l.LowScale
	}
	return c
}

func detect(d device.Device) string {
	switch d.Name {
	case device.Deck:
		return SteamDeck
	case device.Switch:
		return Console
	}
	return Windows
}
