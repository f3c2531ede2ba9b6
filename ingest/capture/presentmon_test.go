package capture_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/telemetry"
)

func TestPresentMonPicksTheGame(t *testing.T) {
	path := file(t, "a.csv", presents+"MsBetweenPresents\n"+strings.Repeat("dwm.exe,4,0xA,8\n", 5)+
		"keep.exe,9,0x2,30\nkeep.exe,7,0x1,16\nkeep.exe,7,0x0,99\nwarning: 12 ETW events were lost.\nkeep.exe,7,0x1,17\nkeep.exe,9,0x2,31\n")
	got := loadWith(t, path, capture.Options{})
	wantValues(t, got, "frame_ms", 16, 17)
	wantEqual(t, "game", got.Run.Game, "keep")
	wantMention(t, got.Warnings, `using "keep.exe" (pid 7, 2 rows); --process`)
	wantMention(t, got.Warnings, "1 line skipped for not being a present (line 10")

	wantValues(t, loadWith(t, path, capture.Options{Process: "9"}), "frame_ms", 30, 31)
	wantValues(t, loadWith(t, path, capture.Options{Process: "DWM"}), "frame_ms", 8, 8, 8, 8, 8)
	_, _, err := capture.Load(t.Context(), path, capture.Options{Process: "doom"})
	wantMention(t, []string{fmt.Sprint(err)}, `no process is "doom"; give --process one of "keep.exe"`)
}

// interleave returns some seconds of rows. Each stream is its first cells, its frame time and its GPU time.
func interleave(seconds int, streams ...string) string {
	rows := presents + "PresentMode,MsBetweenPresents,MsGPUBusy\n"
	for ms := 1; ms <= 1000*seconds; ms++ {
		for _, stream := range streams {
			if period, _ := strconv.Atoi(strings.Split(stream, ",")[4]); ms%period == 0 {
				rows += stream + "\n"
			}
		}
	}
	return rows
}

func TestTheGameIsNotTheStreamWithMostRows(t *testing.T) {
	const direct, composed = "Hardware: Independent Flip", "Composed: Flip"
	for name, streams := range map[string][]string{
		"an unknown overlay":          {"keep.exe,7,0x1," + direct + ",25,22", "hud.exe,3,0x2," + composed + ",7,0.1"},
		"with no GPU times":           {"keep.exe,7,0x1," + direct + ",25,NA", "hud.exe,3,0x2," + composed + ",7,NA"},
		"a light game in a window":    {"keep.exe,7,0x1," + composed + ",25,3", "hud.exe,3,0x2," + composed + ",7,0.1"},
		"a window, and no GPU times":  {"keep.exe,7,0x1," + composed + ",25,NA", "Discord.exe,3,0x2," + composed + ",7,NA"},
		"a video on an overlay plane": {"keep.exe,7,0x1," + composed + ",25,20", "player.exe,3,0x2," + direct + ",16,1"},
		"an overlay on its own plane": {"keep.exe,7,0x1," + composed + ",25,5", "hud.exe,3,0x2," + direct + ",7,0.1"},
		"a light game beside a video": {"keep.exe,7,0x1," + composed + ",25,1", "vlc.exe,3,0x2," + direct + ",16,3"},
		"a game in a browser":         {"chrome.exe,7,0x1," + composed + ",25,20", "hud.exe,3,0x2," + composed + ",7,0.1"},
		"the game's second window":    {"keep.exe,7,0x1," + direct + ",25,22", "keep.exe,7,0x2," + composed + ",7,0.1"},
		"the game's helper process":   {"keep.exe,7,0x1," + direct + ",25,22", "keep.exe,3,0x2," + composed + ",7,0.1"},
	} {
		got := load(t, interleave(1, streams...))
		wantEqual(t, name, got.Frames, 40)
		wantMention(t, got.Warnings, "(pid 7, 40 rows)")
	}
	windows := interleave(1, "keep.exe,7,0x1,"+composed+",25,12", "hud.exe,3,0x2,"+composed+",7,0.4")
	wantEqual(t, "by the time to render", load(t, strings.Replace(windows, "MsGPUBusy", "MsUntilRenderComplete", 1)).Frames, 40)
	launcher := strings.Repeat("start.exe,3,0x2,"+direct+",4,3.6\n", 100)
	wantEqual(t, "beside a short, heavy launcher", load(t, interleave(10, "keep.exe,7,0x1,"+direct+",25,5")+launcher).Frames, 400)
}

func TestSwapChainsUsedInTurnAreJoined(t *testing.T) {
	rows := func(chain string, count, ms int) string {
		return strings.Repeat(fmt.Sprintf("keep.exe,7,%s,%d\n", chain, ms), count)
	}
	const header = presents + "MsBetweenPresents\n"
	path := file(t, "a.csv", header+rows("0xA", 50, 4)+rows("0xB", 40, 25))
	got := loadWith(t, path, capture.Options{})
	wantEqual(t, "frames", got.Frames, 90)
	wantEqual(t, "events", got.Events, []telemetry.Event{{Frame: 50, Kind: "marker", Name: "swap chain 0xB"}})
	wantMention(t, got.Warnings, "0xA (50 rows), 0xB (40 rows)")
	wantEqual(t, "one chain's frames", loadWith(t, path, capture.Options{Process: "0xb"}).Frames, 40)

	back := load(t, header+rows("0xA", 20, 4)+rows("0xB", 40, 25)+rows("0xA", 1, 1004)+rows("0xA", 20, 4))
	wantEqual(t, "frames and the longest, on a return", []any{back.Frames, slices.Max(back.FrameMS)}, []any{80, float32(25)})
}

func TestTimeInPresentGoesWithTheFrameThatItLengthens(t *testing.T) {
	got := load(t, presents+"MsBetweenPresents,MsInPresentAPI\ng.exe,1,0x1,10,1\ng.exe,1,0x1,10,170\ng.exe,1,0x1,180,2\n")
	wantValues(t, got, "MsInPresentAPI", 1, 170, 2)
	wantValues(t, got, "wait/present", absent, 1, 170)
}

func TestAPresentCountsOnceHoweverManyPicturesItShows(t *testing.T) {
	const repeated = presents + "FrameType,TimeInMs,MsBetweenPresents,MsBetweenDisplayChange,MsGPUBusy\n"
	rows := func(cells ...string) string { return "g.exe,1,0x1," + strings.Join(cells, "\ng.exe,1,0x1,") + "\n" }
	for name, content := range map[string]string{
		"generated first": repeated + rows("Intel XeSS-FG,20,20,11,0", "Application,20,20,9,18", "Intel XeSS-FG,40,20,8,0", "Application,40,20,12,19"),
		"generated last":  repeated + rows("Application,20,20,9,18", "AMD AFMF,20,20,11,0", "Application,40,20,12,19", "AMD AFMF,40,20,8,NA"),
		"with no times of their own": presents + "FrameType,FrameTime,MsBetweenDisplayChange,GPUBusy\n" +
			rows("AMD AFMF,0,11,0", "Application,20,9,18", "Application,20,12,19", "AMD AFMF,NA,8,NA"),
	} {
		t.Run(name, func(t *testing.T) {
			got := load(t, content)
			wantValues(t, got, "frame_ms", 20, 20)
			wantValues(t, got, "gpu_ms", 18, 19)
			wantValues(t, got, "MsBetweenDisplayChange", 11, 12)
			wantValues(t, got, "GeneratedFrame", 1, 1)
			wantMention(t, got.Warnings, "2 frames made by frame generation")
		})
	}
	fourfold := load(t, repeated+rows("Intel XeSS-FG,40,40,10,0", "Intel XeSS-FG,40,40,10,0", "Intel XeSS-FG,40,40,10,0", "Application,40,40,10,38"))
	wantValues(t, fourfold, "GeneratedFrame", 3)
	pair := repeated + rows("AMD AFMF,20,20,10,0", "Application,20,20,10,18")
	wantEqual(t, "the id, which hashes every row", load(t, pair).Run.ID, load(t, strings.Replace(pair, "AMD AFMF", "Application", 1)).Run.ID)
	ownPresents := load(t, repeated+rows("Intel XeSS-FG,10,10,10,0", "Application,20,10,10,18", "Intel XeSS-FG,30,10,10,0"))
	wantValues(t, ownPresents, "frame_ms", 10, 10, 10)
	untyped := load(t, presents+"TimeInMs,MsBetweenPresents,MsBetweenAppStart\n"+rows("20,20,0", "20,20,20", "40,20,0", "40,20,20"))
	wantValues(t, untyped, "frame_ms", 20, 20)
	wantMention(t, untyped.Warnings, "2 rows merged for repeating a present")
	unnamed := load(t, presents+"FrameType,TimeInMs,MsBetweenPresents,MsBetweenAppStart\n"+
		rows("Unknown,20,20,0", "Application,20,20,20", "Application,40,20,20", "Repeated,40,20,0"))
	wantValues(t, unnamed, "frame_ms", 20, 20)
}

func TestPresentMonVersions(t *testing.T) {
	v1 := load(t, presents+"PresentMode,Dropped,TimeInSeconds,msBetweenPresents,msBetweenDisplayChange,msGPUActive\n"+
		"g.exe,1,0x1,Composed: Flip,1,0.1,16,0.000,9\ng.exe,1,0x1,Hardware: Legacy Flip,0,0.2,17,33,10\ng.exe,1,0x1,Hardware: Legacy Flip,0,0.3,1")
	wantValues(t, v1, "MsBetweenDisplayChange", absent, 33)
	wantValues(t, v1, "gpu_ms", 9, 10)
	wantValues(t, v1, "TimeInSeconds")
	wantMention(t, v1.Warnings, "stops in mid-line")
	wantEqual(t, "first mode", v1.Run.Settings["present_mode"], "Composed: Flip")
	wantEqual(t, "events", v1.Events, []telemetry.Event{
		{Frame: 1, Kind: "setting", Name: "present_mode", Attrs: map[string]string{"value": "Hardware: Legacy Flip"}},
	})

	v2 := load(t, presents+"FrameType,CPUStartDateTime,CPUBusy,CPUWait\n"+
		"g.exe,1,0x1,Application,2026-3-2 4:05:06.1,12,4\ng.exe,1,0x1,AMD AFMF,2026-3-2 4:05:06.2,1,0.5\n")
	wantValues(t, v2, "frame_ms", 16, 1.5)
	wantValues(t, v2, "MsCPUBusy", 12, 1)
	wantValues(t, v2, "game_ms")
	wantValues(t, v2, "wait/present", 4, 0.5)
	wantEqual(t, "source", v2.Run.Source, "presentmon:CPUBusy+CPUWait")
	wantEqual(t, "warnings", len(v2.Warnings), 1)
	wantMention(t, v2.Warnings, "1 frame made by frame generation")

	wantRefusal(t, presents+"GPUBusy\ng.exe,1,0x1,3\n", "no frame time")
}

func TestOCATAndFrameView(t *testing.T) {
	ocat := load(t, presents+"MsBetweenPresents,Motherboard,OS,Processor,GPU,GPU Core Clock (MHz),GPU Memory (MB)\n"+
		`g.exe,1,0x1,10,"Board, Ltd.","Windows 10, 1809",i9,RTX,1350,-`+"\ng.exe,1,0x1,11\ng.exe,1,0x1,12")
	wantValues(t, ocat, "frame_ms", 10, 11, 12)
	wantEqual(t, "OCAT", []any{ocat.Format, ocat.Run.Hardware, ocat.Warnings},
		[]any{"ocat", telemetry.Hardware{CPU: "i9", GPU: "RTX", OS: "Windows 10, 1809"}, []string{}})

	view := load(t, "Application,GPU,CPU,Resolution,ProcessID,SwapChainAddress,MsBetweenPresents,CPUCoreUtil%[ 0]\ng.exe,RTX,i7,1280x800,1,0x1,33.3, 48\n")
	wantValues(t, view, "CPUCoreUtil%[ 0]", 48)
	wantEqual(t, "FrameView", []string{view.Format, view.Run.Settings["resolution"]}, []string{"frameview", "1280x800"})
	wantRefusal(t, "TimeStamp,Application,Log Name,Avg FPS\n1,g.exe,a.csv,30\n", "a summary")
}

func TestCapFrameX(t *testing.T) {
	const run = `{"CaptureData": {"TimeInSeconds": [0, 0.3, 0.6], "MsBetweenPresents": [16, "NaN", 18], "Dropped": [false, false, true],
		"GpuActive": [0, 0, 0], "PcLatency": null, "CpuActive": [5, 6]},
		"SensorData2": {"MeasureTime": {"Name": "MeasureTime", "Type": "Time", "Values": [0.1, 0.5]},
		"/gpu/0": {"Name": "GPU Memory Dedicated", "Type": "Data", "Values": [1, 2]}}}`
	got := load(t, "\ufeff"+`{"Info": {"ProcessName": "Keep.exe", "GPU": "RTX", "OS": null, "GPUCount": 1, "DeviceName": "ANN-PC",
		"CreationDate": "2026-03-02T03:00:00.1234567Z"}, "Runs": [`+run+","+run+"]}")
	wantValues(t, got, "frame_ms", 16, 18, 16, 18)
	wantValues(t, got, "Dropped", 0, 1, 0, 1)
	wantValues(t, got, "MsCPUBusy", 5, absent, 5, absent)
	wantValues(t, got, "mem/vram", absent, 2048, absent, 2048)
	wantValues(t, got, "gpu_ms")
	wantMention(t, got.Warnings, "aggregate of 2")
	wantMention(t, got.Warnings, "2 rows dropped")
	wantEqual(t, "run", []any{got.Run.Game, got.Run.Started.Truncate(time.Second), strings.Contains(fmt.Sprint(got.Run), "ANN")},
		[]any{"Keep", time.Date(2026, 3, 2, 3, 0, 0, 0, time.UTC), false})

	wantRefusal(t, `{"Runs": [{"CaptureData": {"MsBetweenPresents": [16,`, "stops in the middle")
	wantRefusal(t, `{"Runs": [{"CaptureData": 4}]}`, "CaptureData is a JSON number")

	old := load(t, "//GameName=Keep\n//Processor=i5\n//GPU #=1\n//Comment=scale=70\n"+presents+"MsBetweenPresents\nkeep.exe,1,0x1,16\n")
	wantEqual(t, "the old CSV", []string{old.Format, old.Run.Hardware.CPU, old.Run.Labels["comment"]}, []string{"capframex-csv", "i5", "scale=70"})
}
