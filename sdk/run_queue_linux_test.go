package sdk_test

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/telemd/telemd/sdk"
	"github.com/telemd/telemd/telemetry"
)

// pin keeps the goroutine on its thread, and that on the first CPU it may use.
// The thread ends with the goroutine, so no other inherits it.
func pin(t *testing.T) {
	runtime.LockOSThread()
	var allowed, one unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		t.Error(err)
		return
	}
	for cpu := 0; one.Count() == 0; cpu++ {
		if allowed.IsSet(cpu) {
			one.Set(cpu)
		}
	}
	if err := unix.SchedSetaffinity(0, &one); err != nil {
		t.Error(err)
	}
}

func ownWaitMS(t *testing.T) float64 {
	var runningNS, waitedNS float64
	text, _ := os.ReadFile("/proc/thread-self/schedstat")
	if _, err := fmt.Sscan(string(text), &runningNS, &waitedNS); err != nil {
		t.Skip("this kernel does not count waits")
	}
	return waitedNS / 1e6
}

// cutBatch ends enough frames for the thread to count as settled, and waits for their batch.
func cutBatch(t *testing.T, rec *sdk.Recorder, daemon *receiver) {
	before := daemon.spans()
	endFrames(rec, slices.Repeat([]float64{100}, 10)...)
	eventually(t, "a batch", func() bool { return daemon.spans() != before })
}

// presentValues closes the run, and returns the values of its stats by name.
func presentValues(t *testing.T, rec *sdk.Recorder, daemon *receiver) map[string][]float32 {
	if err := closeRun(rec); err != nil {
		t.Fatal(err)
	}
	values := map[string][]float32{}
	for _, b := range daemon.batches {
		for _, stat := range b.Stats {
			values[stat.Name] = append(values[stat.Name], slices.DeleteFunc(stat.Values, telemetry.IsAbsent)...)
		}
	}
	return values
}

func TestRunQueueMatchesTheKernelUnderContention(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4)) // The two threads must queue in the kernel, not in Go.
	rec, daemon := overHTTPS(t, sdk.Options{}, accept)
	pin(t)
	earliest := ownWaitMS(t)
	cutBatch(t, rec, daemon)
	from := ownWaitMS(t)

	var done atomic.Bool
	var rival sync.WaitGroup
	rival.Go(func() {
		pin(t)
		for !done.Load() {
		}
	})
	start := time.Now()
	for frames := 0; frames < 40; {
		if took := time.Since(start); took >= 5*time.Millisecond {
			endFrames(rec, took.Seconds()*1000)
			start, frames = start.Add(took), frames+1
		}
	}
	done.Store(true)
	rival.Wait()
	least := ownWaitMS(t) - from
	endFrames(rec, 60_000) // It has room for any wait that is left.

	var sent float64
	for _, ms := range presentValues(t, rec, daemon)["sched/run_queue"] {
		sent += float64(ms)
	}
	most := ownWaitMS(t) - earliest
	t.Logf("sent %.1f ms; the kernel counted from %.1f to %.1f", sent, least, most)
	// A reading that comes very late can lose some of its wait, as no frame may wait longer than it lasts.
	if least <= 0 || sent < 0.8*least || sent > most+0.01 {
		t.Error("the figures disagree")
	}
}

func TestNoRunQueueFromFramesThatChangeThreads(t *testing.T) {
	rec, daemon := overHTTPS(t, sdk.Options{}, accept)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for range 20 {
		endFrames(rec, 16)
		var other sync.WaitGroup
		other.Go(func() { endFrames(rec, 1000) })
		other.Wait()
		time.Sleep(5 * time.Millisecond) // Spreads the frames over several readings.
	}
	if got := presentValues(t, rec, daemon); len(got) != 0 {
		t.Errorf("got %v", got)
	}
}

func TestRegisteringRunQueueTurnsOffTheSDKsOwn(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	rec, daemon := overHTTPS(t, sdk.Options{}, accept)
	cutBatch(t, rec, daemon)
	daemon.mu.Lock()
	daemon.batches = nil
	daemon.mu.Unlock()
	endFrames(rec, 5)
	time.Sleep(50 * time.Millisecond) // Lets the open batch get a value of the SDK's first.
	rec.Stat("Sched/Run_Queue").Set(7)
	cutBatch(t, rec, daemon)
	cutBatch(t, rec, daemon)
	if got := fmt.Sprint(presentValues(t, rec, daemon)); got != "map[Sched/Run_Queue:[7]]" {
		t.Errorf("got %s, want the game's 7 alone", got)
	}
}
