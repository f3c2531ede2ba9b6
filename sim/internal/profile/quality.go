package profile

import (
	"slices"

	"github.com/telemd/telemd/sim/internal/device"
	"github.com/telemd/telemd/sim/internal/setting"
)

// Quality is the values that the renderer's costs answer to.
type Quality struct {
	// Scale is the share of the screen's width and height that is drawn.
	Scale                              float64
	ViewDistance, Materials, Effects   float64
	Shadows, ShadowBias                float64
	LightFunctions, Radiosity, Scatter float64
	EffectsTexture                     float64
	WaterCells, GrassCells, WindCells  float64
}

// unset marks a layer that leaves a variable alone.
const unset = -1

type variable struct {
	name, about string
	into        *float64
	limits      setting.Range
	// byLevel holds the scalability values for Medium, High and Epic. Low is
	// Medium with the game's own overrides.
	byLevel [3]float64
	low     float64
	// pinned is the value in a handheld's device profile.
	pinned float64
}

func variables(q *Quality) []variable {
	level, cells := setting.Range{Max: 3, Unit: "level"}, setting.Range{Min: 16, Max: 2048, Unit: "cells"}
	flag := setting.Range{Max: 1, Unit: "0 or 1"}
	return []variable{
		{"r.ViewDistanceScale", "how far things are drawn", &q.ViewDistance, setting.Range{Min: 0.1, Max: 4, Unit: "times"}, [3]float64{1, 1.2, 1.5}, unset, 0.6},
		{"r.MaterialQualityLevel", "0 takes each material's cheap branch", &q.Materials, level, [3]float64{1, 1, 1}, unset, 0},
		{"sg.EffectsQuality", "fineness of fog and particles", &q.Effects, level, [3]float64{1, 2, 3}, 0, unset},
		{"sg.ShadowQuality", "fineness of shadows", &q.Shadows, level, [3]float64{1, 2, 3}, unset, unset},
		{"shadow.page_bias", "how much coarser shadow maps are drawn", &q.ShadowBias, level, [3]float64{0, 0, 0}, 1, unset},
		{"r.LightFunctionQuality", "0 draws lights without their patterns", &q.LightFunctions, level, [3]float64{1, 1, 2}, unset, 0},
		{"r.LumenScene.Radiosity", "light that bounces more than once", &q.Radiosity, flag, [3]float64{1, 1, 1}, unset, 0},
		{"pcg.Quality", "density of scattered foliage", &q.Scatter, level, [3]float64{1, 2, 3}, unset, 0},
		{"effects.max_texture", "largest texture of an effect", &q.EffectsTexture, setting.Range{Min: 64, Max: 8192, Unit: "pixels"}, [3]float64{2048, 2048, 4096}, unset, 512},
		{"water.resolution", "side of the water simulation's grid", &q.WaterCells, cells, [3]float64{384, 384, 384}, unset, 16},
		{"grass.resolution", "side of the grass simulation's grid", &q.GrassCells, cells, [3]float64{256, 256, 256}, unset, 128},
		{"wind.resolution", "side of the wind simulation's grid", &q.WindCells, cells, [3]float64{256, 256, 256}, unset, unset},
	}
}

// Configure declares the graphics settings, and resolves them as the game does at start-up.
func Configure(s *setting.Set, d device.Device) Quality {
	percent, index := setting.Range{Min: 10, Max: 200, Unit: "%"}, setting.Range{Max: 10_000, Unit: "index"}
	launch := Launch{
		DeviceProfile: s.Choice("device_profile", detect(d), []string{Windows, SteamDeck, Console}, "the device profile that the engine selects"),
		FlagLevel:     s.Choice("scalability_level", None, []string{None, Low, Medium, High, Epic}, "the level by launch flag, which beats every other choice"),
		FlagScale:     s.Number("resolution_scale", 0, setting.Range{Max: percent.Max, Unit: "%"}, "the resolution scale by launch flag; 0 takes the level's"),
		Editor:        s.Switch("scalability.editor", false, "play in the editor, which gets Medium"),
		UserLevel:     s.Choice("scalability.user", None, []string{None, Low, Medium}, "the level picked in the menu"),
		StoredIndex:   s.Number("gpu_index", NeverMeasured, index, "the GPU benchmark's saved result; exactly 50 means never measured"),
		TrueIndex:     d.GPUIndex(),
		MediumIndex:   s.Number("scalability.medium_index", 320, index, "a GPU index under this gets Low"),
		LowScale:      s.Number("scalability.low_scale", 70, percent, "resolution scale on Low"),
		DeckScale:     s.Number("scalability.deck_scale", 60, percent, "resolution scale on Low with the Deck's profile"),
	}
	choice := launch.Choose()
	s.Record("scalability_level", choice.Level)
	s.Record("scalability_source", choice.LevelSource)
	s.Record("resolution_scale", setting.Format(choice.Scale))
	s.Record("resolution_scale_source", choice.ScaleSource)
	s.Record("gpu_index", setting.Format(choice.Index))

	q := Quality{Scale: choice.Scale / 100}
	for _, v := range variables(&q) {
		var cvar Cvar
		// As in the engine, the device profile is applied first, and outlasts what follows.
		if v.pinned != unset && launch.DeviceProfile != Windows {
			cvar.Set(v.pinned, ByDeviceProfile)
		}
		cvar.Set(v.byLevel[max(slices.Index([]string{Medium, High, Epic}, choice.Level), 0)], ByScalability)
		if v.low != unset && choice.Level == Low {
			cvar.Set(v.low, ByGameSetting)
		}
		if asked := s.Number(v.name, cvar.Value, v.limits, v.about); s.Given(v.name) {
			cvar.Set(asked, ByCommandLine)
		}
		*v.into = cvar.Value
	}
	return q
}
