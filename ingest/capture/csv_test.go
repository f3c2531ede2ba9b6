package capture_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/telemd/telemd/ingest/capture"
)

func TestFrameColumnInEachUnit(t *testing.T) {
	path := file(t, "a.csv", "Level,a,b,Delta Time,rate,GPUTime\ncrypt,20,20000,0.02,50,9\nhall,25,25000,0.025,40,9\n")
	for unit, column := range map[string]string{"ms": "a", "us": "b", "s": "delta_time", "fps": "rate"} {
		got := loadWith(t, path, byColumn(column, unit))
		wantValues(t, got, "frame_ms", 20, 25)
		wantEqual(t, "source", got.Run.Source, "csv:"+column)
		wantEqual(t, "GPUTime is taken for ms", got.Values("gpu_ms") != nil, unit == "ms")
		if unit == "fps" {
			wantMention(t, got.Warnings, "each row is taken for one frame")
		} else {
			wantSilence(t, got)
		}
	}
}

func TestFrameColumnRefusals(t *testing.T) {
	f := func(content string, opts capture.Options, want string) {
		t.Helper()
		_, _, err := capture.Load(t.Context(), file(t, "a.csv", content), opts)
		wantMention(t, []string{fmt.Sprint(err)}, want)
	}
	const log = "My game\nn,dt\n1,16.5\n"
	f(log, capture.Options{}, `give --frame-column NAME --unit ms|s|us|fps; its columns are "n, dt"`)
	f(log, byColumn("delta", "ms"), `no column is named "delta", which --frame-column asks for; its columns are "n, dt"`)
	f(log, byColumn("dt", ""), "give both")
	f(log, byColumn("", "s"), "give both")
	f(log, byColumn("dt", "hz"), "give --unit ms, s, us or fps")
	f("16.5\n17\n", byColumn("dt", "ms"), "it needs a header")
	f("fps\n0\n-3\n", byColumn("fps", "fps"), "2 rows dropped")
}

func TestFrameColumnBesideKnownFormats(t *testing.T) {
	const unreal = "EVENTS,FrameTime,GPUTime\n,16,9\nEVENTS,FrameTime,GPUTime\n[HasHeaderRowAtEnd],1,[config],Test"
	path := file(t, "a.csv", unreal)
	wantEqual(t, "with its own column", loadWith(t, path, byColumn("FrameTime", "ms")).Run, loadWith(t, path, capture.Options{}).Run)
	wantValues(t, loadWith(t, path, byColumn("GPUTime", "ms")), "frame_ms", 9)
	wantMention(t, loadWith(t, path, byColumn("dt", "s")).Warnings, "--frame-column dt does not apply: the file is read as unreal-csv")

	wantValues(t, loadWith(t, file(t, "a.csv", "FrameTime,GameThreadTime\n0.02,0.01\n"), byColumn("FrameTime", "s")), "frame_ms", 20)
	shown := file(t, "a.csv", presents+"MsBetweenPresents,MsBetweenDisplayChange\ng,1,1,2,16\n")
	wantMention(t, loadWith(t, shown, byColumn("MsBetweenDisplayChange", "ms")).Warnings, "every process")
	running := file(t, "a.csv", "at\n"+lines(50, func(i int) string { return fmt.Sprint(16 * i) }))
	wantMention(t, loadWith(t, running, byColumn("at", "ms")).Warnings, "as a running clock does")
}

func TestFRAPS(t *testing.T) {
	got := loadWith(t, file(t, "keep 2026-03-02 04-05-06-78 frametimes.csv", "Frame, Time (ms)\r\n    1,     0.000\r\n    2,    16.500\r\n    3,    50.000\r\n"), capture.Options{})
	wantValues(t, got, "frame_ms", 16.5, 33.5)
	wantEqual(t, "run", []any{got.Run.Source, got.Run.Game, got.Run.Started}, []any{"fraps:Time (ms)", "keep", time.Date(2026, 3, 2, 4, 5, 6, 0, time.Local).UTC()})
	wantSilence(t, got)

	benchmark := load(t, "Frame, Time (ms), Delta (ms) , Memory (mb)\n1, 0.000, 0.000,2000\n2,11.5,11.5,2100\n")
	wantEqual(t, "frames and stats", []any{benchmark.FrameMS, len(benchmark.Stats)}, []any{[]float32{11.5}, 1})

	rows := lines(40, func(i int) string { return fmt.Sprint(i+1, ",", 10*i) })
	for edit, want := range map[[2]string]string{
		{"\n5,40\n", "\n"}:                "1 row dropped for not following the frame before",
		{"\n5,40\n", "\n5,4294967.295\n"}: "2 rows dropped for lack of a valid frame time",
		{"\n40,390\n", "\n40,3"}:          "stops in mid-line",
	} {
		damaged := load(t, "Frame,Time (ms)\n"+strings.Replace(rows, edit[0], edit[1], 1))
		wantMention(t, damaged.Warnings, want)
		wantEqual(t, "longest frame", whole(damaged).FrameMS.Max, 10.0)
	}

	wantRefusal(t, "Frame, Time (ms)\n"+lines(40, func(i int) string { return fmt.Sprint(i, ",", uneven(i)) }), "--frame-column")
	wantRefusal(t, "Frames, Time (ms), Min, Max, Avg\n3600, 60000, 50, 70, 60.0\n", "a summary")
}

const afterburnerLog = "00, 02-03-2026 23:59:57, Hardware monitoring log v1.6 \r\n01, 02-03-2026 23:59:57, Test GPU\r\n" +
	"02, 02-03-2026 23:59:57, GPU temperature ,GPU usage ,Power ,Power ,Memory usage ,Framerate ,Frametime \r\n" +
	"03, 02-03-2026 23:59:57, 0 ,\xb0C ,0.000 ,100.000\r\n03, 02-03-2026 23:59:57, 1 ,% ,0.000 ,100.000\r\n" +
	"03, 02-03-2026 23:59:57, 2 ,% ,0.000 ,150.000\r\n03, 02-03-2026 23:59:57, 3 ,W ,0.000 ,300.000\r\n" +
	"03, 02-03-2026 23:59:57, 4 ,MB ,0.000 ,8192.000\r\n03, 02-03-2026 23:59:57, 5 ,FPS ,0.000 ,200.000\r\n" +
	"03, 02-03-2026 23:59:57, 6 ,ms ,0.000 ,50.000\r\n" +
	"80, 02-03-2026 23:59:58, 40.000 ,1.000 ,10.000 ,20.000 ,500.000 ,N/A ,N/A\r\n" +
	"80, 02-03-2026 23:59:59, 60.000 ,97.000 ,90.000 ,180.000 ,4000.000 ,50.000 ,24.500\r\n" +
	"80, 03-03-2026 00:00:01, N/A ,99.000 ,95.000 ,190.000 ,4100.000 ,40.000 ,310.000\r\n"

func TestAfterburner(t *testing.T) {
	resaved := strings.NewReplacer("\n0", "\n", "00, 02", "0, 02", "\r\n", ",,\r\n").Replace(afterburnerLog)
	for _, log := range []string{afterburnerLog, resaved} {
		got := load(t, log)
		wantValues(t, got, "frame_ms", 20, 25)
		wantValues(t, got, "Frametime", 24.5, 310)
		wantValues(t, got, "gpu_load", 97, 99)
		wantValues(t, got, "Power #2", 180, 190)
		wantValues(t, got, "mem/vram", 4000, 4100)
		wantValues(t, got, "GPU temperature", 60, absent)
		wantEqual(t, "run", []any{got.Run.Source, got.Run.Sampled, got.Seconds, got.Run.Hardware.GPU, got.Run.Started, got.Stats[0].Unit},
			[]any{"afterburner:Framerate", true, 2.0, "Test GPU", time.Date(2026, 3, 2, 23, 59, 57, 0, time.Local).UTC(), "°C"})
		for _, want := range []string{"sampled: Afterburner", "1 sample left out", "up to 310 ms"} {
			wantMention(t, got.Warnings, want)
		}
	}
	wantValues(t, loadWith(t, file(t, "a.hml", afterburnerLog), byColumn("Frametime", "ms")), "frame_ms", 24.5, 310)

	const title = "00, 05-03-2026 10:00:00, Hardware monitoring log v1.6\n02, 05-03-2026 10:00:00,"
	twice := load(t, afterburnerLog+title+"Framerate,GPU usage\n80, 05-03-2026 10:00:01,100,50\n80, 05-03-2026 10:00:02,100,3.4e38\n80, 05-03-2026 10:00:03,1")
	wantValues(t, twice, "frame_ms", 20, 25, 10, 10)
	wantValues(t, twice, "gpu_load", 97, 99, 50, absent)
	wantEqual(t, "seconds", twice.Seconds, 3.0)
	wantMention(t, twice.Warnings, "2 logging sessions")

	wantEqual(t, "source", load(t, title+"Frametime\n80, 05-03-2026 10:00:01,12\n").Run.Source, "afterburner:Frametime")
	wantRefusal(t, title+"GPU usage\n80, 05-03-2026 10:00:01,12\n", "neither Framerate nor Frametime")
}

func TestWhatASpreadsheetAddsIsNoFrame(t *testing.T) {
	f := func(content, warning string) {
		t.Helper()
		got := load(t, content)
		wantValues(t, got, "frame_ms", 16, 17)
		wantMention(t, got.Warnings, warning)
	}
	f("Level,FrameTime\na,16\na,17\nTotal,33\n", `1 row skipped for being a total, not a frame (line 4, "Total")`)
	f(mangoSystem+"fps,frametime,elapsed\n60,16,16e6\n60,17,33e6\nAverage,16.5,24e6\n", "being a total")
	f("n,Note,FrameTime,Draws\n1,,16,900\n2,\"two\nlines\",20,900\n3,,17,900\n", "2 lines dropped for being part of a row with a line break")
	f("FrameTime,gpu_ms\n16,9 ms\n17,9.5 ms\n", "2 cells read as absent for not being a number")

	units := load(t, "At,FrameTime\nh:m:s,ms\n"+lines(11, func(i int) string { return fmt.Sprint("10:00:", i, ",16") }))
	serial := load(t, "Time,FrameTime\n"+lines(11, func(i int) string { return fmt.Sprint(46083.5+float64(i)/86400, ",16") }))
	wantEqual(t, "seconds, below a row of units and by serial dates", []float64{units.Seconds, serial.Seconds}, []float64{10, 10})
}

func TestEveryFormatAsPeopleSaveIt(t *testing.T) {
	replace := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	for _, clean := range []string{
		strings.ReplaceAll(afterburnerLog, "\xb0", "°"),
		"Frame, Time (ms)\n1, 0.000\n2, 16.500\n3, 1050.250\n",
		"Time,Level,FrameTime\n" + lines(9, func(i int) string { return fmt.Sprint(i, ".5,café,", uneven(i)) }),
	} {
		want := load(t, clean)
		for name, save := range map[string]func(string) string{
			"gzip": func(s string) string { return zipped(s) },
			"UTF-16": func(s string) string {
				saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
				return saved
			},
			"Windows-1252":   replace("é", "\xe9", "°", "\xb0"),
			"decimal commas": replace(",", ";", ".", ","),
			"tabs":           replace(",", "\t"),
			"padded rows":    replace("\r\n", ",,\n", "\n", ",,\r\n"),
			"a title":        func(s string) string { return "Friday's playtest, second go\n\n" + s },
		} {
			got := load(t, save(clean))
			wantEqual(t, want.Format+", "+name, []any{got.Run.ID, got.Run.Source, got.FrameMS, got.Seconds, got.Stats, len(got.Warnings)},
				[]any{want.Run.ID, want.Run.Source, want.FrameMS, want.Seconds, want.Stats, len(want.Warnings)})
		}
	}
}

func TestAnAccentThatComesLateIsStillUTF8(t *testing.T) {
	got := load(t, unrealHeader+unrealRows(0, 20_000)+"zone/café,16,1\n")
	wantEqual(t, "zone", got.Spans[1].Zone, "café")
}
