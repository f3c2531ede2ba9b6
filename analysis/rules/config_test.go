package rules

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/telemd/telemd/telemetry"
)

func TestTargetFPS(t *testing.T) {
	config := mustConfig(t, `
overrides:
  - {game: keep, device: DECK, target_fps: 40}
  - {game: keep, scenario: "*-tour", zone: "*", target_fps: 24}
`)
	run := telemetry.Run{Game: "keep", Device: "deck", Scenario: "forest-tour", TargetFPS: 90}
	equal(t, "the run", config.TargetFPS(run, ""), 40)
	equal(t, "a zone", config.TargetFPS(run, "crypt"), 24)
	run.Game = "other"
	equal(t, "another game", config.TargetFPS(run, "crypt"), 90)
	equal(t, "no config", (*Config)(nil).TargetFPS(telemetry.Run{Device: "deck"}, ""), 30)
}

func TestThresholdsByZone(t *testing.T) {
	s := newScript().with(t, `
hitch: {min_ms: 100, severity: info}
overrides:
  - {zone: arena, hitch: {min_ms: 50}, frame-overrun: {margin: 0}}
  - {zone: cutscene, target_fps: 30, hitch: {off: true}}
`)
	s.play(2, idle).frame(collected).in("cutscene").play(9, heavy).frame(stats{"frame_ms": 400})
	s.in("arena").play(9, stats{"frame_ms": 25.5}).frame(stats{"frame_ms": 55})
	equal(t, "severity", s.want(t, "frame-overrun @arena", "hitch @arena")[1].Severity, "info")
}

func TestConfigErrors(t *testing.T) {
	for text, want := range map[string]string{
		"hitch:\n  min_sm: 3":                                  "line 2: field min_sm not found",
		"target_fps: 0":                                        "target_fps: 0 is out of range; use 1 to 1000",
		"frame-overrun: {share: 10}":                           "frame-overrun.share: 10 is out of range",
		"hitch: {ratio: .nan}":                                 "hitch.ratio: NaN is out of range",
		"run-lost: {severity: high}":                           `run-lost.severity: "high" is not a severity`,
		"overrides: [{target_fps: 30}]":                        "overrides.0: an override needs a game",
		"overrides: [{zone: a, hitch: {min_ms: -1}}]":          "overrides.0.hitch.min_ms: -1 is out of range",
		"budgets: [{max: 1}]":                                  "budgets.0: a budget needs a stat",
		"budgets: [{stat: a}]":                                 "needs a max or a min",
		"budgets: [{stat: a, max: .inf}]":                      "budgets.0.max: +Inf is no limit",
		"budgets: [{stat: a, max: 1, min: 2}]":                 "budgets.0.min: 2 is above the max",
		"budgets: [{stat: a, max: 1, of: p90}]":                `budgets.0.of: "p90" is not a figure`,
		"budgets: [{stat: a, max: 1, window_s: 0}]":            "budgets.0.window_s: 0 is out of range",
		"budgets: [{stat: a, max: 1, name: hitch}]":            `"hitch" is a built-in rule`,
		"budgets: [{stat: a, max: 1, name: My Rule}]":          "cannot name a rule",
		"budgets: [{stat: a, max: 1}, {stat: A, min: 0}]":      "budgets.1: this would replace the earlier budget",
		"budgets: [{stat: a, max: 1, severity: catastrophic}]": "budgets.0.severity",
	} {
		if _, err := parseConfig(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestABudgetKeepsANameThatARuleTookLater(t *testing.T) {
	s := newScript().with(t, "budgets: [{name: pool-oversized, stat: pool/fish/free, max: 50}]")
	s.play(6, stats{"pool/fish/free": 60}).want(t, "pool-oversized pool/fish/free@crypt")
}

func TestEveryRuleHasASwitch(t *testing.T) {
	for _, r := range builtInRules {
		config := mustConfig(t, r.id+": {off: true}")
		equal(t, r.id+" is off", resolve(config.layers(telemetry.Run{}, "")).switchOf(r.id).isOff(), true)
	}
	equal(t, "rules with settings", len(switchFields), len(builtInRules))
}

// The manual's first YAML block is an example, and its last lists the defaults.
func TestManualMatchesTheCode(t *testing.T) {
	manual, err := os.ReadFile("../../docs/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	var last *Config
	for _, block := range regexp.MustCompile("(?s)```yaml\nrules:\n(.*?)```").FindAllSubmatch(manual, -1) {
		last = mustConfig(t, string(block[1]))
	}
	got, _ := yaml.Marshal(last)
	want, _ := yaml.Marshal(defaults())
	equal(t, "documented defaults", string(got), string(want))
}
