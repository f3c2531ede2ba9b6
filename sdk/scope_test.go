package sdk_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/dev/scopetest"
	"github.com/telemd/telemd/sdk"
	"github.com/telemd/telemd/telemetry"
)

func TestScopesNestOnEachThread(t *testing.T) {
	batches, _, _ := record(t, func(rec *sdk.Recorder) {
		game, first, second := rec.Thread(telemetry.GameThread), rec.Thread("worker"), rec.Thread("worker")
		endFrames(rec, 0)
		game.End() // of nothing
		game.Begin("Tick", "")
		game.Begin("Think", "Goblin\xff")
		time.Sleep(20 * time.Millisecond)
		game.End()
		game.End()
		first.Begin("Job", "")
		second.Begin("", "")
		time.Sleep(time.Millisecond)
		second.Close()
		second.Begin("AfterClose", "").End()
		(*sdk.Thread)(nil).Begin("Nothing", "").End()
		endFrames(rec, 900)
		time.Sleep(time.Millisecond)
		first.Close()
		endFrames(rec, 10)
	})
	want := []string{"1 game: Tick", "1 game: Tick > Think (Goblin?)", "1 worker: Job", "1 worker 2: (unnamed)", "2 worker: Job"}
	// The second worker may be closed in the same tick as the frame ends.
	if got := slices.DeleteFunc(scopetest.Paths(batches), func(s string) bool { return s == "2 worker 2: (unnamed)" }); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if think := batches[0].Scopes[1]; think.MS < 19.5 {
		t.Errorf("a sleep of 20 ms took %v", think.MS)
	}
}

func TestOnlyFramesThatMatterKeepTheirScopes(t *testing.T) {
	batches, _, _ := record(t, func(rec *sdk.Recorder) {
		for frame := range 1500 {
			rec.AddScope("", "Tick", "", 0, 10)
			if frame == 100 || frame == 188 {
				endFrames(rec, 30)
			} else {
				endFrames(rec, 16)
			}
		}
	})
	scopetest.WantPicked(t, batches)
}

func TestASlowStretchKeepsToTheBudget(t *testing.T) {
	var recorder *sdk.Recorder
	batches, _, _ := record(t, func(rec *sdk.Recorder) {
		recorder = rec
		rec.SetScopeBudget(200)
		for frame := range 10_000 {
			for i := range 5 {
				rec.AddScope("", "Think", "", float64(i), 1)
			}
			if frame == 9001 {
				endFrames(rec, 400)
			} else {
				endFrames(rec, float64(20+frame%2*80))
			}
		}
	})
	scopetest.WantWithinBudget(t, batches, recorder.DroppedScopes())
}

func TestAHitchAfterSlowLoadingIsKept(t *testing.T) {
	batches, _, _ := record(t, func(rec *sdk.Recorder) {
		rec.SetPhase(telemetry.PhaseLoading)
		for frame := range 44 {
			if frame == 40 {
				rec.SetPhase(telemetry.PhasePlay)
			}
			rec.AddScope("", "Tick", "", 0, 1)
			endFrames(rec, map[int]float64{40: 8, 41: 8, 42: 8, 43: 30}[frame]+float64(100*min(1, max(0, 40-frame))))
		}
	})
	if got, want := scopetest.Frames(batches), []uint64{0, 1, 42, 43}; !slices.Equal(got, want) {
		t.Errorf("got the scopes of frames %v, want %v", got, want)
	}
}

func TestScopesBeyondTheLimitsLoseTheShortest(t *testing.T) {
	long := strings.Repeat("\xe2", 600)
	for name, c := range map[string]struct {
		scopes int
		record func(thread *sdk.Thread, i int)
	}{
		"depth": {300, func(thread *sdk.Thread, i int) {
			thread.Begin("Recurse", "")
			if i == 299 {
				time.Sleep(time.Millisecond)
				for range 300 {
					thread.End()
				}
			}
		}},
		"names": {9000, func(thread *sdk.Thread, i int) { thread.Begin(strconv.Itoa(i), "").End() }},
		"bytes": {3000, func(thread *sdk.Thread, i int) { thread.Begin(long, fmt.Sprint(i, strings.Repeat("x", 600))).End() }},
		"ring":  {100_000, func(thread *sdk.Thread, _ int) { thread.Begin("Tiny", "").End() }},
	} {
		var recorder *sdk.Recorder
		batches, dropped, _ := record(t, func(rec *sdk.Recorder) {
			recorder = rec
			rec.SetScopeBudget(math.MaxInt)
			thread := rec.Thread(telemetry.GameThread)
			endFrames(rec, 0)
			thread.Begin("Stall", "")
			for i := range c.scopes {
				c.record(thread, i)
			}
			thread.End()
			endFrames(rec, 900)
			thread.Begin("Later", "")
			time.Sleep(time.Millisecond)
			endFrames(rec, 900)
		})
		paths := scopetest.Paths(batches)
		lost := int(recorder.DroppedScopes())
		if dropped != 0 || lost == 0 || len(paths)+lost > c.scopes+2 || paths[0] != "1 game: Stall" || paths[len(paths)-1] != "2 game: Later" {
			t.Errorf("%s: %d scopes were sent and %d lost, from %.40q to %.40q", name, len(paths), lost, paths[0], paths[len(paths)-1])
		}
	}
}

func TestBadScopesAndNoBudget(t *testing.T) {
	batches, _, _ := record(t, func(rec *sdk.Recorder) {
		for _, ms := range []float64{math.NaN(), math.Inf(1), -1e12} {
			rec.AddScope("", "Bad", "", ms, 1)
			rec.AddScope("", "Bad", "", 1, ms)
		}
		endFrames(rec, 900)
		rec.SetScopeBudget(0)
		rec.AddScope("", "Good", "", 0, 1)
		endFrames(rec, 900)
		if rec.DroppedScopes() != 6 {
			t.Errorf("%d scopes were dropped, want 6", rec.DroppedScopes())
		}
	})
	if paths := scopetest.Paths(batches); len(paths) != 0 {
		t.Errorf("got %q", paths)
	}
}

func TestGoroutinesComeAndGoWhileFramesEnd(t *testing.T) {
	t.Parallel()
	rec, daemon := overHTTPS(t, sdk.Options{}, accept)
	for wave := range 30 {
		var workers sync.WaitGroup
		for range 6 {
			workers.Go(func() {
				thread := rec.Thread("worker")
				defer thread.Close()
				for range 100 {
					thread.Begin("Outer", "")
					thread.Begin("Inner", "").End()
					thread.End()
				}
			})
		}
		endFrames(rec, float64(1+wave%2*59))
		workers.Wait()
	}
	if err := closeRun(rec); err != nil || rec.DroppedScopes() != 0 {
		t.Fatalf("got %v, and %d scopes dropped", err, rec.DroppedScopes())
	}
	scopetest.WantOnlyInnerInOuter(t, daemon.batches)
}
