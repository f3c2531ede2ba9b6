package capture_test

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/dev/testenv"
)

func TestRealCapturesMatchTheirFigures(t *testing.T) {
	dir := testenv.Shared(t, "captures")
	expected, err := os.ReadFile(filepath.Join(dir, "EXPECTED.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(expected)), "\n")[1:] {
		cells := strings.Split(line, "\t")
		t.Run(cells[0], func(t *testing.T) {
			got := loadWith(t, filepath.Join(dir, cells[0]), capture.Options{})
			d := analysis.Distribute(got.FrameMS)
			for i, figure := range []float64{float64(d.Count), d.Mean, d.P50, d.P95, d.P99, d.Max} {
				if want, _ := strconv.ParseFloat(cells[i+1], 64); math.Abs(figure-want) > 1e-4 {
					t.Errorf("column %d is %v, want %v", i+2, figure, want)
				}
			}
			wantEqual(t, "sampled", got.Run.Sampled, strings.Contains(cells[7], "SAMPLED") || got.Format == "profilegpu")
			if got.Format == "mangohud" && got.Run.Sampled && !strings.Contains(cells[7], strconv.FormatFloat(got.Seconds, 'f', 3, 64)) {
				t.Errorf("it spans %v s, but its basis is %q", got.Seconds, cells[7])
			}
			if warnings := strings.Join(got.Warnings, "\n"); strings.Contains(warnings, "dropped") || strings.Contains(warnings, "not being") {
				t.Errorf("warnings: %s", warnings)
			}
		})
	}
}

func TestFrameViewsOwnFigures(t *testing.T) {
	got := whole(loadWith(t, testenv.Shared(t, "captures/presentmon/frameview-aw2-cap30.csv"), capture.Options{})).Metrics
	round := func(fps float64) float64 { return math.Round(fps*1000) / 1000 }
	wantEqual(t, "average, 1% and 0.1% lows", []float64{round(got.AverageFPS), round(got.Low1.FrameView), round(got.Low01.FrameView)},
		[]float64{30, 28.758, 27.697})
}

func TestTheDesktopCaptureIsGPUBound(t *testing.T) {
	got := loadWith(t, testenv.Shared(t, "captures/unreal-csv/ue55-desktop-pipeline.csv"), capture.Options{})
	wantEqual(t, "bound", analysis.Explain(analysis.Means{}, whole(got).Means(), analysis.ExplainOptions{}).Bound, "gpu_ms")
}
