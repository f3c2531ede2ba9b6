package capture

import (
	"bytes"
	"compress/gzip"
	"io"
	"testing"

	"github.com/telemd/telemd/telemetry"
)

// fuzz checks that whatever a reader accepts becomes batches that a daemon accepts.
func fuzz(f *testing.F, seeds ...string) { fuzzWith(f, Options{}, seeds...) }

func fuzzWith(f *testing.F, opts Options, seeds ...string) {
	opts.MaxBytes = 4 << 20
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		files := &spool{members: map[string]*io.SectionReader{absolute("fuzz.csv"): io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}}
		c, err := open(t.Context(), Source{Files: []File{{Path: "fuzz.csv"}}, spool: files}, opts, false)
		if err != nil {
			if c != nil {
				t.Fatalf("the file's own description was refused: %v", err)
			}
			return
		}
		var frames uint64
		var last *telemetry.Batch
		report, err := c.Stream(t.Context(), func(b *telemetry.Batch) error {
			if err := b.Validate(); err != nil || b.FirstFrame != frames || b.Size() > telemetry.MaxBatchBytes {
				t.Fatalf("a batch of %d bytes at frame %d, after %d frames: %v", b.Size(), b.FirstFrame, frames, err)
			}
			frames, last = b.EndFrame(), b
			return nil
		})
		if err != nil {
			return
		}
		if match, err := c.Match(t.Context(), last.Run); match != Equals || !last.Last || uint64(report.Frames) != frames {
			t.Fatalf("sent %d frames and reported %d; matching itself gives %v, %v", frames, report.Frames, match, err)
		}
	})
}

func FuzzUnreal(f *testing.F) {
	const capture = "EVENTS,FrameTime,RenderThreadTime,Exclusive/RenderThread/EventWait/A,GPU/Total\n,9000,1,2,3\nzone/a;b##1.5,16.5,20,10,1,4\n" +
		"EVENTS,FrameTime,RenderThreadTime,Exclusive/RenderThread/EventWait/A,GPU/Total,GPU/Fog\n" +
		`[HasHeaderRowAtEnd],1,[cpu],A|B,[starttimestamp],1772420400,[targetframerate],30,[commandline]," "a.uproject" /Game/M -dpcvars=r.A=1,r.B=2"`
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(capture))
	_ = w.Close()
	fuzz(f, capture, packed.String(), "title\r\nFrameTime;A;events\r\n\"1.016,5\";1e3;x\r\n", "\xff\xfeF\x00r\x00a\x00m\x00e\x00T\x00i\x00m\x00e\x00\n\x001\x00")
}

func FuzzMangoHud(f *testing.F) {
	fuzz(f, "v1\nv0.8\n--\nos,cpu,gpu,ram,kernel,driver\nL,C,G (a, b),1,neptune,\n--\nfps,frametime,gpu_temp,ram_used,elapsed\n"+
		"200,5,0,1.5,100000000\n0.0001,1e+07,50,1,200000000\n200,5,50,1,300000000\n",
		"os,cpu,gpu\n,,\nfps,frametime,elapsed\n100,8000,8000000\n100,12000,20000000")
}

func FuzzPresentMon(f *testing.F) {
	fuzz(f, "Application,ProcessID,SwapChainAddress,PresentMode,FrameType,CPUBusy,CPUWait,GPUBusy\ndwm.exe,1,0x1,A,Application,1,2,NA\n"+
		"g.exe,2,0x2,A,AMD AFMF,3,4,5\nwarning: lost\ng.exe,2,0x2,B,Application,3,4,5",
		"Application,ProcessID,MsBetweenPresents,Motherboard,GPU,Comment\ng.exe,1,10,\"a, b\",RTX,-\ng.exe,1,11\n",
		"Application,GPU,CPU,Resolution,ProcessID,MsBetweenPresents,MsBetweenDisplayChange\ng.exe,G,C,1x1,1, 33.3,0\n",
		"//GameName=a\n//CreationDate=2026-03-02T03:00:00Z\nApplication;ProcessID;MsBetweenPresents\ng.exe;1;16,5\n")
}

func FuzzCapFrameX(f *testing.F) {
	fuzz(f, `{"Info":{"ProcessName":"a.exe","CreationDate":"2026-03-02T03:00:00.1Z","OS":null},"Runs":[{"CaptureData":{"TimeInSeconds":[0,1],`+
		`"MsBetweenPresents":[16,"NaN",17],"Dropped":[true,false],"GpuActive":null},"SensorData2":{"MeasureTime":{"Type":"Time","Values":[0.5]},`+
		`"a":{"Name":"Used Memory Game","Type":"Data","Values":[2]}}},{"CaptureData":{"MsBetweenPresents":[1]}}]}`)
}

func FuzzProfileGPU(f *testing.F) {
	fuzz(f, "[2026.03.02-03.00.01:000][ 5]LogRHI: Perf marker hierarchy\nLogRHI: 100.0% 9.00ms   Frame 1\nLogRHI: 90.0% 8.00ms   Scene\n"+
		"LogRHI:     1.0% 4.00ms   A 3 draws\n[2026.03.02-03.00.09:000][ 9]LogRHI: Perf marker hierarchy\n100.0% 1.00ms   Frame\n",
		"Compute pipeline 0 - GPU 0\nGPU Profile for Frame 1 - Graphics pipeline 0 - GPU 0\n┃ Exclusive ┃\n┃ 1 │ 1.000 ms ┃ <root> ┃\n| 2.000 ms |    2 Other Children |\n")
}

func FuzzAfterburner(f *testing.F) {
	const session = "00, 02-03-2026 23:59:57, Hardware monitoring log v1.6\n01, 02-03-2026 23:59:57, G\n" +
		"02, 02-03-2026 23:59:57,GPU usage,A,A,Framerate,Frametime\n03, 02-03-2026 23:59:57,0,%,0,100\n" +
		"80, 02-03-2026 23:59:59,97,1,N/A,50.5,24\n80, 03-03-2026 00:00:01,99,1,2,40,31\n"
	fuzz(f, session, session+"02, 3/3/2026 1:00 PM,Frametime\n80, 3/3/2026 1:01 PM,5\n")
}

func FuzzFRAPS(f *testing.F) {
	fuzz(f, "Frame, Time (ms), Delta (ms), Memory (mb)\n1, 0.000,0,1\n2, 16.5,16.5,2\n3, 33,16.5,3\n5, 70,1,1")
}

func FuzzCSV(f *testing.F) {
	fuzzWith(f, Options{FrameColumn: "rate", Unit: "fps"}, "Time,rate,Level,draw_ms,events\n1,50,a,1,zone/b\n2,40,a,2,\n3,60,b,3,\n4,60,b,3,\n",
		"Date;At;rate\n2.3.2026;23:59:58,5;50\n2.3.2026;23:59:59,5;49,5\n3.3.2026;0:0:0,5;50\n")
}
