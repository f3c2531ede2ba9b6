// Package demo is the data that `telemd demo` loads: some weeks of nightly
// builds in which things go wrong, an open playtest on mixed hardware, and a playtest of the newest build.
package demo

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"time"

	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

// Game is the game that every run of the demo belongs to.
const Game = "demo"

const (
	day = 24 * time.Hour
	// nightsLabel tells which size of schedule a stored nightly belongs to.
	nightsLabel = "demo_nights"
	fullTesters = 200
)

// Schedule says how many nightlies there are, and when they were played.
type Schedule struct {
	// LastNight is when the newest build was made.
	LastNight    time.Time
	Nights       int
	RunsPerNight int
	// Seconds is the length of a nightly run.
	Seconds float64
	// Testers is about how many played the open playtest.
	Testers int
}

// Full is a month of nightlies, each a whole lap of the dungeon.
func Full(now time.Time) Schedule {
	// Builds are made at 01:00 UTC, and their runs are over two hours later.
	lastNight := now.UTC().Add(-3 * time.Hour).Truncate(day).Add(time.Hour)
	return Schedule{LastNight: lastNight, Nights: 30, RunsPerNight: 2, Seconds: 48, Testers: fullTesters}
}

// Small has the same changes in a quarter of the frames, for tests. Its nightlies
// see only the crypt and the arena.
func Small(now time.Time) Schedule {
	s := Full(now)
	s.Nights, s.Seconds, s.Testers = 18, 18, 60
	return s
}

// Changes names the nights on which the game changes, counted from 0.
type Changes struct {
	// DearerShadows is confined to the crypt, and lasts until ShadowsFixed.
	DearerShadows, ShadowsFixed int
	DearerEnemies               int
	DeckProfileLost             int
}

// Changes spreads the changes over the nights.
func (s Schedule) Changes() Changes {
	return Changes{DearerShadows: s.Nights / 3, ShadowsFixed: s.Nights * 5 / 9, DearerEnemies: s.Nights * 3 / 4, DeckProfileLost: s.Nights - 2}
}

// Build is the name of a night's build.
func (Schedule) Build(night int) string { return fmt.Sprintf("cl-%d", 4100+17*night) }

func (s Schedule) run(night int) telemetry.Run {
	build := s.Build(night)
	commit := sha256.Sum256([]byte(build))
	return telemetry.Run{
		Game: Game, Build: build, BuildTime: s.LastNight.Add(time.Duration(night+1-s.Nights) * day),
		Branch: "main", Commit: fmt.Sprintf("%x", commit[:4]), BuildConfig: "Development", Config: "default",
	}
}

// History returns the nightly runs, oldest first. Their ids never change, so
// sending one again stores nothing new.
func (s Schedule) History() (games []sim.Options) {
	changes := s.Changes()
	for night := range s.Nights {
		for _, device := range []string{"deck", "pc"} {
			for repeat := range s.RunsPerNight {
				game := sim.Options{
					Scenario: "dungeon", Device: device, Seconds: s.Seconds, Seed: uint64(len(games) + 1), Run: s.run(night),
					Set: map[string]string{"noise.run": "0.007"},
				}
				if night >= changes.DearerShadows && night < changes.ShadowsFixed {
					game.Set["scale.shadows"], game.Set["scale.zone"] = "1.45", "crypt"
				}
				if night >= changes.DearerEnemies {
					game.Faults = append(game.Faults, "dearer-enemies")
				}
				if night >= changes.DeckProfileLost && device == "deck" {
					game.Faults = append(game.Faults, "deck-profile-lost")
				}
				game.Run.ID = fmt.Sprintf("demo-n%02d-%s-%d", night+1, device, repeat+1)
				game.Run.Kind, game.Run.Labels = telemetry.KindNightly, map[string]string{nightsLabel: strconv.Itoa(s.Nights)}
				game.Run.Started = game.Run.BuildTime.Add(time.Hour + time.Duration(repeat)*5*time.Minute)
				games = append(games, game)
			}
		}
	}
	return games
}

// Playtest returns games of the newest build that are played side by side.
// Their ids and seeds follow from the moment at which they start.
func (s Schedule) Playtest(start time.Time, seconds float64) []sim.Options {
	start = start.UTC().Truncate(time.Millisecond)
	games := []sim.Options{
		{Scenario: "dungeon", Device: "deck", Faults: []string{"deck-profile-lost", "sleep-cap-removed"}},
		{Scenario: "dungeon", Device: "pc", Faults: []string{"teleport-wake"}, Clients: 2},
		{Scenario: "openwater", Device: "switch", Faults: []string{"pool-too-small"}},
		{Scenario: "guards", Device: "gtx1070"},
		{Scenario: "crowd", Device: "pc"},
		{Scenario: "dungeon", Device: "gtx1070", Faults: []string{"nav-rebuild", "late-shaders", "blocking-load"}},
	}
	for i := range games {
		game := &games[i]
		game.Seconds, game.Seed, game.Run = seconds, uint64(start.Unix())+uint64(i), s.run(s.Nights-1)
		game.Run.ID = fmt.Sprintf("demo-%s-%s-%s", game.Scenario, game.Device, start.Format("0102-150405"))
		game.Run.Started, game.Run.Machine = start, fmt.Sprintf("%s-%02d", game.Device, i+2)
		if game.Clients > 0 {
			game.Run.Match = "playtest-" + start.Format("0102-150405")
		}
	}
	return games
}

// Games returns the history, and a playtest of 20 seconds that has just ended.
func (s Schedule) Games(now time.Time) []sim.Options {
	const length = 20 * time.Second
	return append(s.History(), s.Playtest(now.Add(-length), length.Seconds())...)
}
