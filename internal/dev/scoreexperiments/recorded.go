package main

import (
	"errors"
	"maps"
	"math/rand/v2"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/dev/desk"
	"github.com/telemd/telemd/internal/dev/recorded"
	"github.com/telemd/telemd/internal/experiment/speed"
	"github.com/telemd/telemd/telemetry"
)

// plantedIn is the system that a recorded run's added cost goes to.
const plantedIn = "cpu/ai"

// recordedNoise replays a real game's unchanged runs, a random night at a time, with a cost added to one system.
func recordedNoise(dir string) (source, error) {
	truth, err := recorded.Nights[struct {
		Build  string
		Change *string
	}](dir)
	if err != nil {
		return nil, err
	}
	var nights [][]speed.Run
	for _, night := range truth {
		if night.Change != nil {
			continue
		}
		runs, err := readNight(dir, night.Build)
		if err != nil {
			return nil, err
		}
		nights = append(nights, runs)
	}
	if len(nights) == 0 {
		return nil, errors.New("truth.json lists no unchanged night")
	}
	return func(seed uint64) desk.Play {
		random := rand.New(rand.NewPCG(seed, 4))
		var left []speed.Run
		return func(cost float64) speed.Run {
			if len(left) == 0 {
				left = nights[random.IntN(len(nights))]
			}
			run := left[0]
			left, run.CPU = left[1:], maps.Clone(run.CPU)
			run.CPU[plantedIn] += run.Value * (cost - 1)
			run.Value *= cost
			return run
		}
	}, nil
}

func readNight(dir, build string) (runs []speed.Run, err error) {
	var recording analysis.Recording
	err = recorded.EachBatch(dir, build, func(b *telemetry.Batch) error {
		if recording.Append(b); b.Last {
			whole, _ := recording.Summarize(analysis.SummaryOptions{}).Zone("")
			run := speed.Signs(whole, telemetry.FrameStat)
			run.Value = whole.FrameMS.Mean
			runs, recording = append(runs, run), analysis.Recording{}
		}
		return nil
	})
	if err == nil && len(runs) == 0 {
		err = errors.New(build + " has no whole run")
	}
	return runs, err
}
