package daemon_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/telemetry"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// troubledRun is 1,200 frames, cut into batches of a size. It loads for 60
// frames, has a hitch with a burst of sleeps at frame 250, and from frame 600
// on is over budget in the crypt.
func troubledRun(id string, size int) []*telemetry.Batch {
	const frames = 1200
	var batches []*telemetry.Batch
	zone, phase, clock := "forest", telemetry.PhaseLoading, 0.0
	for frame := range uint64(frames) {
		if int(frame)%size == 0 {
			batches = append(batches, &telemetry.Batch{
				Run:        telemetry.Run{ID: id, Game: "keep", Build: "cl-1", Device: "pc", Started: time.Date(2026, 3, 2, 3, 0, 0, 0, time.UTC)},
				FirstFrame: frame, StartMS: clock, Zone: zone, Phase: phase,
				Stats: []telemetry.Stat{{Name: "gpu_ms"}, {Name: "gpu/Water"}, {Name: "sleeps/enemy"}, {Name: "rare"}},
			})
		}
		b := batches[len(batches)-1]
		ms, water, sleeps, rare := 14+float32(frame%4)/4, float32(2), float32(0), telemetry.Absent()
		switch {
		case frame == 60:
			phase, b.Events = telemetry.PhasePlay, append(b.Events, telemetry.Event{Frame: frame, Kind: telemetry.EventPhase, Name: telemetry.PhasePlay})
		case frame == 250:
			ms, sleeps, rare = 80, 23, 7
			b.Events = append(b.Events, telemetry.Event{Frame: frame, Kind: telemetry.EventTier, Name: "enemy", Entity: 88, Attrs: map[string]string{"to": "hibernated"}})
		case frame == 600:
			zone, b.Events = "crypt", append(b.Events, telemetry.Event{Frame: frame, Kind: telemetry.EventZone, Name: "crypt"})
		case frame > 600:
			ms, water = ms+10, water+10
		}
		b.FrameMS, b.Last, clock = append(b.FrameMS, ms), frame == frames-1, clock+float64(ms)
		for i, value := range []float32{water + 11, water, sleeps, rare} {
			b.Stats[i].Values = append(b.Stats[i].Values, value)
		}
	}
	return batches
}

func wantSQL(t *testing.T, d *daemontest.Daemon, query, want string) {
	t.Helper()
	if got := fmt.Sprint(d.SQL(query)); got != want {
		t.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}
