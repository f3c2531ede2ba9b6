package capture_test

import (
	"strings"
	"testing"
)

const (
	tracyHeader = "name,src_file,src_line,ns_since_start,exec_time_ns"
	tracyZones  = tracyHeader + `,thread,value
Pool<int, 4>::Get,C:\Games, Inc\pool.h,12,2000000,1000000,1,orc, big
Pool<int, 4>::Get,C:\Games, Inc\pool.h,12,22000000,1000000,1,orc, big
Load,io.cpp,7,3000000,5000000,2,
MainLoop,/src/main.cpp,40,1000000,20000000,1,
MainLoop,/src/main.cpp,40,21000000,16500000,1,
heap,,,22000000,,,7.5
`
	insightsEvents = `ThreadId,ThreadName,TimerId,TimerName,StartTime,EndTime,Duration,Depth
7,RenderThread,1,Frame,10.001000,10.011000,0.010000,0
2,GameThread,4,"Tick, late",10.002000,10.005000,0.003000,2
2,GameThread,1,Frame,10.002000,10.005000,0.003000,1
2,GameThread,3,FEngineLoop::Tick,10.000000,10.020000,0.020000,0
2,GameThread,3,FEngineLoop::Tick,10.020000,10.036500,0.016500,0
2,GameThread,3,FEngineLoop::Tick,10.036500,inf,inf,0
`
)

func TestTracysUnwrappedZones(t *testing.T) {
	got := load(t, tracyZones)
	wantEqual(t, "source, warnings", []any{got.Run.Source, got.Warnings}, []any{"tracy-csv:MainLoop", []string{}})
	wantValues(t, got, "heap", absent, 7.5)
	wantEqual(t, "scopes", outlines(t, tracyZones), []string{
		"game>MainLoop 0+20, game>>Pool<int, 4>::Get[orc, big] 1+1, thread 2>Load 2+5", "game>MainLoop 0+16.5, game>>Pool<int, 4>::Get 1+1",
	})

	wantValues(t, load(t, tracyHeader+",thread\nFrame,a.cpp,n/a,5,20000000,1\n"), "frame_ms", 20)

	old := tracyHeader + "\nFrame,a.cpp,1,0,20000000\nA,a.cpp,2,1000000,6000000\nB,a.cpp,3,4000000,6000000\nB,a.cpp,3,19000000,-1\n"
	wantMention(t, load(t, old).Warnings, "does not say which thread")
	wantMention(t, load(t, old).Warnings, "1 row dropped")
}

func TestInsightsTimingEvents(t *testing.T) {
	got := load(t, insightsEvents)
	wantEqual(t, "source", got.Run.Source, "insights-csv:FEngineLoop::Tick")
	wantMention(t, got.Warnings, "1 scope still open")
	want := []string{
		"game>FEngineLoop::Tick 0+20, game>>Frame 2+3, game>>>Tick, late 2+3, RenderThread>Frame 1+10", "game>FEngineLoop::Tick 0+16.5",
	}
	wantEqual(t, "scopes", outlines(t, insightsEvents), want)
	wantValues(t, load(t, "TimerName\tThreadId\tStartTime\tEndTime\nFrame\t1\t1.5\t1.52\n"), "frame_ms", 20)
}

func TestInsightsGPUQueuesAndFrameTracksAreNoWorkers(t *testing.T) {
	got := load(t, insightsEvents+"7,RenderThread,5,Fog,10.002,10.003,0.001,1\n9,GPU0-Graphics0,5,Fog,10.004,10.008,0.004,0\n0,Game Frames,81,Frame 81,10,10.02,0.02,0\n")
	wantValues(t, got, "worker/Fog", 1, 0)
	wantValues(t, got, "worker_ms", 1, 0)
	wantValues(t, got, "gpu/Fog", 4, 0)
	wantValues(t, got, "gpu_scoped_ms", 4, 0)
}

func TestTracesAsPeopleSaveThem(t *testing.T) {
	plain := strings.NewReplacer(", ", " ", `"`, "").Replace
	for _, clean := range []string{plain(tracyZones), plain(insightsEvents)} {
		want := load(t, clean)
		for name, saved := range map[string]string{
			"gzip": zipped(clean), "BOM": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "tabs": strings.ReplaceAll(clean, ",", "\t"),
			"decimal commas": strings.NewReplacer(",", ";", ".0", ",0", ".5", ",5").Replace(clean), "a title": "Friday's playtest\n\n" + clean,
			"padded rows": strings.ReplaceAll(clean, "\n", ",,\n"), "no last newline": strings.TrimSpace(clean),
		} {
			got := load(t, saved)
			wantEqual(t, want.Format+", "+name, []any{got.Run.ID, got.FrameMS, got.Stats, outlines(t, saved)}, []any{want.Run.ID, want.FrameMS, want.Stats, outlines(t, clean)})
		}
	}
}

func TestAnExportedCSVMayHaveItsColumnsMoved(t *testing.T) {
	got := load(t, "gpu_ms,frame_ms,zone,phase,time_ms,frame\n4,70,,loading,0,0\n5,16,yard,play,70,1\n")
	wantEqual(t, "format, spans, stats", []any{got.Format, spans(got), len(got.Stats)}, []any{"telemd-csv", "/loading:1 yard/play:1", 1})
	wantValues(t, got, "gpu_ms", 4, 5)
}

func TestExportsWithoutATimelineNameTheRightOne(t *testing.T) {
	const tracy, insights = "tracy-csvexport -u", "ExportTimingEvents FILE.csv -columns=*"
	wantRefusal(t, "name,src_file,src_line,total_ns,total_perc,counts,mean_ns,min_ns,max_ns,std_ns\nA,a.cpp,1,9,50,3,3,3,3,0\n", tracy)
	wantRefusal(t, "name,src_file,Time from start of program,GPU execution time\nA,a.cpp,1,9\n", tracy)
	wantRefusal(t, "src_file,src_line,ns_since_start,exec_time_ns\na.cpp,1,9,3\n", tracy)
	wantRefusal(t, "MessageName,total_ns\nhello,9\n", tracy)
	wantRefusal(t, "tr\xfdP\x01\x04\x00", tracy)
	wantRefusal(t, "Name,Count,C.Avg,Incl,I.Min,Excl\nA,3,1,0.5,0.1,0.2\n", insights)
	wantRefusal(t, "ThreadId,TimerId,StartTime,EndTime,Depth\n2,3,1.5,1.6,0\n", insights)
	wantRefusal(t, "Id,Type,Name,File,Line\n3,CPU,A,a.cpp,1\n", insights)
}
