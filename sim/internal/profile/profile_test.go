package profile

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/telemd/telemd/sim/internal/device"
	"github.com/telemd/telemd/sim/internal/setting"
	"github.com/telemd/telemd/sim/internal/world"
)

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func TestAHigherChoiceHidesEveryLowerOne(t *testing.T) {
	random := func(rng *rand.Rand) Launch {
		return Launch{
			FlagLevel: pick(rng, None, None, None, Low, Medium, High, Epic), Editor: rng.IntN(4) == 0,
			UserLevel: pick(rng, None, None, Low, Medium), DeviceProfile: pick(rng, Windows, SteamDeck, Console),
			StoredIndex: pick(rng, NeverMeasured, 49.9, 319.9, 320, 900), TrueIndex: 700 * rng.Float64(),
			FlagScale: pick(rng, 0.0, 0, 85), MediumIndex: 320, LowScale: 70, DeckScale: 60,
		}
	}
	for seed := range uint64(2000) {
		rng := world.Stream(seed, "test")
		launch, other := random(rng), random(rng)
		// other keeps its own random values below the choice that decides.
		other.FlagLevel = launch.FlagLevel
		source := "flag"
		if launch.FlagLevel == None {
			other.Editor, source = launch.Editor, "editor"
			if !launch.Editor {
				other.UserLevel, source = launch.UserLevel, "user"
				if launch.UserLevel == None {
					other.DeviceProfile, source = launch.DeviceProfile, "device"
					if launch.DeviceProfile != SteamDeck {
						other, source = launch, "benchmark"
					}
				}
			}
		}
		got := launch.Choose()
		if got.LevelSource != source || got.Level != other.Choose().Level {
			t.Fatalf("%+v chose %+v; want the source %s, and the level of %+v", launch, got, source, other)
		}
		if (got.Level == High || got.Level == Epic) && source != "flag" {
			t.Fatalf("%+v reached %s without the flag", launch, got.Level)
		}
		if launch.FlagScale > 0 && got.Scale != launch.FlagScale {
			t.Fatalf("%+v ignored the scale flag: %+v", launch, got)
		}
	}
}

func TestTheHighestPriorityWinsInAnyOrder(t *testing.T) {
	for seed := range uint64(500) {
		rng := world.Stream(seed, "test")
		var cvar Cvar
		latest := map[Priority]float64{}
		highest := ByScalability
		for range 1 + rng.IntN(8) {
			by, value := pick(rng, ByScalability, ByGameSetting, ByDeviceProfile, ByCommandLine), rng.Float64()
			cvar.Set(value, by)
			latest[by], highest = value, max(highest, by)
		}
		if cvar.Value != latest[highest] {
			t.Fatalf("seed %d: the value is %v, want %v", seed, cvar.Value, latest[highest])
		}
	}
}

func TestStartUpResolvesTheSettings(t *testing.T) {
	pairs := func(text string) map[string]string {
		m := map[string]string{}
		for pair := range strings.FieldsSeq(text) {
			name, value, _ := strings.Cut(pair, "=")
			m[name] = value
		}
		return m
	}
	f := func(deviceName, set, want string) {
		t.Helper()
		s := setting.New(pairs(set))
		for _, d := range device.All() {
			if d.Name == deviceName {
				Configure(s, d)
			}
		}
		for name, value := range pairs(want) {
			if got := s.Values()[name]; got != value {
				t.Errorf("%s with %q: %s is %q, want %q", deviceName, set, name, got, value)
			}
		}
	}
	f("pc", "", "scalability_level=medium scalability_source=benchmark resolution_scale=100 water.resolution=384")
	f("gtx1070", "", "scalability_level=low gpu_index=255 resolution_scale=70 sg.EffectsQuality=0 r.ViewDistanceScale=1")
	f("pc", "gpu_index=319.9", "scalability_level=low")
	f("pc", "gpu_index=50.1", "scalability_level=low")
	f("pc", "gpu_index=50.0", "scalability_level=medium gpu_index=566")
	f("gtx1070", "gpu_index=320", "scalability_level=medium")
	f("gtx1070", "scalability.editor=true scalability.user=low", "scalability_level=medium sg.EffectsQuality=1")
	f("deck", "", "scalability_level=low scalability_source=device gpu_index=50 resolution_scale=60 "+
		"water.resolution=16 grass.resolution=128 wind.resolution=256 r.ViewDistanceScale=0.6 effects.max_texture=512")
	f("deck", "scalability_level=epic", "r.ViewDistanceScale=0.6 sg.ShadowQuality=3 resolution_scale=100")
	f("deck", "r.viewdistancescale=0.9 resolution_scale=80", "r.ViewDistanceScale=0.9 resolution_scale=80 resolution_scale_source=flag")
	f("deck", "device_profile=Windows", "scalability_source=benchmark resolution_scale=70 water.resolution=384")
}
