package main

import (
	"encoding/json"

	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// serverFlags are those of every command that talks to a daemon.
type serverFlags struct {
	Server string `env:"TELEMD_SERVER" default:"http://127.0.0.1:7470" placeholder:"URL" help:"The daemon's address."`
	Token  string `env:"TELEMD_TOKEN" help:"A token, for a daemon that asks for one."`
}

// ProvideClient gives the parser the daemon for a Run method that takes one.
func (f serverFlags) ProvideClient() (*client.Client, error) {
	return client.New(client.Options{URL: f.Server, Token: f.Token})
}

// jsonFlag is that of every command that prints results.
type jsonFlag struct {
	JSON bool `name:"json" help:"Print JSON."`
}

// print writes result as JSON if that was asked for, and otherwise calls text.
func (f jsonFlag) print(e *env, result any, text func() error) error {
	if !f.JSON {
		return text()
	}
	encoder := json.NewEncoder(e.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// runFlags has a flag for each field of a run. Settings are left to the command's own --set.
type runFlags struct {
	ID          string            `group:"Run fields" name:"id" aliases:"run-id" help:"The run's id."`
	Game        string            `group:"Run fields" help:"The game: letters, digits, _ and -."`
	Build       string            `group:"Run fields" help:"The build's name, such as cl-4182."`
	BuildTime   moment            `group:"Run fields" placeholder:"TIME" help:"When it was built; this orders builds."`
	Branch      string            `group:"Run fields" help:"The branch."`
	Commit      string            `group:"Run fields" help:"The commit or changelist."`
	BuildConfig string            `group:"Run fields" help:"Such as Development or Shipping."`
	Kind        string            `group:"Run fields" enum:",playtest,nightly,bench" default:"" placeholder:"KIND" help:"playtest, nightly or bench."`
	Device      string            `group:"Run fields" help:"The kind of device, such as deck or pc."`
	Machine     string            `group:"Run fields" help:"The one machine, such as deck-07."`
	CPU         string            `group:"Run fields" name:"cpu" help:"The CPU."`
	GPU         string            `group:"Run fields" name:"gpu" help:"The GPU."`
	Driver      string            `group:"Run fields" help:"The GPU's driver."`
	OS          string            `group:"Run fields" name:"os" help:"The operating system."`
	Scenario    string            `group:"Run fields" help:"What was played."`
	Config      string            `group:"Run fields" help:"The name of the settings under test."`
	TargetFPS   float64           `group:"Run fields" name:"target-fps" placeholder:"FPS" help:"The frame rate to hold."`
	Started     moment            `group:"Run fields" placeholder:"TIME" help:"When the run began."`
	Match       string            `group:"Run fields" help:"The match that joins a server and its clients."`
	Role        string            `group:"Run fields" enum:",client,server" default:"" placeholder:"ROLE" help:"client or server."`
	Source      string            `group:"Run fields" help:"Where the frames came from."`
	Label       map[string]string `group:"Run fields" aliases:"labels" mapsep:"none" placeholder:"KEY=VALUE" help:"A label; may be repeated."`
}

// run holds the fields that were given.
func (f runFlags) run() telemetry.Run {
	return telemetry.Run{
		ID: f.ID, Game: f.Game, Build: f.Build, BuildTime: f.BuildTime.Time, Branch: f.Branch, Commit: f.Commit, BuildConfig: f.BuildConfig,
		Kind: f.Kind, Device: f.Device, Machine: f.Machine, Hardware: telemetry.Hardware{CPU: f.CPU, GPU: f.GPU, Driver: f.Driver, OS: f.OS},
		Scenario: f.Scenario, Config: f.Config, TargetFPS: f.TargetFPS, Started: f.Started.Time, Match: f.Match, Role: f.Role,
		Source: f.Source, Labels: f.Label,
	}
}

// runFilterFlags select stored runs. Each may be repeated.
type runFilterFlags struct {
	Runs     []string `group:"Selection" sep:"none" name:"run" aliases:"id" placeholder:"ID" help:"Only this run."`
	Game     []string `group:"Selection" sep:"none" help:"Only this game."`
	Build    []string `group:"Selection" sep:"none" help:"Only this build."`
	Branch   []string `group:"Selection" sep:"none" help:"Only this branch."`
	Kind     []string `group:"Selection" sep:"none" help:"Only this kind: playtest, nightly or bench."`
	Device   []string `group:"Selection" sep:"none" help:"Only this device."`
	Scenario []string `group:"Selection" sep:"none" help:"Only this scenario."`
	Config   []string `group:"Selection" sep:"none" help:"Only this config."`
	Match    []string `group:"Selection" sep:"none" help:"Only this match."`
	Since    moment   `group:"Selection" placeholder:"TIME" help:"Only runs that played at or after this time, such as 7d, 12h or 2026-03-02."`
	traitFlags
}

func (f runFilterFlags) filter() model.RunFilter {
	return model.RunFilter{
		ID: f.Runs, Game: f.Game, Build: f.Build, Branch: f.Branch, Kind: f.Kind, Device: f.Device,
		Scenario: f.Scenario, Config: f.Config, Match: f.Match, Traits: f.traits(), From: f.Since.Time,
	}
}
