package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/sim"
)

const maxGames = 10_000

type simCmd struct {
	serverFlags
	jsonFlag
	List     bool              `help:"List the scenarios, devices, faults and settings. --scenario and --device pick whose settings."`
	Seed     uint64            `default:"1" help:"Decides every frame. Further games take the seeds after it."`
	Seconds  *float64          `type:"seconds" placeholder:"N" help:"How long to play. The default is 60, or what the fault needs."`
	Set      map[string]string `mapsep:"none" placeholder:"KEY=VALUE" help:"Change a setting; may be repeated."`
	Fault    []string          `placeholder:"NAME" help:"Switch a fault on; may be repeated. It picks the scenario, device and length unless you do."`
	Realtime bool              `help:"Play at the speed of the clock, to watch it live."`
	Games    int               `default:"1" placeholder:"N" help:"Play so many games. With --realtime they are a playtest: all at once, each on its own machine."`
	Clients  int               `placeholder:"N" help:"Play each game as a server and so many clients."`
	DumpAt   *float64          `type:"seconds" placeholder:"SECONDS" help:"List each agent's tier, and why, at that moment. Needs no daemon, and sends nothing."`
	runFlags
}

func (c *simCmd) Run(e *env) error {
	if c.List {
		return c.list(e)
	}
	games, err := c.games()
	if err != nil {
		return err
	}
	if c.DumpAt != nil {
		return c.dump(e, games[0])
	}
	daemon, err := c.ProvideClient()
	if err != nil {
		return err
	}
	if c.Realtime {
		e.warn("playing in real time; watch at %s", daemon.URL())
	}
	ids, err := playGames(e.ctx, daemon, games)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(c.Fault, func(name string) bool { return strings.EqualFold(name, "crash") }) {
		e.warn("the game has crashed; waiting for the daemon to give it up as lost")
	}
	runs, err := daemon.WaitFinal(e.ctx, ids...)
	if err != nil {
		return err
	}
	return printRuns(e, c.jsonFlag, runs)
}

func (c *simCmd) games() (games []sim.Options, err error) {
	if c.Games < 1 || c.Games > maxGames {
		return nil, fmt.Errorf("--games is %d; give 1 to %d", c.Games, maxGames)
	}
	base := sim.Options{
		Scenario: c.Scenario, Device: c.Device, Set: c.Set, Faults: c.Fault, Clients: c.Clients, Realtime: c.Realtime, Run: c.run(),
	}
	// The simulator spells these two itself.
	base.Run.Scenario, base.Run.Device = "", ""
	if c.Seconds != nil {
		base.Seconds = *c.Seconds
		if base.Seconds == 0 {
			return nil, errors.New("--seconds is 0; give at least 1")
		}
	}
	playtest := c.Realtime && c.Games > 1
	scenarios := sim.Scenarios()
	for i := range c.Games {
		game, suffix := base, "-"+strconv.Itoa(i+1)
		game.Seed = c.Seed + uint64(i)
		if c.Games > 1 && game.Run.ID != "" {
			game.Run.ID += suffix
		}
		if c.Games > 1 && c.Clients > 0 && game.Run.Match != "" {
			game.Run.Match += suffix
		}
		if playtest && c.Machine == "" {
			game.Run.Machine = "tester" + suffix
		}
		if playtest && c.Scenario == "" && len(c.Fault)+len(c.Set) == 0 {
			game.Scenario = scenarios[i%len(scenarios)].Name
		}
		if err := game.Validate(); err != nil {
			return nil, err
		}
		games = append(games, game)
	}
	return games, nil
}

func (c *simCmd) dump(e *env, game sim.Options) error {
	agents, err := sim.Dump(e.ctx, game, *c.DumpAt)
	if err != nil {
		return err
	}
	return c.print(e, agents, func() error {
		rows := make([][]string, len(agents))
		for i, a := range agents {
			rows[i] = []string{strconv.FormatUint(a.ID, 10), a.Class, a.State, fmt.Sprintf("%.0f", a.Distance), a.Tier, a.Reason}
		}
		return plaintext.Table(e.stdout, []string{"AGENT", "CLASS", "STATE", "DISTANCE", "TIER", "REASON"}, rows)
	})
}
