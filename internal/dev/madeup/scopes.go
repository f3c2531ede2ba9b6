package madeup

import "github.com/telemd/telemd/telemetry"

// StallGap is how many frames lie between the stalls of Stalls. The first is at that frame.
const StallGap = 100

// Stalls is a whole run of 16 ms frames, in batches of some size. Every 25th frame has scopes. For each name there is one
// frame of 86 ms, in which the game waits 70 ms longer for a worker that is in "Job > Nav::Update > name", for tile-7.
func Stalls(run telemetry.Run, size int, names ...string) (batches []*telemetry.Batch) {
	frames, clockMS := StallGap*(len(names)+1), 0.0
	for frame := range frames {
		if frame%size == 0 {
			batches = append(batches, &telemetry.Batch{Run: run, FirstFrame: uint64(frame), StartMS: clockMS, Zone: "crypt"})
		}
		b, stallMS := batches[len(batches)-1], float32(0)
		add := func(thread, name, subject string, startMS, ms float32) {
			b.Scopes = append(b.Scopes, telemetry.Scope{Frame: uint64(frame), Thread: thread, Name: name, Subject: subject, StartMS: startMS, MS: ms})
		}
		if frame > 0 && frame%StallGap == 0 {
			stallMS = 70
			add("worker", names[frame/StallGap-1], "", 5, stallMS)
		}
		if frame%25 == 0 {
			add(telemetry.GameThread, "Tick", "", 0, 14+stallMS)
			add(telemetry.GameThread, "AI::Tick", "", 1, 4)
			add(telemetry.GameThread, "WaitForJobs", "", 6, 2+stallMS)
			add("worker", "Job", "", 3, 4.5+stallMS)
			add("worker", "Nav::Update", "tile-7", 4, 3+stallMS)
		}
		b.FrameMS, b.Last, clockMS = append(b.FrameMS, 16+stallMS), frame == frames-1, clockMS+float64(16+stallMS)
	}
	return batches
}
