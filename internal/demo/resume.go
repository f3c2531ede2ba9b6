package demo

import (
	"slices"
	"time"

	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/sim"
)

// Resume returns the schedule as a daemon already holds it, and the nightlies
// that it lacks. A history that was begun keeps its size and dates, so that
// loading it again never duplicates or moves it.
func (s Schedule) Resume(stored []model.Run) (resumed Schedule, missing []sim.Options) {
	held := map[string]model.Run{}
	for _, run := range stored {
		held[run.ID] = run
	}
	for _, size := range []Schedule{s, Full(s.LastNight), Small(s.LastNight)} {
		history := size.History()
		at := slices.IndexFunc(history, func(game sim.Options) bool {
			return held[game.Run.ID].Labels[nightsLabel] == game.Run.Labels[nightsLabel]
		})
		if at >= 0 {
			planned := history[at].Run
			s = size
			s.LastNight = s.LastNight.Add(held[planned.ID].BuildTime.Sub(planned.BuildTime)).Truncate(time.Second)
			break
		}
	}
	return s, slices.DeleteFunc(s.History(), func(game sim.Options) bool {
		run := held[game.Run.ID]
		return run.State == model.RunEnded && run.MissingFrames == 0
	})
}
