package inspect_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/judge/inspect"
	"github.com/telemd/telemd/telemetry"
)

func inspectText(t *testing.T, content string, opts capture.Options) (inspect.Result, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a.csv")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return inspect.File(t.Context(), path, opts, nil)
}

func TestStartUpCountsInTheFiguresButRaisesNothing(t *testing.T) {
	r, err := inspectText(t, "EVENTS,FrameTime\n,9000\n,16\n,18\n", capture.Options{})
	if err != nil || r.Frames != 3 || r.FrameMS.Max != 9000 || r.DurationS != 9.034 || len(r.Findings) != 0 {
		t.Errorf("got %+v and %v, want 3 frames and no finding", r, err)
	}
}

func TestSkipTrimsTheFigures(t *testing.T) {
	const content = "EVENTS,FrameTime\n,500\n,500\n,16\n,18\n"
	r, err := inspectText(t, content, capture.Options{Skip: time.Second})
	if err != nil || r.Frames != 2 || r.Skipped != 2 || r.FrameMS.Mean != 17 || math.Abs(r.DurationS-0.034) > 1e-9 {
		t.Errorf("got %+v and %v, want 2 frames of 17 ms on average", r, err)
	}
	if _, err := inspectText(t, content, capture.Options{Skip: time.Minute}); err == nil || !strings.Contains(err.Error(), "leaves no frames") {
		t.Errorf("skipping it all: %v", err)
	}
}

func TestTheDeviceSetsTheTarget(t *testing.T) {
	content := "FrameTime,GPUTime,GPU/Fog\n" + strings.Repeat("25,24,20\n", 400)
	pc, _ := inspectText(t, content, capture.Options{Run: telemetry.Run{Device: "pc"}})
	if len(pc.Findings) != 1 || pc.Findings[0].Rule != "frame-overrun" || pc.Bound != "GPU-bound" || pc.Deck != nil {
		t.Errorf("on a PC: %+v, want a GPU-bound overrun", pc)
	}
	deck, _ := inspectText(t, content, capture.Options{Run: telemetry.Run{Device: "deck"}})
	if len(deck.Findings) != 0 || deck.Deck == nil || deck.Deck.Verdict != "pass" {
		t.Errorf("on a Deck: %+v, want a pass", deck)
	}
}

func TestALimiterIsNeitherTheCPUNorAFault(t *testing.T) {
	content := "Application,ProcessID,SwapChainAddress,FrameTime,CPUBusy,CPUWait,GPUBusy\n" + strings.Repeat("g.exe,1,0x1,24.9,24.7,0.2,7\ng.exe,1,0x1,25.1,24.9,0.2,7\n", 200)
	r, err := inspectText(t, content, capture.Options{})
	if err != nil || r.Bound != "capped" || len(r.Findings) != 1 || r.Findings[0].Severity != "info" {
		t.Errorf("got the bound %q, the findings %+v and the error %v, want a cap and a note of it", r.Bound, r.Findings, err)
	}
}

func TestAServerOnADeckGetsNoDeckVerdict(t *testing.T) {
	r, err := inspectText(t, "EVENTS,FrameTime\n,16\n,18\n", capture.Options{Run: telemetry.Run{Device: "deck", Role: telemetry.RoleServer}})
	if err != nil || r.Deck != nil {
		t.Errorf("got the verdict %+v and the error %v, want neither", r.Deck, err)
	}
}

func TestSteadyRealCapturesRaiseNothing(t *testing.T) {
	for file, device := range map[string]string{"frameview-aw2-cap30.csv": "deck", "ocat-metro.csv": "pc"} {
		r, err := inspect.File(t.Context(), testenv.Shared(t, "captures/presentmon/"+file), capture.Options{Run: telemetry.Run{Device: device}}, nil)
		if err != nil || len(r.Findings) > 0 {
			t.Errorf("%s on %s: findings %+v, error %v", file, device, r.Findings, err)
		}
	}
}
