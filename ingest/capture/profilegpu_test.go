package capture_test

import (
	"strings"
	"testing"

	"github.com/telemd/telemd/ingest/capture"
)

const oldDump = `[2026.03.02-03.00.00:000][ 10]LogInit: Login id 5f3a at C:\Users\ann
[2026.03.02-03.00.01:000][295]LogRHI: Perf marker hierarchy, total GPU time 384.92ms
[2026.03.02-03.00.01:000][295]LogRHI: Warning: 100.0% 9.00ms   Frame 812 40 draws 10 prims 5 verts
[2026.03.02-03.00.01:000][295]LogRHI: Warning:  2.1% 8.00ms   Scene 38 draws
[2026.03.02-03.00.01:000][295]LogRHI: Warning:     1.0% 4.00ms   ShadowDepths 3 dispatches
[2026.03.02-03.00.01:000][295]LogRHI: Warning:        0.5% 1.50ms   Atlas 2048x2048
[2026.03.02-03.00.01:000][295]LogRHI: Warning:        0.5% 2.00ms   Atlas 512x512
[2026.03.02-03.00.01:000][295]LogNet: 12.0% 3.00ms   not a pass
[2026.03.02-03.00.01:000][295]LogRHI: Warning:    30.0% 3.00ms   Water(High) 8x8x1 groups
[2026.03.02-03.00.01:000][295]LogRHI: Warning:  0.2% 0.50ms   SlateUI 2 draws
`

const newDump = `LogRHI: Display: Compute pipeline 0 - GPU 0
LogRHI: Display: ┃ 0 │ 4 │ 100.0% ┊ ██ │ 0.000 ms ┃ 0 │ 4 │ 100.0% ┊ ██ │ 7.000 ms ┃ <root> ┃
LogRHI: Display: GPU Profile for Frame 88 - Graphics pipeline 0 - GPU 0
LogRHI: Display:     - Frame Time : 12.00ms
LogRHI: Display: ┃ Exclusive                       ┃ Inclusive                        ┃        ┃
LogRHI: Display: ┃ Draws │ Dsptch │ Percent │ Time ┃ Draws │ Dsptch │ Percent │ Time  ┃ Events ┃
LogRHI: Display: ┃ 0 │ 0 │ 8.3% ┊    │ 1.000 ms ┃ 9 │ 1 │ 100.0% ┊ ██ │ 12.000 ms ┃ <root> ┃
LogRHI: Display: ┃ 0 │ 0 │ 0.0% ┊    │ 0.000 ms ┃ 9 │ 1 │  91.7% ┊ ██ │ 11.000 ms ┃    SceneRender - ViewFamilies ┃
LogRHI: Display: ┃ 8 │ 0 │ 75.0% ┊ █ │ 9.000 ms ┃ 8 │ 0 │  75.0% ┊ █  │  9.000 ms ┃       BasePass ┃
LogRHI: Display: ┃ 1 │ 1 │ 16.7% ┊   │ 2.000 ms ┃ 1 │ 1 │  16.7% ┊    │  2.000 ms ┃       14 Other Children ┃
LogRHI: Display: Copy pipeline 0 - GPU 0
LogRHI: Display: ┃ 0 │ 0 │ 100.0% ┊ █ │ 3.000 ms ┃ 0 │ 0 │ 100.0% ┊ █ │ 3.000 ms ┃    Upload ┃
`

func TestProfileGPUTree(t *testing.T) {
	got := load(t, oldDump+strings.ReplaceAll(oldDump, "00.01:", "00.31:"))
	wantValues(t, got, "frame_ms", 9, 9)
	wantValues(t, got, "gpu/ShadowDepths", 4, 4)
	wantValues(t, got, "gpu/ShadowDepths/Atlas", 3.5, 3.5)
	wantValues(t, got, "gpu/Water", 3, 3)
	wantValues(t, got, "gpu/SlateUI", 0.5, 0.5)
	wantValues(t, got, "gpu/Unaccounted", 1.5, 1.5)
	wantEqual(t, "stats, sampled, seconds", []any{len(got.Stats), got.Run.Sampled, got.Seconds}, []any{6, true, 30.0})
	wantEqual(t, "the parent of a marker within a pass", got.Stats[2].Parent, "gpu/ShadowDepths")
}

func TestProfileGPUTable(t *testing.T) {
	const exclusiveOnly = "GPU Profile for Frame 1 - Graphics pipeline 0 - GPU 0\n| Exclusive | |\n+---+---+\n" +
		"| 1.000 ms | <root> |\n| 9.000 ms |    BasePass |\n| 2.000 ms |    3 Other Children |\n"
	const unformatted = "LogRHI: GPU Profile for Frame 1 - Graphics pipeline 0 - GPU 0\nLogRHI: 100.0% 12.00ms   <root>\n" +
		"LogRHI:    75.0% 9.00ms + 0.25 Wait   BasePass\nLogRHI:    16.7% 2.00ms   3 Other Children\n"
	for _, dump := range []string{newDump, strings.NewReplacer("┃", "|", "│", "|", "┊", "|").Replace(newDump), exclusiveOnly, unformatted} {
		got := load(t, dump)
		wantValues(t, got, "frame_ms", 12)
		wantValues(t, got, "gpu/BasePass", 9)
		wantValues(t, got, "gpu/Other", 2)
		wantValues(t, got, "gpu/Unaccounted", 1)
		wantValues(t, got, "gpu/Upload")
	}
}

func TestAnAttachedLogKeepsOnlyItsDumps(t *testing.T) {
	kept, err := capture.ReadAttachment(t.Context(), file(t, "keep.log", oldDump), 1<<20)
	wantEqual(t, "error, lines, login", []any{err, strings.Count(string(kept), "\n"), strings.Contains(string(kept), "5f3a")}, []any{nil, 8, false})
	for _, content := range []string{oldDump, png + strings.Repeat("x", 100), "notes"} {
		if _, err := capture.ReadAttachment(t.Context(), file(t, "a", content), 100); err == nil {
			t.Errorf("%.20q was attached", content)
		}
	}
}
