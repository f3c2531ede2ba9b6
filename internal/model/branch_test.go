package model

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestWhichBranchesAreIdle(t *testing.T) {
	now := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	branch := func(name string, runs uint64, daysAgo int) BranchActivity {
		return BranchActivity{BranchKey: BranchKey{"keep", name}, Runs: runs, NightlyRuns: runs, LastArrived: now.AddDate(0, 0, -daysAgo)}
	}
	idle := func(c Idling, want string, branches ...BranchActivity) {
		t.Helper()
		// Another game's main branch has no bearing.
		branches = append(branches, BranchActivity{BranchKey: BranchKey{"other", "main"}, Runs: 999, NightlyRuns: 999, LastArrived: now})
		var names []string
		for key := range c.Idle(branches, now) {
			names = append(names, key.Branch)
		}
		if slices.Sort(names); strings.Join(names, " ") != want {
			t.Errorf("idle are %q, want %q", names, want)
		}
	}
	usual := Idling{Days: 14}
	idle(usual, "pr-1", branch("main", 3, 400), branch("pr-1", 30, 15), branch("pr-2", 3, 14), branch("", 1, 400))
	idle(usual, "pr-1", branch("//keep/Main", 3, 400), branch("pr-1", 30, 15))
	idle(usual, "pr-1", branch("game-dev", 300, 400), branch("pr-1", 30, 15), branch("pr-2", 3, 0))
	idle(usual, "", branch("only", 1, 400))
	idle(Idling{Days: 14, Keep: []string{"release/*"}}, "pr-1", branch("game-dev", 300, 99), branch("Release/1.2", 3, 99), branch("pr-1", 3, 99))
	idle(Idling{}, "", branch("main", 3, 0), branch("pr-1", 3, 400))
}
