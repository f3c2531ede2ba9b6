package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/api"
)

// cappedTraces writes four of Tracy's exports of a game that is held to 20 ms a frame, but for a stall in Nav::Rebuild.
func cappedTraces(t *testing.T, thinkMS, stallMS float64) (dir string) {
	var files []string
	for run := range uint64(4) {
		rng := rand.New(rand.NewPCG(run, uint64(thinkMS+stallMS)))
		rows, now := []string{"name,src_file,src_line,ns_since_start,exec_time_ns,thread"}, 0.0
		zone := func(name string, startMS, ms float64) {
			rows = append(rows, fmt.Sprintf("%s,game.cpp,1,%.0f,%.0f,1", name, 1e6*(now+startMS), 1e6*ms))
		}
		for frame := range 600 {
			think, stall := thinkMS+0.1*rng.Float64(), 0.0
			if frame%200 == 100 && stallMS > 0 {
				stall = stallMS
				zone("Nav::Rebuild", 1, stall)
			}
			zone("Step", 0, 20+stall)
			zone("AI::Think", 0.5, think+stall)
			zone("SwapBuffers", 1+think+stall, 18-think)
			now += 20 + stall
		}
		files = append(files, fmt.Sprint(run, ".csv"), strings.Join(rows, "\n"))
	}
	return captureFolder(t, files...)
}

func TestTracesOnTheCommandLine(t *testing.T) {
	before := cappedTraces(t, 5, 0)
	telemd(t, "inspect", filepath.Join(before, "0.csv")).exits(0).prints("tracy-csv:Step, 600 frames").warns("--frame-scope")

	var slower, stalling api.Verdict
	telemd(t, "compare", before, cappedTraces(t, 7, 0), "--frame-scope", "Step", "--json").exits(1).prints("scope/AI::Think").decode(&slower)
	if len(slower.NewCulprits) > 0 {
		t.Errorf("with no hitch, the new culprits are %+v", slower.NewCulprits)
	}
	telemd(t, "compare", before, cappedTraces(t, 5, 70), "--frame-scope", "Step", "--json").decode(&stalling)
	if got := stalling.NewCulprits; len(got) != 1 || got[0].Name != "Nav::Rebuild" || got[0].Hitches != 12 {
		t.Errorf("the new culprits are %+v, want Nav::Rebuild with 12 hitches", got)
	}
}
