package capture_test

import (
	"fmt"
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
	wantValues(t, v2, "game_ms", 12, 1)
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
	wantValues(t, got, "game_ms", 5, absent, 5, absent)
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
