package inspect

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

func TestSpooledStatsAreThoseOfARecording(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		spool := statSpool{mostHeld: 1 + random.IntN(400)}
		var whole analysis.Recording
		for range 12 {
			b := &telemetry.Batch{FirstFrame: uint64(len(whole.Frame)), FrameMS: make([]float32, 1+random.IntN(9))}
			for _, name := range []string{"a", []string{"b", "B"}[random.IntN(2)], "c"} {
				if random.IntN(3) == 0 {
					continue
				}
				stat := telemetry.Stat{Name: name, Unit: "ms"}
				for range b.FrameMS {
					stat.Values = append(stat.Values, random.Float32())
				}
				b.Stats = append(b.Stats, stat)
			}
			whole.Append(b)
			if err := spool.add(b); err != nil {
				t.Fatal(err)
			}
		}
		var got []telemetry.Stat
		err := spool.each(func(stat telemetry.Stat) {
			stat.Values = slices.Clone(stat.Values)
			got = append(got, stat)
		})
		spool.close()
		// Printing makes absent values equal.
		if err != nil || fmt.Sprint(got) != fmt.Sprint(whole.Stats) {
			t.Fatalf("seed %d: got %v, %v, want %v", seed, got, err, whole.Stats)
		}
	}
}

func TestAMissingTemporaryFolderIsNamed(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing)
	err := new(statSpool).add(&telemetry.Batch{FrameMS: []float32{16}})
	if err == nil || !strings.Contains(err.Error(), "set TMPDIR") {
		t.Errorf("got %v", err)
	}
}
