package capture_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/telemetry"
)

func TestMangoHudVersionedLog(t *testing.T) {
	got := loadWith(t, file(t, "my game.exe_2026-03-02_04-05-06.csv", "v1\nv0.8.1\n-----SYSTEM INFO-----\n"+
		"os,cpu,gpu,ram,kernel,driver,cpuscheduler\nArch,Ryzen 5,llvmpipe (LLVM 15, 256 bits),16000,6.5,Mesa 24,performance\n"+
		"-----FRAME METRICS-----\nfps,frametime,cpu_load,cpu_power,gpu_load,gpu_temp,gpu_vram_used,process_rss,elapsed\n"+
		"62.5,16,20,0,0,51,1.5,0,1.6e+07\n50,20,21,0,90,52,2,0,36000000\n"), capture.Options{})
	wantValues(t, got, "frame_ms", 16, 20)
	wantValues(t, got, "mem/vram", 1536, 2048)
	wantValues(t, got, "gpu_load", 0, 90)
	wantValues(t, got, "cpu_power")
	wantValues(t, got, "mem/process")
	wantEqual(t, "hardware", got.Run.Hardware, telemetry.Hardware{OS: "Arch", CPU: "Ryzen 5", GPU: "llvmpipe (LLVM 15, 256 bits)", Driver: "Mesa 24"})
	wantEqual(t, "game, start", []any{got.Run.Game, got.Run.Started}, []any{"my-game", time.Date(2026, 3, 2, 4, 5, 6, 0, time.Local).UTC()})
}

func TestDeckIsToldByItsHardware(t *testing.T) {
	f := func(system, want string) {
		t.Helper()
		got := loadWith(t, file(t, "mangoapp_2026-03-02_04-05-06.csv",
			"os,cpu,gpu,ram,kernel,driver\n"+system+"\nfps,frametime,elapsed\n50,20,20000000\n"), capture.Options{})
		wantEqual(t, system, []string{got.Run.Game, got.Run.Device}, []string{capture.UnknownGame, want})
	}
	f("SteamOS,AMD Custom APU 0932,,1,6.1,", "deck")
	f("SteamOS,,RADV VANGOGH,1,6.1,", "deck")
	f("SteamOS,,,1,6.1.52-valve16-1-neptune-61,", "deck")
	f("SteamOS,AMD Ryzen Z2 Go,,1,6.11-neptune,", "")
}

func TestMangoHudKeepsALongFrameThatSamplesRepeat(t *testing.T) {
	// The logger repeats the last finished frame while a 3 s frame is being drawn.
	var log strings.Builder
	for i := range 40 {
		fmt.Fprintf(&log, "200,%d,%d\n", 5+min(i, 10)%2, int64(i+1)*1e8)
	}
	got := load(t, mangoSystem+"fps,frametime,elapsed\n"+log.String()+"0.33,3000,4100000000\n")
	wantEqual(t, "frames, longest", []any{got.Frames, got.FrameMS[40]}, []any{41, float32(3000)})
}

func TestMangoHudLastRow(t *testing.T) {
	const log = mangoSystem + "fps,frametime,elapsed\n50,20,20000000\n"
	wantValues(t, load(t, log+"40,25,45000000"), "frame_ms", 20, 25)
	for _, cut := range []string{"40,2", "40,25,4500"} {
		got := load(t, log+cut)
		wantValues(t, got, "frame_ms", 20)
		wantMention(t, got.Warnings, "stops in mid-line")
	}
}

func TestMangoHudRefusals(t *testing.T) {
	wantRefusal(t, mangoSystem+"60,10,20,100000\n", "before version 0.6")
	wantRefusal(t, mangoSystem+"fps,cpu_load,gpu_load,elapsed\n60,10,20,100000\n", "before version 0.6")
	wantRefusal(t, "0.1% Min FPS,1% Min FPS,Average FPS\n1,2,3\n", "a summary")
	wantRefusal(t, mangoSystem+"fps,frametime,elapsed\n59,9,16,7,16700000\n", "if the decimal mark is a comma")
}
