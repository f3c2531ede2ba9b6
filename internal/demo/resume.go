package demo

import (
	"slices"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/sim"
)

// Resume returns the story as a daemon already holds it, and the nightlies
// that it lacks. A history that was begun keeps its size and dates, so that
// telling the story again never doubles or bends it.
func (s Story) Resume(stored []api.Run) (resumed Story, missing []sim.Options) {
	held := map[string]api.Run{}
	for _, run := range stored {
		held[run.ID] = run
	}
	for _, size := range []Story{s, Full(s.LastNight), Small(s.LastNight)} {
		history := size.History()
		at := slices.IndexFunc(history, func(game sim.Options) bool {
			return held[game.Run.ID].Labels[nightsLabel] == game.Run.Labels[nightsLabel]
		})
		if at >= 0 {
			told := history[at].Run
			s = size
			s.LastNight = s.LastNight.Add(held[told.ID].BuildTime.Sub(told.BuildTime)).Truncate(time.Second)
			break
		}
	}
	return s, slices.DeleteFunc(s.History(), func(game sim.Options) bool {
		run := held[game.Run.ID]
		return run.State == api.RunEnded && run.MissingFrames == 0
	})
}
