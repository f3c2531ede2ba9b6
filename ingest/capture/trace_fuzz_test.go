package capture

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func FuzzChromeTrace(f *testing.F) {
	fuzz(f, `{"otherData":{},"traceEvents":[{},{"name":"RunLoop","ph":"X","pid":0,"tid":1,"ts":10.5,"dur":16000},`+
		`{"name":"RunLoop","ph":"X","pid":0,"tid":1,"ts":16020,"dur":17000},{"name":"A\u00e9","ph":"B","tid":"2","ts":30,"args":{"asset":"b"}},`+
		`{"ph":"E","tid":2,"ts":2e4},{"name":"thread_name","ph":"M","tid":2,"args":{"name":"IO"}},{"name":"c","id":1,"ph":"C","ts":5,"args":{"a":1}}]}`,
		`[{"name":"frame","ph":"i","ts":0},{"name":"frame","ph":"i","ts":9000},{"name":"zone/a","ph":"I","ts":1},{"name":"A","ph":"B","ts":3},`,
		`[{"ph":"M","name":"telemd_run","args":{"run":{"id":"a","game":"b","sampled":true},"stats":[{"name":"c","unit":"ms","better":"lower"}]}},`+
			`{"ph":"X","cat":"frame","name":"Frame","tid":1,"ts":0,"dur":9,"args":{"ms":16.5,"absent":["c"]}},{"ph":"C","name":"c","ts":0,"args":{"value":1}},`+
			`{"ph":"X","cat":"scope","name":"A","tid":2,"ts":0,"dur":5,"args":{"frame_ts":0,"start_ms":-1,"ms":2,"subject":"s"}},`+
			`{"ph":"i","cat":"event","name":"zone/a","ts":0},{"ph":"i","cat":"event","name":"tier/b","ts":0,"args":{"entity":"7","attrs":{"to":"low"}}}]`)
}

func FuzzTracy(f *testing.F) {
	fuzz(f, "name,src_file,src_line,ns_since_start,exec_time_ns,thread,value\nFrame,/a.cpp,1,0,16000000,1,\nFrame,/a.cpp,1,16000000,9000000,1,x\n"+
		"A<b, c>,C:\\d, e\\f.h,2,5,20000000,2,g, h\nplot,,,7,,,1.5\n", "name;src_file;src_line;ns_since_start;exec_time_ns\nFrame;a;1;0;1\nFrame;a;1;9;1")
}

func FuzzInsights(f *testing.F) {
	fuzz(f, "ThreadId,ThreadName,TimerId,TimerName,StartTime,EndTime,Duration,Depth\n2,GameThread,1,Frame,1.0,1.02,0.02,0\n"+
		"2,GameThread,2,\"A, b\",1.0,1.01,0.01,1\n3,GPU1,3,B,1.01,inf,inf,0\n", "TimerName\tThreadId\tStartTime\tEndTime\nFrame 7\t1\t1,5\t1,52\n")
}

func FuzzExportedCSV(f *testing.F) {
	fuzz(f, "frame,time_ms,zone,phase,frame_ms,gpu_ms,'=a\n0,0,'=z,loading,70,,1\n1,70,b,play,16.5,4,2\n", "sample,time_ms,zone,phase,frame_ms\n0,5,,,16\n1,105,,,17\n")
}

func TestTheSorterMergesWhatItWroteToDisk(t *testing.T) {
	var s sorter
	var want, got []record
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 10 * bufferRecords {
		want = append(want, record{start: rng.Int64N(500), length: rng.Int64N(3), order: uint32(i), value: rng.Float32()})
		s.add(want[i])
		if i == bufferRecords-1 || i%3000 == 0 {
			s.spill()
		}
	}
	slices.SortFunc(want, compareRecords)
	if err := s.finish(); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		got = got[:0]
		err := s.each(t.Context(), func(r record) error {
			got = append(got, r)
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%d of %d records came back, or not in order: %v", len(got), len(want), err)
		}
	}
}
