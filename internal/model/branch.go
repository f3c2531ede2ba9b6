package model

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/lib/pattern"
)

// BranchKey names a game's branch.
type BranchKey struct{ Game, Branch string }

// BranchActivity describes a branch that has runs.
type BranchActivity struct {
	BranchKey
	Runs, NightlyRuns uint64
	// LastArrived is when a run of any kind last sent frames, by the daemon's clock.
	LastArrived time.Time
	// NightlyHash changes when any of its nightly runs does, other than by a live one's progress.
	NightlyHash uint64
}

// Idling is the branches section of the config file. Under the zero value no branch is idle.
type Idling struct {
	// Days without a run make a branch idle.
	Days int `yaml:"idle_days"`
	// Keep holds patterns of branches that never are.
	Keep []string `yaml:"keep"`
}

// Idle returns those of the branches that are idle. A game's main branch never is: that is any
// of a usual name or, if it has none, the one with the most runs. Nor are the runs that name no branch.
func (c Idling) Idle(branches []BranchActivity, now time.Time) map[BranchKey]bool {
	if c.Days == 0 {
		return nil
	}
	since := now.AddDate(0, 0, -c.Days)
	idle, largest, hasMain := map[BranchKey]bool{}, map[string]BranchActivity{}, map[string]bool{}
	for _, b := range branches {
		if other := largest[b.Game]; cmp.Or(cmp.Compare(b.NightlyRuns, other.NightlyRuns), cmp.Compare(b.Runs, other.Runs)) > 0 {
			largest[b.Game] = b
		}
		switch {
		case isMain(b.Branch):
			hasMain[b.Game] = true
		case b.Branch != "" && b.LastArrived.Before(since):
			idle[b.BranchKey] = true
		}
	}
	for game, b := range largest {
		if !hasMain[game] {
			delete(idle, b.BranchKey)
		}
	}
	for _, source := range c.Keep {
		// The config file's reader has checked it.
		kept, _ := pattern.Text(source)
		for key := range idle {
			if _, matches := kept.Match(key.Branch); matches {
				delete(idle, key)
			}
		}
	}
	return idle
}

// isMain goes by the last part of a name, to allow for refs/heads/main and //keep/Main.
func isMain(branch string) bool {
	return slices.Contains([]string{"main", "master", "trunk", "develop"}, strings.ToLower(path.Base(branch)))
}
