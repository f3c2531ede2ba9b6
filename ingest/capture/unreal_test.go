package capture_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/runs/alias"
	"github.com/telemd/telemd/telemetry"
)

func TestUnrealVocabulary(t *testing.T) {
	columns := [][3]string{
		{"GameThreadTime", "6", "game_ms"},
		{"RHIThreadTime", "3", "rhi_ms"},
		{"GPUTime", "14", "gpu_ms"},
		{"GPU/Basepass", "5", "gpu/Basepass"},
		{"GPU/Total", "13", "GPUTotal"},
		{"GPU2/Fog", "2", "GPU2/Fog"},
		{"Exclusive/GameThread/UI", "1", "cpu/UI"},
		{"Exclusive/GameThread/EventWait", "9", "wait/game"},
		{"Exclusive/RenderThread/RDG", "2", "render/RDG"},
		{"Exclusive/RenderThread/EventWait/Shadows", "7", "wait/render/Shadows"},
		{"Exclusive/AllWorkers/Physics", "4", "worker/Physics"},
		{"Exclusive/RHIThread/Submit", "1", "worker/RHIThread/Submit"},
		{"View/PosX", "-120", "pos/x"},
		{"PhysicalUsedMB", "900", "mem/physical"},
		{"Texture//Engine/Sky #2", "8", "Texture//Engine/Sky #2"},
		{"Frame_MS", "1", "column/Frame_MS"},
	}
	header, row := "EVENTS,FrameTime", ",16"
	for _, c := range columns {
		header, row = header+","+c[0], row+","+c[1]
	}
	got := load(t, header+",PSO/MissesOnHitch,Twice,twice\n"+row+",-1,1,2\n")
	for _, c := range columns {
		wantEqual(t, c[0], fmt.Sprint(got.Values(c[2])), "["+c[1]+"]")
	}
	wantValues(t, got, "wait/render", 7)
	wantValues(t, got, "twice", 3)
	wantValues(t, got, "PSO/MissesOnHitch")
}

func TestUnrealRenderThreadLosesItsWaits(t *testing.T) {
	const header = "EVENTS,FrameTime,RenderThreadTime,Exclusive/RenderThread/EventWait,Exclusive/RenderThread/RDG"
	// In the second row the engine has already taken the wait out.
	wantValues(t, load(t, header+"\n,22,23,14,2\n,16,10,6,2\n"), "render_ms", 9, 10)
	wantValues(t, load(t, header+",Exclusive/RenderThread/RenderThreadOther\n,22,23,14,2,6\n"), "render_ms", 8)
}

func TestUnrealEvents(t *testing.T) {
	got := load(t, "EVENTS,FrameTime\nGC##1.25;Net/Join #2##1.5,10\n[Boss],11\nold, with comma,12\n"+
		`"quoted" C:\Users\ann lee\save,13`+"\n"+strings.Repeat("x", 200<<10)+",14\n")
	wantValues(t, got, "frame_ms", 10, 11, 12, 13, 14)
	var events []string
	for _, event := range got.Events {
		events = append(events, fmt.Sprintf("%d %s %.40s", event.Frame, event.Kind, event.Name))
	}
	wantEqual(t, "events", events, []string{
		"0 marker GC", "0 marker Net/Join #2", "1 marker [Boss]", "2 marker old, with comma",
		`3 marker "quoted" C:\Users\~\save`, "4 marker " + strings.Repeat("x", 40),
	})
	wantMention(t, got.Warnings, "1 event cut to 512 bytes (line 6)")
}

func TestEventsStartZonesThatOutlastABatch(t *testing.T) {
	path := file(t, "a.csv", "EVENTS,FrameTime,AI/Full\nLoadMap /Game/X,16,1\nEnter crypt,16,2\n"+unrealRows(0, 1100)+"Zone/arena;phase/menu,16,1\n")
	aliases := alias.New(alias.Config{
		Stats:  []alias.StatRule{{From: "AI/{tier}", To: "tier/enemy/{tier}"}},
		Events: []alias.EventRule{{From: "LoadMap *", Phase: "loading"}, {From: "Enter {room}", Zone: "{room}", Phase: "play"}},
	})
	got := loadWith(t, path, capture.Options{Aliases: aliases})
	wantEqual(t, "spans", spans(got), "/loading:1 crypt/play:1101 arena/menu:1")
	wantEqual(t, "aliased stat", got.Values("tier/enemy/full")[:2], []float32{1, 2})
	wantEqual(t, "spans with a zone given", spans(loadWith(t, path, capture.Options{Zone: "hall"})), "hall/play:1102 hall/menu:1")
}

func TestUnrealMetadata(t *testing.T) {
	got := load(t, "EVENTS,FrameTime\n,16\nEVENTS,FrameTime\n[HasHeaderRowAtEnd],1,[platform],Linux,[config],Test,"+
		"[buildversion],++Keep+Main-CL-4182,[os],SteamOS ,[cpu],AuthenticAMD|AMD Custom APU 0405,[loginid],5f3a,[deviceid],77,"+
		`[deviceprofile],Windows,[targetframerate],30,[starttimestamp],1772420400,[empty],,[savedir],/home/ann/keep,[weather],rain&#44;fog,`+
		`[commandline]," "C:\Users\ann\Keep.uproject" /Game/Maps/Crypt?listen -AUTH_PASSWORD=hunter2 -dpcvars=r.Water=0,sg.Shadow=1,`+
		`auth.token=abc -ExecCmds="r.ScreenPercentage 70, csvprofile start" -ResX=1280,[x],y"`)
	delete(got.Run.Labels, "capture.digest")
	wantEqual(t, "run", got.Run, telemetry.Run{
		ID: got.Run.ID, Game: "Keep", Build: "++Keep+Main-CL-4182", BuildConfig: "Test", Device: "deck", Scenario: "Crypt", TargetFPS: 30,
		Started: time.Date(2026, 3, 2, 3, 0, 0, 0, time.UTC), Source: "unreal-csv:FrameTime",
		Hardware: telemetry.Hardware{CPU: "AMD Custom APU 0405", OS: "SteamOS"},
		Labels:   map[string]string{"capture.file": "capture.csv"},
		Settings: map[string]string{
			"platform": "Linux", "device_profile": "Windows", "targetframerate": "30", "weather": "rain,fog",
			"r.Water": "0", "sg.Shadow": "1", "r.ScreenPercentage": "70", "resx": "1280",
		},
	})
}

func TestUnrealMetadataThatCannotBeTrusted(t *testing.T) {
	path := file(t, "Keep/Saved/Profiling/CSV/a.csv", "EVENTS,FrameTime\n,16\n"+
		`[commandline]," -x",[buildversion],++UE5+Release-5.5-CL-1,[deviceprofile],SteamDeck,[targetframerate],165`)
	got := loadWith(t, path, capture.Options{})
	wantEqual(t, "game, build, device, target", []any{got.Run.Game, got.Run.Build, got.Run.Device, got.Run.TargetFPS}, []any{"Keep", "", "", 0.0})
	wantMention(t, got.Warnings, "give --build")
	flagged := loadWith(t, path, capture.Options{Run: telemetry.Run{Build: "cl-7"}})
	wantEqual(t, "with the flag", []any{flagged.Run.Build, flagged.Run.ID, flagged.Warnings}, []any{"cl-7", got.Run.ID, []string{}})
}

func TestUnrealAfterACrash(t *testing.T) {
	got := load(t, "EVENTS,FrameTime\n,10\n,20,4\n,3")
	wantValues(t, got, "frame_ms", 10, 20)
	wantValues(t, got, "unnamed/3", absent, 4)
	for _, want := range []string{"as after a crash", "1 column kept as unnamed", "1 row dropped at the end"} {
		wantMention(t, got.Warnings, want)
	}
	wantRefusal(t, "", "csv.ContinuousWrites 1")
	wantRefusal(t, "EVENTS,FrameTime\n", "no frames")
}

func TestUnrealGzip(t *testing.T) {
	whole := zipped("EVENTS,FrameTime\n,10\n,2", "0,4\nEVENTS,FrameTime,GPU/Fog\n[HasHeaderRowAtEnd],1")
	wantValues(t, load(t, whole), "gpu/Fog", absent, 4)

	first := zipped("EVENTS,FrameTime\n,10\n,20\n,3")
	cut := load(t, first+whole[:12])
	wantValues(t, cut, "frame_ms", 10, 20)
	wantMention(t, cut.Warnings, "gzip stream cut short")
}

func TestUnrealRewrittenByOtherTools(t *testing.T) {
	got := load(t, "FrameTime,GPUTime,events\n10,8,\n20,9,GC\n[hasheaderrowatend],0,[config],Test\n")
	wantValues(t, got, "gpu_ms", 8, 9)
	wantEqual(t, "event and config", []any{got.Events[0].Name, got.Run.BuildConfig}, []any{"GC", "Test"})

	indexed := load(t, ",FrameTime,Exclusive/GameThread/UI,Exclusive/GameThread/AI\n0,10,1,2\n1,20,3,4")
	wantValues(t, indexed, "game_ms", 3, 7)
	wantEqual(t, "stats", len(indexed.Stats), 3)
}

func TestUnrealBadRowsAreReported(t *testing.T) {
	got := load(t, "EVENTS,FrameTime,A\n,10,nan\n,oops,1\n,-4,1\n,20,fast\n,30,1,2\nEVENTS,FrameTime,A\n[HasHeaderRowAtEnd],1")
	wantValues(t, got, "frame_ms", 10, 20)
	wantMention(t, got.Warnings, `2 rows dropped for lack of a valid frame time (the first: line 3, "oops")`)
	wantMention(t, got.Warnings, `1 cell read as absent for not being a number (line 5, "A=fast")`)
	wantMention(t, got.Warnings, "1 row dropped for having more cells")

	const one = "EVENTS,FrameTime\n,10\nEVENTS,FrameTime\n[HasHeaderRowAtEnd],1\n"
	wantRefusal(t, one+one, "more than one capture")
	wantRefusal(t, "\x06CSVBIN\x01\x00\x00\x00", "CsvConvert")
}
