package capture_test

import (
	"math"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/ingest/capture"
)

// These are faults that people have reported against other tools.

func whole(l capture.Loaded) analysis.ZoneSummary {
	zone, _ := l.Summarize(analysis.SummaryOptions{Sampled: l.Run.Sampled}).Zone("")
	return zone
}

func TestRowsThatWiden(t *testing.T) {
	got := load(t, "EVENTS,FrameTime\n,10\n,20,4\n,30,6\nEVENTS,FrameTime,GPU/Fog\n"+
		`[HasHeaderRowAtEnd],1,[commandline]," "a b.uproject" -x=1,2"`)
	wantValues(t, got, "frame_ms", 10, 20, 30)
	wantValues(t, got, "gpu/Fog", absent, 4, 6)
	wantEqual(t, "settings", got.Run.Settings, map[string]string{})
	wantEqual(t, "warnings", got.Warnings, []string{})
}

func TestFirstFrameHoldsStartUp(t *testing.T) {
	got := load(t, "EVENTS,FrameTime\n,9000\n,16\n,18\n")
	wantMention(t, got.Warnings, "looks like start-up")
	wantEqual(t, "spans", spans(got), "/loading:1 /play:2")
	wantEqual(t, "frames, mean, hitches", []any{got.Frames, whole(got).FrameMS.Mean, whole(got).Metrics.Pacing.Hitches}, []any{3, 17.0, 0})
}

func TestUptimeLoggedAsAFrame(t *testing.T) {
	got := load(t, mangoSystem+"fps,frametime,elapsed\n50,20,20000000\n0.0001,1e+07,40000000\n50,20,60000000\n")
	wantValues(t, got, "frame_ms", 20, 20)
	wantMention(t, got.Warnings, "1 row rejected")
	wantEqual(t, "sampled", got.Run.Sampled, false)
}

func TestMicrosecondsWithFPSThatDisagrees(t *testing.T) {
	got := load(t, mangoSystem+"fps,frametime,elapsed\n100,8000,8000000\n100,12000,20000000\n")
	wantValues(t, got, "frame_ms", 8, 12)
	wantEqual(t, "sampled", got.Run.Sampled, false)
}

func TestAverageIsNotTakenOverFPS(t *testing.T) {
	got := load(t, mangoSystem+"fps,frametime,elapsed\n200,5,5000000\n40,25,30000000\n")
	wantEqual(t, "average fps", whole(got).Metrics.AverageFPS, 66.66667)
}

func TestRowsThatAreSamples(t *testing.T) {
	got := load(t, mangoSystem+"fps,frametime,elapsed\n200,5,100000000\n200,5,200000000\n200,5,300000000\n")
	wantEqual(t, "sampled, seconds", []any{got.Run.Sampled, got.Seconds}, []any{true, 0.2})
	wantEqual(t, "times", got.TimeMS, []float64{0, 100, 200})
	wantMention(t, got.Warnings, "log_interval=0")
	if whole(got).Metrics.Pacing != nil {
		t.Error("a sampled run has a hitch count")
	}
}

func TestColumnsRenamedInAPatchRelease(t *testing.T) {
	got := load(t, presents+"TimeInMs,MsBetweenPresents,MsBetweenDisplayChange,MsBetweenAppStart\n"+
		"g.exe,1,0x1,10,10,16.7,9\ng.exe,1,0x1,22,12,16.7,13\n")
	wantValues(t, got, "frame_ms", 10, 12)
	wantEqual(t, "source", got.Run.Source, "presentmon:MsBetweenPresents")
}

func TestOneLetterChangedCase(t *testing.T) {
	got := load(t, presents+"msBetweenPresents\ng.exe,1,0x1,7\n")
	wantValues(t, got, "frame_ms", 7)
	wantEqual(t, "source", got.Run.Source, "presentmon:MsBetweenPresents")
}

func TestColumnsFullOfNA(t *testing.T) {
	got := load(t, presents+"FrameTime,GPUBusy\ng.exe,1,0x1,10,NA\ng.exe,1,0x1,10,8\ng.exe,1,0x1,10,N/A\n")
	wantValues(t, got, "gpu_ms", absent, 8, absent)
	wantEqual(t, "source", got.Run.Source, "presentmon:FrameTime")
	wantEqual(t, "warnings", got.Warnings, []string{})
}

func TestDecimalCommas(t *testing.T) {
	wantValues(t, load(t, "Application;ProcessID;SwapChainAddress;MsBetweenPresents\ng.exe;1;0x1;16,5\n"), "frame_ms", 16.5)
}

func TestFrameGeneration(t *testing.T) {
	got := load(t, presents+"MsBetweenPresents,MsBetweenDisplayChange\n"+strings.Repeat("g.exe,1,0x1,1,10\ng.exe,1,0x1,19,10\n", 2))
	wantValues(t, got, "frame_ms", 1, 19, 1, 19)
	wantValues(t, got, "MsBetweenDisplayChange", 10, 10, 10, 10)
	wantEqual(t, "average fps", whole(got).Metrics.AverageFPS, 100.0)
}

func TestMeaningsOfOnePercentLow(t *testing.T) {
	low := whole(load(t, "FrameTime\n"+strings.Repeat("10\n", 198)+"20\n100\n")).Metrics.Low1
	tenths := func(fps float64) float64 { return math.Round(fps*10) / 10 }
	wantEqual(t, "lows", []float64{tenths(low.Percentile), tenths(low.Average), tenths(low.Integral)}, []float64{99, 16.7, 10})
}
