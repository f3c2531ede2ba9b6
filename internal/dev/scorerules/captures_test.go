package main

import (
	"math"
	"slices"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/telemetry"
)

func loadCapture(t *testing.T, file, device string) *analysis.Recording {
	t.Helper()
	loaded, _, err := capture.Load(t.Context(), testenv.Shared(t, "captures/"+file), capture.Options{Run: telemetry.Run{Game: "g", Device: device}})
	if err != nil {
		t.Fatal(err)
	}
	return &loaded[0].Recording
}

func TestRealCaptures(t *testing.T) {
	raises := func(file, device string, want ...string) {
		t.Helper()
		r := loadCapture(t, file, device)
		evaluator := rules.New(r.Run, nil)
		for _, span := range r.Spans {
			b := &telemetry.Batch{
				FirstFrame: r.Frame[span.From], Zone: span.Zone, Phase: span.Phase,
				FrameMS: r.FrameMS[span.From:span.To], TimeMS: r.TimeMS[span.From:span.To],
			}
			b.Events = slices.DeleteFunc(slices.Clone(r.Events), func(e telemetry.Event) bool { return e.Frame < b.FirstFrame || e.Frame >= b.EndFrame() })
			for _, stat := range r.Stats {
				stat.Values = stat.Values[span.From:span.To]
				b.Stats = append(b.Stats, stat)
			}
			evaluator.Observe(b)
		}
		var got []string
		for _, f := range evaluator.Finish(false) {
			got = append(got, f.Rule)
			t.Logf("%s: %s. %s", file, f.Title, f.Detail)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s on %s raised %q, want %q", file, device, got, want)
		}
	}
	raises("presentmon/frameview-aw2-cap30.csv", "deck")
	raises("presentmon/ocat-metro.csv", "pc")
	raises("presentmon/pm1x-game-and-dwm.csv", "pc")
	raises("mangohud/overwatch-run1.csv", "pc")
	raises("capframex/judgment-170.json", "deck")
	// Its presents are uneven, but vsync shows 99% of them on time.
	raises("capframex/judgment-170.json", "pc")
	raises("unreal-csv/ue5-resaved-by-pandas.csv", "deck")
	// Its one sample of 61 ms is not a hitch.
	raises("mangohud/local-068-interval100-uptime-first-frame.csv", "pc")

	raises("presentmon/frameview-aw2-cap30.csv", "pc", "frame-overrun")
	raises("unreal-csv/ue5-resaved-by-pandas.csv", "pc", "frame-overrun")
	raises("mangohud/local-068-versioned-perframe.csv", "pc", "hitch")
}

func TestFrameViewsOwnSummary(t *testing.T) {
	m := loadCapture(t, "presentmon/frameview-aw2-cap30.csv", "deck").Summarize(analysis.SummaryOptions{}).Zones[0].Metrics
	for want, got := range map[float64]float64{30.000: m.AverageFPS, 28.758: m.Low1.FrameView, 27.697: m.Low01.FrameView, 29.024: m.Low1.FrameViewFPS} {
		if math.Abs(got-want) > 0.001 {
			t.Errorf("got %.4f fps where FrameView has %.3f", got, want)
		}
	}
}

func TestARenderThreadThatWaitsIsNotTheBound(t *testing.T) {
	means := loadCapture(t, "unreal-csv/ue55-desktop-pipeline.csv", "pc").Summarize(analysis.SummaryOptions{AllPhases: true}).Zones[0].Means()
	if x := analysis.Explain(analysis.Means{}, means, analysis.ExplainOptions{}); x.Bound != "gpu_ms" || math.Abs(x.BoundMS-20.1) > 0.05 {
		t.Errorf("bound by %s at %.2f ms, want gpu_ms at 20.1", x.Bound, x.BoundMS)
	}
}
