package bench

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/experiment/command"
	"github.com/telemd/telemd/telemetry"
)

// variableName is how an environment variable is usually spelled.
var variableName = regexp.MustCompile(`^[A-Z][A-Z0-9_]*$`)

// Jobs returns the runs of a command for the whole matrix, all checked. Every
// second round is played backwards, so that a machine which warms up slows all configs alike.
func (m Matrix) Jobs(game command.Command, run telemetry.Run, rounds int) (jobs []command.Job, err error) {
	configs, err := m.Expand()
	if err != nil {
		return nil, err
	}
	zones, err := m.stops(game)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(m.checkPlaceholders(game), checkEveryValueIsGiven(game, configs)); err != nil {
		return nil, err
	}
	run.Scenario, run.Device = m.Scenario, m.Device
	var round []command.Job
	for _, zone := range zones {
		for _, config := range configs {
			job, err := config.job(game, run, map[string]string{
				"zone": zone, "config": config.label(run), "scenario": m.Scenario, "device": m.Device, "seed": fmt.Sprint(orDefault(m.Seed, 1)),
				"warmup": fmt.Sprint(orDefault(m.Warmup, defaultWarmup)), "capture": fmt.Sprint(orDefault(m.Capture, defaultCapture)),
			})
			if err != nil {
				return nil, err
			}
			job.Zone = zone
			round = append(round, job)
		}
	}
	for range rounds {
		jobs = append(jobs, round...)
		slices.Reverse(round)
	}
	return jobs, nil
}

// job is the run of a command with a config's settings, which join the values
// of its placeholders. A setting in capitals is also an environment variable.
// One that reaches the game in neither way would change nothing, and is an error.
func (c Config) job(game command.Command, run telemetry.Run, values map[string]string) (command.Job, error) {
	if len(c.Faults) > 0 {
		return command.Job{}, fmt.Errorf("the config %.80q has faults, which only the simulator knows; give it settings instead", c.Name)
	}
	var env []string
	for _, key := range slices.Sorted(maps.Keys(c.Set)) {
		isVariable := variableName.MatchString(key)
		if isVariable {
			env = append(env, key+"="+c.Set[key])
		} else if !game.Mentions(key) {
			return command.Job{}, fmt.Errorf("the command has no {%[1]s}, so %[1]s would change nothing; put {%[1]s} where its value goes, or name an environment variable, in capitals", key)
		}
		// ${KEY} is for a shell to replace.
		if !isVariable || !strings.Contains(game.String(), "${"+key+"}") {
			values[key] = c.Set[key]
		}
	}
	run.Config, run.Settings = c.label(run), c.Set
	return command.Job{Command: game.With(values), Run: run, Env: env}, nil
}

// checkPlaceholders refuses what only the simulator would obey.
func (m Matrix) checkPlaceholders(game command.Command) error {
	switch {
	case m.Seed != nil && !game.Mentions("seed"):
		return errors.New("the command has no {seed}, so the seed would change nothing; put {seed} where it goes")
	case m.Warmup != nil && !game.Mentions("warmup"):
		return errors.New("the command has no {warmup}; put it where the game takes those seconds, or leave out the start of a capture with --skip")
	case m.Capture != nil && !game.Mentions("capture"):
		return errors.New("the command has no {capture}, and decides itself how long it plays; put {capture} where the game takes those seconds")
	}
	return nil
}

// checkEveryValueIsGiven keeps a setting of some configs from reaching the others as the text {KEY}.
func checkEveryValueIsGiven(game command.Command, configs []Config) error {
	all := map[string]string{}
	for _, config := range configs {
		maps.Copy(all, config.Set)
	}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		for _, config := range configs {
			if _, has := config.Set[key]; !has && game.Mentions(key) {
				return fmt.Errorf("the config %.80q has no value for {%s}; give it one, or a default under set", config.Name, key)
			}
		}
	}
	return nil
}

// stops returns the zones that each get a run of their own, or one empty name if the command plays them all.
func (m Matrix) stops(game command.Command) ([]string, error) {
	switch perZone := game.Mentions("zone"); {
	case perZone && len(m.Zones) == 0:
		return nil, errors.New("the command has {zone}, and no zones are named; list them with --zone")
	case perZone:
		return m.Zones, nil
	case len(m.Zones) > 0:
		return nil, errors.New("--zone needs {zone} in the command; if one run tours every zone, give --tour instead")
	}
	return []string{""}, nil
}
