package analysis

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/telemd/telemd/telemetry"
)

type ms map[string]float64

func (m ms) means() (means Means) {
	for name, mean := range m {
		if name == telemetry.FrameStat {
			means.FrameMS = mean
			continue
		}
		means.Stats = append(means.Stats, StatMean{telemetry.Describe(name), mean})
	}
	return means
}

func spell(t *testing.T, x Explanation) string {
	t.Helper()
	parts, total := []string{fmt.Sprintf("bound %q, %s %+.1f:", x.Bound, x.Stat, x.AddedMS)}, x.UnexplainedMS
	for _, cause := range append(x.Causes, x.Savings...) {
		parts, total = append(parts, fmt.Sprintf("%s %s %+.1f,", cause.Name, cause.Kind, cause.MS)), total+cause.MS
	}
	near(t, "the sum of the shares", total, x.AddedMS, 1e-9)
	return strings.Join(parts, " ") + fmt.Sprintf(" rest %.1f", math.Round(10*x.UnexplainedMS)/10+0)
}

func TestExplain(t *testing.T) {
	for name, c := range map[string]struct {
		before, after ms
		opts          ExplainOptions
		want          string
	}{
		"only the bound is split": {
			before: ms{"frame_ms": 30, "gpu_ms": 29, "gpu/Shadows": 5, "gpu/Water": 2, "game_ms": 10, "cpu/ai": 5},
			after:  ms{"frame_ms": 38, "gpu_ms": 37, "gpu/Shadows": 10, "gpu/Water": 4, "game_ms": 20, "cpu/ai": 15},
			want:   `bound "gpu_ms", gpu_ms +8.0: gpu/Shadows cost +5.0, gpu/Water cost +2.0, rest 1.0`,
		},
		"waits are not work": {
			before: ms{"frame_ms": 20, "gpu_ms": 18, "render_ms": 8, "wait/render": 12},
			after:  ms{"frame_ms": 22.4, "gpu_ms": 20.1, "render_ms": 8.7, "wait/render": 14.4},
			want:   `bound "gpu_ms", gpu_ms +2.4: gpu_ms cost +2.1, rest 0.3`,
		},
		"a parent is not counted with its children": {
			before: ms{"frame_ms": 16, "game_ms": 16, "cpu/spawn": 1, "spawn/ms": 0.5},
			after:  ms{"frame_ms": 60, "game_ms": 60, "cpu/spawn": 45, "spawn/ms": 40.5},
			want:   `bound "game_ms", game_ms +44.0: spawn/ms cost +40.0, cpu/spawn cost +4.0, rest 0.0`,
		},
		"more agents and dearer agents, with no totals": {
			before: ms{"frame_ms": 12, "tier/enemy/full": 10, "tier_ms/enemy/full": 10},
			after:  ms{"frame_ms": 26, "tier/enemy/full": 20, "tier_ms/enemy/full": 24},
			want:   `bound "game_ms", game_ms +14.0: tier_ms/enemy/full count +10.0, tier_ms/enemy/full cost +4.0, rest 0.0`,
		},
		"a tier that was empty": {
			before: ms{"frame_ms": 2, "tier/enemy/full": 0, "tier_ms/enemy/full": 0},
			after:  ms{"frame_ms": 12, "tier/enemy/full": 10, "tier_ms/enemy/full": 10},
			want:   `bound "game_ms", game_ms +10.0: tier_ms/enemy/full count +10.0, rest 0.0`,
		},
		"a thread uses up its slack first": {
			before: ms{"frame_ms": 30, "gpu_ms": 30, "game_ms": 10, "cpu/ai": 5},
			after:  ms{"frame_ms": 50, "gpu_ms": 30, "game_ms": 50, "cpu/ai": 45},
			want:   `bound "game_ms", game_ms +40.0: cpu/ai cost +40.0, rest 0.0`,
		},
		"a frame cap hides it": {
			before: ms{"frame_ms": 33, "gpu_ms": 25, "game_ms": 10, "cpu/ai": 5},
			after:  ms{"frame_ms": 33, "gpu_ms": 25, "game_ms": 13, "cpu/ai": 8},
			opts:   ExplainOptions{Stat: "Game_MS"},
			want:   `bound "gpu_ms", game_ms +3.0: cpu/ai cost +3.0, rest 0.0`,
		},
		"no thread fills the frame": {
			before: ms{"frame_ms": 16, "gpu_ms": 12, "game_ms": 8},
			after:  ms{"frame_ms": 90, "gpu_ms": 12, "game_ms": 18},
			want:   `bound "", game_ms +74.0: game_ms cost +10.0, rest 64.0`,
		},
		"frame times alone": {before: ms{"frame_ms": 16}, after: ms{"frame_ms": 20}, want: `bound "", frame_ms +4.0: rest 4.0`},
		"passes captured on one side only": {
			before: ms{"frame_ms": 20, "gpu_ms": 20},
			after:  ms{"frame_ms": 22, "gpu_ms": 22, "gpu/BasePass": 9},
			want:   `bound "gpu_ms", gpu_ms +2.0: gpu_ms cost +2.0, rest 0.0`,
		},
		"a new pass, and one that is gone": {
			before: ms{"frame_ms": 20, "gpu_ms": 20, "gpu/BasePass": 9, "gpu/Bloom": 1, "gpu/Fog": math.NaN()},
			after:  ms{"frame_ms": 22, "gpu_ms": 22, "gpu/BasePass": 9, "gpu/Fog": 3},
			want:   `bound "gpu_ms", gpu_ms +2.0: gpu/Fog cost +3.0, gpu/Bloom cost -1.0, rest 0.0`,
		},
		"an improvement is told by the old bound": {
			before: ms{"frame_ms": 30, "gpu_ms": 30, "gpu/Water": 14, "game_ms": 20},
			after:  ms{"frame_ms": 20, "gpu_ms": 18, "gpu/Water": 2, "game_ms": 20},
			want:   `bound "game_ms", gpu_ms -12.0: gpu/Water cost -12.0, rest 0.0`,
		},
		"with nothing before, all of it, up to a limit": {
			after: ms{"frame_ms": 10, "gpu_ms": 10, "gpu/A": 5, "gpu/B": 3, "gpu/C": 1},
			opts:  ExplainOptions{MaxCauses: 2},
			want:  `bound "gpu_ms", gpu_ms +10.0: gpu/A cost +5.0, gpu/B cost +3.0, rest 2.0`,
		},
		"a stat that neither has": {opts: ExplainOptions{Stat: "rhi_ms"}, want: `bound "", rhi_ms +0.0: rest 0.0`},
	} {
		if got := spell(t, Explain(c.before.means(), c.after.means(), c.opts)); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestExplainFollowsDeclaredParents(t *testing.T) {
	means := func(cloth float64) Means {
		stat := func(name, parent string, mean float64) StatMean {
			return StatMean{telemetry.StatInfo{Name: name, Unit: "ms", Parent: parent}, mean}
		}
		return Means{FrameMS: 10 + cloth, Stats: []StatMean{
			stat("game_ms", "", 10+cloth), stat("Physics", "Game_ms", 2+cloth), stat("Cloth", "physics", cloth),
			stat("hen", "egg", cloth), stat("egg", "hen", cloth), stat("self", "self", cloth),
		}}
	}
	want := `bound "game_ms", game_ms +4.0: Cloth cost +4.0, rest 0.0`
	if got := spell(t, Explain(means(1), means(5), ExplainOptions{})); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
