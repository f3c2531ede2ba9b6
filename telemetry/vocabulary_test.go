package telemetry

import "testing"

func TestDescribe(t *testing.T) {
	implies := func(name, unit, better, parent string) {
		t.Helper()
		if got, want := Describe(name), (StatInfo{name, unit, better, parent}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	implies("GPU/BasePass", "ms", BetterLower, "gpu_ms")
	implies("cpu/enemy", "ms", BetterLower, "game_ms")
	implies("tier_ms/Enemy/full", "ms", BetterLower, "cpu/enemy")
	implies("spawn/filter_ms", "ms", BetterLower, "cpu/spawn")
	implies("wait/render", "ms", "", "")
	implies("sched/run_queue", "ms", "", "")
	implies("tier/enemy/low", "count", "", "")
	implies("pool/fish/misses", "count", BetterLower, "")
	implies("pool/fish/free", "count", "", "")
	implies("mem/textures", "MB", BetterLower, "")
	implies("gpu", "", "", "")
	implies("DrawCall/Basepass", "", "", "")
}

func TestWhatAStatDeclaresBeatsTheVocabulary(t *testing.T) {
	got := Stat{Name: "mem/free", Better: BetterHigher}.Info()
	if want := (StatInfo{Name: "mem/free", Unit: "MB", Better: BetterHigher}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestASensorIsNeverGatedNorACause(t *testing.T) {
	got := Stat{Name: "HW/power_W", Better: BetterLower, Parent: "gpu_ms"}.Info()
	if want := (StatInfo{Name: "HW/power_W", Unit: "W"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
