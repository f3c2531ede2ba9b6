package capture_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/ingest/capture"
)

// uneven returns a frame time near 20 ms that follows no pattern.
func uneven(i int) float64 {
	return 17 + float64(rand.New(rand.NewPCG(1, uint64(i))).IntN(6000))/1000
}

func byColumn(name, unit string) capture.Options {
	return capture.Options{FrameColumn: name, Unit: unit}
}

func wantSilence(t *testing.T, got capture.Loaded) {
	t.Helper()
	wantEqual(t, "warnings", got.Warnings, []string{})
}

func TestOnlyUnrealsFilesAreUnreals(t *testing.T) {
	f := func(content, want string) {
		t.Helper()
		got := load(t, content)
		wantEqual(t, content, got.Format, want)
		if want == "csv" {
			wantMention(t, got.Warnings, "--frame-column NAME --unit ms|s|us|fps")
		}
	}
	f("FrameTime\n16\n", "csv")
	f("Frame,FrameTime,GPUTime,Level\n1,16,9,crypt\n", "csv")
	f("Frame Time,Enemies,Events\n16,9,\n", "csv")
	f("Time,FrameTime,GameThreadTime\n"+lines(9, func(i int) string { return fmt.Sprint(i, ",16,9") }), "csv")
	f("Events,Time,FrameTime\n"+lines(9, func(i int) string { return fmt.Sprint(",", i, ",16") }), "csv")

	f("Frame,FrameTime,GameThreadTime\n1,16,9\n", "unreal-csv")
	f("Time,FrameTime,RHI/DrawCalls\n"+lines(9, func(i int) string { return fmt.Sprint(0.016*float64(i), ",16,9") }), "unreal-csv")
	f("GameTime,FrameTime,RHI/DrawCalls\n"+lines(9, func(i int) string { return fmt.Sprint(3+i%2, ",16,9") }), "unreal-csv")
	f(",FrameTime,GPUTime\n0,16,9\n", "unreal-csv")
	f("FrameTime,Enemies\n16,9\n[HasHeaderRowAtEnd],0\n", "unreal-csv")
}

func TestAUnitIsNeverGuessedInSilence(t *testing.T) {
	wantRefusal(t, "Frame,FrameTime\n"+strings.Repeat("1,0.0167\n", 9), "--frame-column FrameTime --unit s")
	wantRefusal(t, "Frame,FrameTime\n"+strings.Repeat("1,16700\n", 9), "--frame-column FrameTime --unit us")
	for _, content := range []string{
		"FrameTime,GameThreadTime\n" + strings.Repeat("0.0167,0.009\n", 9),
		"EVENTS,FrameTime\n" + strings.Repeat(",16700\n", 9),
		"Application,FrameTime\n" + strings.Repeat("keep,0.0167\n", 9),
	} {
		wantMention(t, load(t, content).Warnings, "suggests another unit")
	}
	wantMention(t, loadWith(t, file(t, "a.csv", "dt\n"+strings.Repeat("0.0167\n", 9)), byColumn("dt", "ms")).Warnings, "suggests another unit")
}

func TestALogsClockTellsSamplesFromFrames(t *testing.T) {
	f := func(name string, seconds float64, stamp func(i int) any) {
		t.Helper()
		got := load(t, name+",FPS,FrameTime\n"+lines(301, func(i int) string { return fmt.Sprint(stamp(i), ",50,", uneven(i)) }))
		wantEqual(t, name, []any{got.Format, got.Run.Sampled, got.Seconds}, []any{"csv", true, seconds})
		wantMention(t, got.Warnings, "sampled: by the column "+name)
	}
	f("Time", 300, func(i int) any { return i })
	f("elapsed", 150, func(i int) any { return 0.5 * float64(i) })
	f("elapsed_ms", 30, func(i int) any { return 100 * i })
	f("Timestamp", 300, func(i int) any { return 1772420400000 + 1000*i })
	f("Time (s)", 18000, func(i int) any { return 60 * i })
	f("Zeit", 300, func(i int) any { return fmt.Sprintf("2.3.2026 %d:%d:%d.5", (23+(58+i/60)/60)%24, (58+i/60)%60, i%60) })
	f("When", 300, func(i int) any { return fmt.Sprintf("2026-03-02T03:%02d:%02dZ", i/60, i%60) })
	f("Ten a second", 30, func(i int) any { return fmt.Sprintf("1:00:%02d PM", i/10) })

	for _, stamp := range []func(ms float64) any{
		func(ms float64) any { return ms / 1000 },
		func(ms float64) any { return int(ms) },
		func(ms float64) any { return int(ms / 1000) },
		func(ms float64) any { return fmt.Sprintf("10:00:%02d", int(ms/1000)) },
	} {
		var now float64
		log := "Time,dt\n" + lines(600, func(i int) string { now += uneven(i); return fmt.Sprint(stamp(now), ",", uneven(i)) })
		got := loadWith(t, file(t, "a.csv", log), byColumn("dt", "ms"))
		wantEqual(t, "sampled, stats", []any{got.Run.Sampled, len(got.Stats)}, []any{false, 0})
		wantSilence(t, got)
	}

	late := "Time,FrameTime\n" + lines(400, func(i int) string { return fmt.Sprint(20*i+980*max(i-299, 0), ",20") })
	wantMention(t, load(t, late).Warnings, "its frames add up to 8.0 s, but its clock spans 106.0 s")
}

func TestMangoHudIntervalsNearTheFrameTime(t *testing.T) {
	// log makes rows from their frame time and the step of the clock, both in ms.
	log := func(row func(i int) (frame, step float64)) capture.Loaded {
		var now float64
		return load(t, mangoSystem+"fps,frametime,elapsed\n"+lines(300, func(i int) string {
			frame, step := row(i)
			now += step
			return fmt.Sprintf("%.1f,%.3f,%.0f", 1000/frame, frame, now*1e6)
		}))
	}
	jitter := func(i int) float64 { return (uneven(i+1000) - 17) / 30 }
	for _, interval := range []float64{10, 17, 19, 20, 21, 24, 50} {
		got := log(func(i int) (float64, float64) { return uneven(i), interval + jitter(i) })
		wantEqual(t, fmt.Sprint("sampled at ", interval), []any{got.Run.Sampled, int(got.Seconds / 0.299)}, []any{true, int(interval)})
	}
	for name, row := range map[string]func(i int) (float64, float64){
		"exact":      func(i int) (float64, float64) { return uneven(i), uneven(i) },
		"a row late": func(i int) (float64, float64) { return uneven(i), uneven(i + 1) },
		"capped":     func(i int) (float64, float64) { return 16.667, 16.567 + jitter(i) },
		"written by a busy thread": func(i int) (float64, float64) {
			return 16.6 + jitter(i), 16.6 + jitter(i) + uneven(i+1) - uneven(i)
		},
	} {
		got := log(row)
		wantEqual(t, name, []any{got.Run.Sampled, got.Warnings}, []any{false, []string{}})
	}
	wantEqual(t, "vsync", log(func(i int) (float64, float64) { return 16.667, 18 + jitter(i) }).Run.Sampled, true)
	paused := log(func(i int) (float64, float64) { return uneven(i), uneven(i) + 5000*float64(i/299) })
	wantMention(t, paused.Warnings, "rows are missing")
}

func TestImpossibleValuesAreAbsent(t *testing.T) {
	impossible := []string{
		"1844674407370950.25", "-1844674407370941.5", "1.84467e+13", "1.8446744073709552e19", "3.4028235e38", "1e300",
		"4294967295", "4294966.1", "429490", "9999999", "-4000",
	}
	for _, c := range []struct{ stat, content string }{
		{"gpu_ms", "EVENTS,FrameTime,GPUTime\n,16,9\n,16,X\n,16,9\n"},
		{"gpu/Fog", "EVENTS,FrameTime,GPU/Fog\n,16,9\n,16,X\n,16,9\n"},
		{"game_ms", "EVENTS,FrameTime,Exclusive/GameThread/A,Exclusive/GameThread/B\n,16,4,5\n,16,X,5\n,16,4,5\n"},
		{"gpu_ms", presents + "MsBetweenPresents,MsGPUBusy\ng,1,1,16,9\ng,1,1,16,X\ng,1,1,16,9\n"},
		{"gpu_ms", `{"Runs": [{"CaptureData": {"MsBetweenPresents": [16, 16, 16], "GpuActive": [9, X, 9]}}]}`},
		{"gpu_load", mangoSystem + "fps,frametime,gpu_load,elapsed\n60,16,9,16e6\n60,16,X,32e6\n60,16,9,48e6\n"},
		{"cpu/ai", "FrameTime,cpu/ai\n16,9\n16,X\n16,9\n"},
	} {
		for _, value := range impossible {
			got := load(t, strings.Replace(c.content, "X", value, 1))
			wantEqual(t, c.stat+"="+value, got.Values(c.stat), []float32{9, absent, 9})
			wantMention(t, got.Warnings, "1 cell read as absent for holding an impossible value")
		}
	}
	wantValues(t, load(t, "FrameTime,draw_ms,Unknown\n16,4294967.2,1.8446744e15\n16,1,2\n"), "draw_ms", absent, 1)
	wantValues(t, load(t, "FrameTime,Unknown\n16,1.8446744e15\n16,2\n"), "Unknown", absent, 2)

	wrappedFrame := load(t, "EVENTS,FrameTime\n,16\n,4294967.29\n,1.8e15\n,17\n")
	wantValues(t, wrappedFrame, "frame_ms", 16, 17)
	wantMention(t, wrappedFrame.Warnings, "2 rows dropped")
	wantMention(t, load(t, mangoSystem+"fps,frametime,elapsed\n50,20,2e7\n50,20,1.8e19\n50,20,6e7\n").Warnings, `(line 5, "elapsed=1.8e19")`)
	clock := load(t, "Time,FrameTime\n"+lines(21, func(i int) string { return fmt.Sprint(i+1844674407370*(i/10%2)*(1-min(i%10, 1)), ",20") }))
	wantEqual(t, "seconds by a clock that wrapped", clock.Seconds, 20.0)
}

func TestLargeValuesThatCanBeTrueStay(t *testing.T) {
	got := load(t, "EVENTS,FrameTime,GameThreadTime,Exclusive/AllWorkers/Load,Net/UpTime,Bytes,GPU/Unaccounted\n"+
		",16,90000,1,179990,4294967296000,-2\n,300000,299000,2000000,180010,17179869184,0\n,16,299000,1,180030,429496,0\n")
	for _, stat := range got.Stats {
		if slices.ContainsFunc(got.Values(stat.Name), func(v float32) bool { return v != v }) {
			t.Errorf("%s lost a value: %v", stat.Name, got.Values(stat.Name))
		}
	}
}

func TestUnrealMetadataIsNoFrameOnceColumnsAreEdited(t *testing.T) {
	for _, content := range []string{
		"FrameTime,GPUTime\n16,9\n17,9\nFrameTime,GPUTime\n1,[platform],Windows,[config],Test\n",
		"FrameTime,GPUTime\n16,9\n17,9\nFrameTime,GPUTime\n1,[platform]\n",
		"FrameTime\n16\n17\nFrameTime\n1\n",
		"FrameTime,Enemies,,\n16,9,,\n17,9,,\nFrameTime,Enemies,,\n1,[config],Test,\n",
		"GPUTime,FrameTime\n9,16\n9,17\nGPUTime,FrameTime\n[targetframerate],30,[config],Test\n",
		"Row,EVENTS,FrameTime\n0,,16\n1,,17\n2,[HasHeaderRowAtEnd],1\n",
		"FrameTime,GPUTime,EVENTS\n16,9,\n17,9,[Boss]\nFrameTime,GPUTime,EVENTS\n1,[platform],[HasHeaderRowAtEnd]\n",
	} {
		got := load(t, content)
		wantEqual(t, content, []any{got.Format, got.FrameMS}, []any{"unreal-csv", []float32{16, 17}})
		wantSilence(t, got)
	}
	widened := load(t, "FrameTime,GPUTime\n16,9\n17,9,4\nFrameTime,GPUTime,GPU/Fog\n1,[config],Test\n")
	wantValues(t, widened, "gpu/Fog", absent, 4)
	wantEqual(t, "config", widened.Run.BuildConfig, "Test")
}

func TestCorrectedReadingsKeepTheFirstReleasesIDs(t *testing.T) {
	f := func(id, content string, opts capture.Options) {
		t.Helper()
		path := file(t, "a.csv", content)
		wantEqual(t, "id", loadWith(t, path, opts).Run.ID, id)
	}
	frames := lines(300, func(i int) string { return fmt.Sprint(i, ",", uneven(i)) })
	f("c-40febc9480694c3e", "Time,FrameTime\n"+frames, capture.Options{})
	f("c-a6dbc34bda1557a7", "Frame,FrameTime\n"+frames, capture.Options{})
	f("c-a6dbc34bda1557a7", "Frame,FrameTime\n"+frames, byColumn("frametime", "ms"))
	f("c-93201bc2c77546e8", "elapsed,FrameTime,fps\n"+strings.ReplaceAll(frames, "\n", ",50\n"), capture.Options{})
	f("c-59c1c9c8e5deb65c", mangoSystem+"frametime,elapsed\n"+lines(300, func(i int) string { return fmt.Sprint(uneven(i), ",", 22e6*float64(i+1)) }), capture.Options{})
	f("c-316e441989e7ad03", "EVENTS,FrameTime,GPUTime\n,16,1.8e15\n,4294967.29,9\n,17,9\n", capture.Options{})
	f("c-1e3678aba5e1a7ce", "FrameTime,GPUTime,A,B\n16,9,1,1\nFrameTime,GPUTime,A,B\n1,[commandline],Keep.uproject\n", capture.Options{})
	f("c-d41b537883d0f5c3", afterburnerLog, capture.Options{})
}
