package capture_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/telemd/telemd/ingest/capture"
)

// The files here are small likenesses of real captures, each with its original's quirks.

// lines returns n lines, made by row from their index.
func lines(n int, row func(i int) string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(row(i) + "\n")
	}
	return all.String()
}

func TestQuirksOfRealCaptures(t *testing.T) {
	// The ids are those of the first release.
	f := func(name, content, id, source string, frames ...float32) (got capture.Loaded) {
		t.Helper()
		got = loadWith(t, file(t, name, content), capture.Options{})
		wantEqual(t, name, []any{got.Run.ID, got.Run.Source, got.FrameMS}, []any{id, source, frames})
		if warnings := strings.Join(got.Warnings, "\n"); strings.Contains(warnings, "dropped") || strings.Contains(warnings, "not being") {
			t.Errorf("%s: %s", name, warnings)
		}
		return got
	}

	wide := "EVENTS" + strings.ReplaceAll(lines(400, func(i int) string { return fmt.Sprint(",Exclusive/AllWorkers/Job", i) }), "\n", "") +
		",FrameTime,MaxFrameTime,GPUTime,RenderThreadTime,Exclusive/RenderThread/EventWait\n"
	jobs := strings.Repeat(",0.046900", 400)
	editor := f("editor.csv", wide+jobs+",22.5,33.3333,21,23,14\n"+jobs+",24,33.3333,21,24,15\n"+wide+
		`[HasHeaderRowAtEnd],1,[os],Windows 11 [10.0] ,[loginid],000,[commandline]," "D:/a b/Keep.uproject" -game"`,
		"c-692e1e9fc3deea12", "unreal-csv:FrameTime", 22.5, 24)
	wantValues(t, editor, "render_ms", 9, 9)
	wantEqual(t, "game and system", []string{editor.Run.Game, editor.Run.Hardware.OS}, []string{"Keep", "Windows 11 [10.0]"})

	pandas := f("pandas.csv", "Exclusive/AllWorkers/Slate,Exclusive/GameThread/UI,FrameTime,GPUMem/LocalBudgetMB\r\n0.169,2,16.7,15282\r\n1e-04,3,17,15282\r\n",
		"c-4ea2be637fd4f233", "unreal-csv:FrameTime", 16.7, 17)
	wantValues(t, pandas, "game_ms", 2, 3)
	wantEqual(t, "warnings", pandas.Warnings, []string{})

	const system = "os,cpu,gpu,ram,kernel,driver,cpuscheduler\nDebian 12,EPYC,,24000000,6.1,,\n"
	perFrame := f("versioned.csv", "v1\nv0.6.8\n---SYSTEM INFO---\n"+system+"---FRAME METRICS---\nfps,frametime,gpu_temp,elapsed\n"+
		"5,200000,0,320000000\n66,15000,0,335100000\n16,60000,0,395000000\n71,14000,0,409050000\n",
		"c-74d09c4bbb7596ff", "mangohud:frametime", 200, 15, 60, 14)
	wantEqual(t, "sampled, stats", []any{perFrame.Run.Sampled, len(perFrame.Stats)}, []any{false, 0})

	uptime := f("uptime.csv", system+"fps,frametime,elapsed\n0.00125,800000000,120000000\n66,15000,220000000\n71,14000,320100000\n62,16000,420200000\n",
		"c-3627718a4d6eb56b", "mangohud:frametime", 15, 14, 16)
	wantEqual(t, "sampled, seconds", []any{uptime.Run.Sampled, uptime.Seconds}, []any{true, 0.3002})

	modern := f("modern.csv", system+"fps,frametime,cpu_load,cpu_power,gpu_load,swap_used,elapsed\n"+
		"238,4.2,21.5,0,84,0,333000000\n250,4,21.5,0,85,0,433100000\n263,3.8,21.5,0,86,0,533200000\n",
		"c-b5db8dac72a64385", "mangohud:frametime", 4.2, 4, 3.8)
	wantValues(t, modern, "gpu_load", 84, 85, 86)
	wantEqual(t, "sampled", modern.Run.Sampled, true)

	f("tie.csv", presents+"Dropped,MsBetweenPresents\n"+strings.Repeat("Presenter.exe,90,0x00000A,0,17\nPresenter.exe,20,0x00000B,1,16\n", 2),
		"c-8ce3a25c70067f8f", "presentmon:MsBetweenPresents", 16, 16)
	f("v200.csv", presents+"CPUStartQPC,CPUBusy,CPUWait\nkeep.exe,1,0x1,2466961521251,16.25,0.25\nkeep.exe,1,0x1,2466961686251,15,2\n",
		"c-991ba23a0b1eb504", "presentmon:CPUBusy+CPUWait", 16.5, 17)
	f("v230.csv", "\ufeff"+presents+"FrameTime,GPUTime,DisplayedTime,ClickToPhotonLatency\nkeep.exe,1,0x1,16,3,NA,NA\nkeep.exe,1,0x1,17,3,16.7,-2\n",
		"c-4629f0b0eb37e3f6", "presentmon:FrameTime", 16, 17)
	spaced := f("desktop.csv", presents+"MsBetweenPresents\n"+strings.Repeat("dwm.exe,4,0xA,8\ndwm.exe,4,0xB,8\n", 4)+
		"The Keep.exe,7,0x0,99\n"+strings.Repeat("The Keep.exe,7,0xC,11\n", 3),
		"c-608b99c9114d9f58", "presentmon:MsBetweenPresents", 11, 11, 11)
	wantEqual(t, "game", spaced.Run.Game, "The-Keep")

	ocat := f("ocat.csv", presents+"MsBetweenPresents,Motherboard,Processor,GPU,Comment\n"+`dwm.exe,4,0xA,8,"Board","i9","RTX",-`+"\nkeep.exe,1,0x1,10\n",
		"c-8cb487f02a0fedfd", "ocat:MsBetweenPresents", 10)
	wantEqual(t, "GPU", ocat.Run.Hardware.GPU, "RTX")
	f("frameview.csv", "Application,GPU,CPU,ProcessID,SwapChainAddress,TimeInSeconds,MsBetweenPresents,GPU1Util(%),CPUCoreUtil%[ 0]\n"+
		"keep.exe,RTX,i7,1,0x1,4100.5,33.3,NA, 48\nkeep.exe,RTX,i7,1,0x1,4100.534,34,NA, 9\n",
		"c-fb53e2e7a2e26b42", "frameview:MsBetweenPresents", 33.3, 34)
	f("pretty.json", "{\r\n  \"Info\": {\r\n    \"Comment\": null\r\n  },\r\n  \"Runs\": [\r\n    {\r\n      \"CaptureData\": {\r\n"+
		"        \"MsBetweenPresents\": [\r\n          16.5,\r\n          17\r\n        ],\r\n        \"QPCTime\": null\r\n      }\r\n    }\r\n  ]\r\n}\r\n",
		"c-ae3344ac315cabba", "capframex:MsBetweenPresents", 16.5, 17)
	f("blog.log", "[2018.08.01-10.00.00:100][ 7]LogRHI: Perf marker hierarchy, total GPU time 380.00ms\n"+
		"[2018.08.01-10.00.00:100][ 7]LogRHI: 100.0% 4.50ms   FRAME 0 draws 0 prims 0 verts\n"+
		"[2018.08.01-10.00.00:100][ 7]LogRHI: 90.0% 4.00ms   Scene 0 draws 0 prims 0 verts\n",
		"c-38b384bcd23fd851", "profilegpu:frame", 4.5)
}

func TestFrameViewsLowsTakeOneFrameMore(t *testing.T) {
	// Of 200 frames, FrameView's 1% low averages the slowest 3, and its 0.1% low the slowest.
	row := func(ms int) string { return fmt.Sprintf("keep.exe,RTX,i7,1,%d\n", ms) }
	got := whole(load(t, "Application,GPU,CPU,ProcessID,MsBetweenPresents\n"+strings.Repeat(row(20), 197)+row(30)+row(40)+row(50))).Metrics
	wantEqual(t, "lows", []float64{math.Round(got.Low1.FrameView), math.Round(got.Low01.FrameView)}, []float64{25, 20})
}
