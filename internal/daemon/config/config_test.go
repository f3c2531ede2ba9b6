package config_test

import (
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/daemon/config"
	"github.com/telemd/telemd/internal/model"
)

func TestAFileChangesOnlyWhatItNames(t *testing.T) {
	cfg, err := config.Parse([]byte("\xef\xbb\xbfrun_timeout: 2m\r\nlimits:\r\n  live_runs: 5\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	if cfg.RunTimeout != 2*time.Minute || cfg.Limits.LiveRuns != 5 || cfg.RetentionDays != 90 || cfg.Limits.StatNames != config.Default().Limits.StatNames {
		t.Errorf("got %+v", cfg)
	}
	for _, empty := range []string{"", "# nothing yet\n", "---\n"} {
		if cfg, err := config.Parse([]byte(empty)); err != nil || cfg.RetentionDays != 90 {
			t.Errorf("%q: got %+v, %v", empty, cfg, err)
		}
	}
}

func TestLengthsOfTimeTakeDaysAndWeeks(t *testing.T) {
	const day = 24 * time.Hour
	cfg, err := config.Parse([]byte("\xef\xbb\xbfrun_timeout: 0.5d\r\n" +
		"alerts: {routes: [{name: 2w, type: slack, url: 'https://chat.example.com/é'}], group_wait: 0.01d, resolve_after: \"2w\"}\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	if alerts := cfg.Alerts; cfg.RunTimeout != day/2 || alerts.Routes[0].Name != "2w" || alerts.GroupWait != day/100 || alerts.ResolveAfter != 14*day {
		t.Errorf("got %v and %+v", cfg.RunTimeout, alerts)
	}
}

func TestReleaseBranchesStayListedUnlessTheFileSaysOtherwise(t *testing.T) {
	var branches []model.BranchActivity
	for _, name := range []string{"main", "release/1.2", "//keep/Release-5", "pr-7"} {
		branches = append(branches, model.BranchActivity{BranchKey: model.BranchKey{Branch: name}})
	}
	for text, want := range map[string]int{"": 1, "branches:\n  idle_days: 3\n": 1, "branches:\n  keep: []\n": 3} {
		cfg, err := config.Parse([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if idle := cfg.Branches.Idle(branches, time.Now()); len(idle) != want || !idle[model.BranchKey{Branch: "pr-7"}] {
			t.Errorf("under %q, idle are %v", text, idle)
		}
	}
}

func TestAMistakeNamesItsLine(t *testing.T) {
	refused := func(text, want string) {
		t.Helper()
		if _, err := config.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	refused("retention_days: 3\nretention: 4\n", `line 2: unknown key "retention"; the keys here are public_url, retention_days`)
	refused("limits:\n  live_runs: 5\n  rows: 4\n", `line 3: unknown key "rows"; the keys here are live_runs`)
	refused("rules:\n  nonsense: 1\n", `line 2: unknown key "nonsense"`)
	refused("branches:\n  idle_days: -1\n", "line 2")
	refused("branches:\n  keep:\n    - release/*\n    - a{b\n", "line 4")
	refused("\nrun_timeout: 60\n", "line 2: the value `60` is not a length of time")
	refused("retention_days: 0.5\n", "line 1: the value `0.5` is not a whole number")
	refused("retention_days: many\n", "line 1: the value `many` is not a whole number")
	refused("\nlimits:\n  stat_names: 0\n", "line 3: limits.stat_names: give from 1")
	refused("\n\npublic_url: telemd.example.com\n", "line 3: public_url")
	refused("allow_origins:\n  - http://localhost:5173\n  - game.example.com\n", "line 3: allow_origins.1")
	refused("retention_days: 1\nretention_days: 2\n", "line 2")
	refused("retention_days: 1\n---\nrun_timeout: 5s\n", "line 2: a second YAML document")
	refused("limits:\n\tlive_runs: 1\n", "line 2")
}
