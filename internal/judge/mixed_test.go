package judge

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// testers play two rooms, of which the second costs half as much again.
type testers struct {
	machines            int
	gpu, driver, device string
	ms                  float64
	// inHall is the share of their frames in the first room, or a half. load is in seconds.
	inHall, load float64
	kind, state  string
	// oneMachine makes them all the runs of one.
	oneMachine bool
}

func playtestOf(build string, groups ...testers) Side {
	const frames = 400
	random, side := rand.New(rand.NewPCG(uint64(build[0]), 1)), Side{Name: build}
	for _, g := range groups {
		for range g.machines {
			id, ms := fmt.Sprint(build, len(side.Runs)), g.ms*math.Exp(0.01*random.NormFloat64())
			b := &telemetry.Batch{Zone: "hall", Stats: []telemetry.Stat{{Name: "gpu_ms"}, {Name: "gpu/Water"}}, Run: telemetry.Run{
				ID: id, Game: "keep", Build: build, Kind: g.kind, Device: g.device, Machine: id, Hardware: telemetry.Hardware{GPU: g.gpu, Driver: g.driver},
			}}
			if g.oneMachine {
				b.Run.Machine = g.gpu
			}
			hall := int(frames * cmp.Or(g.inHall, 0.5))
			b.FrameMS = slices.Concat(slices.Repeat([]float32{float32(ms)}, hall), slices.Repeat([]float32{float32(1.5 * ms)}, frames-hall))
			b.Events = []telemetry.Event{{Frame: uint64(hall), Kind: telemetry.EventZone, Name: "crypt"}}
			if g.load > 0 {
				b.Phase, b.FrameMS[0] = telemetry.PhaseLoading, float32(1000*g.load*ms/g.ms)
				b.Events = slices.Insert(b.Events, 0, telemetry.Event{Frame: 1, Kind: telemetry.EventPhase, Name: telemetry.PhasePlay})
			}
			b.Stats[0].Values, b.Stats[1].Values = b.FrameMS, b.FrameMS
			var recording analysis.Recording
			recording.Append(b)
			side.Runs = append(side.Runs, Run{Record: model.Run{Run: b.Run, State: cmp.Or(g.state, model.RunEnded)}, Summary: recording.Summarize(analysis.SummaryOptions{})})
		}
	}
	return side
}

func TestComparingPlaytests(t *testing.T) {
	type groups = []testers
	f := func(before, after groups, want string, words ...string) api.Verdict {
		t.Helper()
		v := Compare(playtestOf("a", before...), playtestOf("b", after...), Config{})
		said := v.Headline + "\n" + strings.Join(v.Notes, "\n")
		if v.Verdict != want || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(said, word) }) {
			t.Errorf("%s, want %s with %q: %s", v.Verdict, want, words, said)
		}
		return v
	}
	const rtx, iris = "NVIDIA GeForce RTX 3060", "Intel(R) Iris(R) Xe Graphics"
	fast, slow := testers{machines: 20, gpu: rtx, ms: 8}, testers{machines: 6, gpu: iris, ms: 20}
	usual := groups{fast, slow}

	f(usual, groups{{machines: 5, gpu: "RTX 3060", ms: 8, inHall: 0.2}, {machines: 20, gpu: "Iris Xe", ms: 20, inHall: 0.2}}, api.VerdictPass, "51 of 51 runs")
	v := f(usual, groups{fast, {machines: 5, gpu: iris, ms: 24, inHall: 0.8}}, api.VerdictRegressed, "on "+iris+": frame_ms rose", "gpu/Water")
	if s := v.Regressions[0]; len(v.Regressions) != 1 || s.GPU != iris || s.Zone != "" || math.Abs(s.After/s.Before-1.2) > 0.02 || s.Low > s.After-s.Before || s.High < s.After-s.Before {
		t.Errorf("regressions = %+v", v.Regressions)
	}
	if v := f(usual, groups{{machines: 20, gpu: rtx, ms: 8.8}, {machines: 6, gpu: iris, ms: 22}}, api.VerdictRegressed); len(v.Regressions) != 1 || v.Regressions[0].GPU != "" {
		t.Errorf("a rise on every GPU gave %+v", v.Regressions)
	}
	if v := f(usual, groups{fast, {machines: 6, gpu: iris, ms: 16}}, api.VerdictPass); len(v.Improvements) != 1 || v.Improvements[0].GPU != iris {
		t.Errorf("improvements = %+v", v.Improvements)
	}
	f(groups{{machines: 8, gpu: rtx, ms: 8, load: 10}}, groups{{machines: 8, gpu: rtx, ms: 8, load: 14}}, api.VerdictRegressed, "load_s")

	// What cannot be compared is said, and withholds a pass only if it is much of the playtest.
	f(groups{fast}, groups{slow}, api.VerdictInconclusive, "too few machines have their like")
	f(groups{fast}, usual, api.VerdictPass, "40 of 46 runs", "could have been missed: "+iris)
	f(groups{fast, {machines: 1, device: "deck", ms: 30}}, groups{fast}, api.VerdictPass, "deck: b has no finished run")
	var scattered groups
	for _, device := range strings.Fields("a b c d e") {
		scattered = append(scattered, testers{machines: 1, device: device, gpu: rtx, ms: 8}, testers{machines: 1, device: device, gpu: iris, ms: 20})
	}
	f(scattered, scattered, api.VerdictInconclusive)
	f(usual, groups{fast, {machines: 6, gpu: iris, ms: 20, state: model.RunLost}}, api.VerdictPass, "6 of 26 runs crashed")
	f(usual, groups{fast, {machines: 1, gpu: iris, ms: 20, state: model.RunLive}}, api.VerdictInconclusive, "still arriving")

	// Machines that name no GPU may be any, unless all run alike, as consoles do.
	unnamed := func(quick, slow int) groups { return groups{{machines: quick, ms: 8}, {machines: slow, ms: 20}} }
	f(unnamed(36, 6), unnamed(6, 36), api.VerdictInconclusive, "name no GPU")
	f(groups{fast, {machines: 10, ms: 8}}, groups{fast, {machines: 10, ms: 20}}, api.VerdictInconclusive, "name no GPU")
	f(groups{{machines: 10, ms: 8}}, groups{{machines: 10, ms: 9.6}}, api.VerdictRegressed)
	f(groups{fast, {machines: 10, ms: 8}}, groups{{machines: 20, gpu: rtx, ms: 9.6}, {machines: 10, ms: 9.6}}, api.VerdictRegressed)

	// A slow driver that spreads is not the build's doing.
	onDrivers := func(old, fresh int) groups {
		return groups{{machines: old, gpu: rtx, driver: "552", ms: 8}, {machines: fresh, gpu: rtx, driver: "560", ms: 10}}
	}
	f(onDrivers(30, 4), onDrivers(4, 30), api.VerdictPass, "it is gone on the same driver")
	f(onDrivers(30, 0), onDrivers(0, 30), api.VerdictRegressed, "with a change of driver")

	// One machine for each GPU needs repeats.
	desks := func(runs int, irisMS float64) groups {
		return groups{{machines: runs, gpu: rtx, ms: 8, oneMachine: true}, {machines: runs, gpu: iris, ms: irisMS, oneMachine: true}}
	}
	f(desks(5, 20), desks(5, 24), api.VerdictRegressed, iris)
	f(desks(3, 20), desks(3, 24), api.VerdictInconclusive, iris, "one or two machines")

	// One machine's time in each room is held too, but a nightly's route is part of what is judged.
	desk := func(kind string, inHall float64) groups {
		return groups{{machines: 4, gpu: rtx, ms: 8, oneMachine: true, kind: kind, inHall: inHall}}
	}
	f(desk("", 0.8), desk("", 0.2), api.VerdictPass, "only zones were compared")
	f(desk(telemetry.KindNightly, 0.8), desk(telemetry.KindNightly, 0.2), api.VerdictRegressed)
}
