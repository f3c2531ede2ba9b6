package sim

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/telemd/telemd/sim/internal/device"
	"github.com/telemd/telemd/sim/internal/loop"
	"github.com/telemd/telemd/sim/internal/scene"
	"github.com/telemd/telemd/sim/internal/setting"
	"github.com/telemd/telemd/telemetry"
)

const (
	defaultSeconds = 60
	maxSeconds     = 7 * 24 * 3600
)

// plan is Options checked and completed.
type plan struct {
	config loop.Config
	script loop.Script
	runs   []telemetry.Run
}

func (o Options) plan(now time.Time) (p plan, err error) {
	chosen, err := o.applyFaults()
	if err != nil {
		return p, err
	}
	scenario, d, err := lookUp(o.Scenario, o.Device)
	if err != nil {
		return p, err
	}
	if o.Clients < 0 || o.Clients > loop.MaxPlayers {
		return p, fmt.Errorf("a match of %d clients cannot be played; ask for 1 to %d", o.Clients, loop.MaxPlayers)
	}
	var bugs scene.Bugs
	layers := []map[string]string{{"players": strconv.Itoa(cmp.Or(o.Clients, scenario.Players))}}
	for _, f := range chosen {
		if !f.anywhere && f.Scenario != scenario.Name {
			return p, fmt.Errorf("fault %s belongs to the scenario %s, not %s; play that one", f.Name, f.Scenario, scenario.Name)
		}
		layers = append(layers, f.apply(&bugs, o.Run.Build))
	}
	settings := setting.New(append(layers, o.Set)...)
	p.config = loop.Configure(settings, scenario, d, bugs)
	if err := errors.Join(settings.Err(), unknownSettings(settings, scenario.Name)); err != nil {
		return p, err
	}
	if p.script, err = o.script(p.config.Level.Route.Zones()); err != nil {
		return p, err
	}

	run := o.describe(scenario.Name, d, settings.Values())
	if run.Started.IsZero() && !now.IsZero() {
		run.Started = now.UTC().Truncate(time.Millisecond)
		if !o.Realtime {
			run.Started = run.Started.Add(-duration(p.script.Length()))
		}
	}
	p.runs = match(run, o.Clients)
	return p, p.runs[len(p.runs)-1].Validate()
}

// applyFaults looks the faults up, and fills in what the first one needs in order to show.
func (o *Options) applyFaults() (chosen []fault, err error) {
	for _, name := range o.Faults {
		f, err := find("fault", name, faults(), func(f fault) string { return f.Name })
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, f)
	}
	var seconds float64
	var scenario string
	for _, f := range chosen {
		if !f.anywhere {
			o.Scenario = cmp.Or(o.Scenario, f.Scenario)
		}
		scenario, o.Device, seconds = cmp.Or(scenario, f.Scenario), cmp.Or(o.Device, f.Device), max(seconds, f.Seconds)
	}
	o.Scenario, o.Seconds = cmp.Or(o.Scenario, scenario), cmp.Or(o.Seconds, seconds, defaultSeconds)
	return chosen, nil
}

func (o Options) script(zones []string) (loop.Script, error) {
	script := loop.Script{Warmup: o.Warmup, Seconds: o.Seconds}
	switch {
	case !(o.Seconds >= 1 && o.Seconds <= maxSeconds):
		return script, fmt.Errorf("a run of %v s cannot be played; ask for 1 to %d s", o.Seconds, maxSeconds)
	case !(o.Warmup >= 0 && o.Warmup <= maxSeconds):
		return script, fmt.Errorf("a warm-up of %v s cannot be played; ask for 0 to %d s", o.Warmup, maxSeconds)
	case !o.Tour && len(o.Zones) > 0:
		return script, errors.New("zones can only be picked for a tour; ask for one, or leave them out")
	case o.Tour && len(o.Zones) == 0:
		script.Tour = zones
	}
	for _, name := range o.Zones {
		zone, err := find("zone", name, zones, func(zone string) string { return zone })
		if err != nil {
			return script, err
		}
		script.Tour = append(script.Tour, zone)
	}
	return script, nil
}

func (o Options) describe(scenario string, d device.Device, settings map[string]string) telemetry.Run {
	const idLetters = 10
	run := o.Run
	run.ID = cmp.Or(run.ID, "sim-"+strings.ToLower(rand.Text()[:idLetters]))
	run.Game, run.Source = cmp.Or(run.Game, "sim"), cmp.Or(run.Source, "sim")
	run.Scenario, run.Device = cmp.Or(run.Scenario, scenario), cmp.Or(run.Device, d.Name)
	run.Machine, run.TargetFPS = cmp.Or(run.Machine, d.Name+"-01"), cmp.Or(run.TargetFPS, d.TargetFPS)
	run.Hardware.CPU = cmp.Or(run.Hardware.CPU, "simulated "+d.Name)
	run.Hardware.GPU = cmp.Or(run.Hardware.GPU, "simulated "+d.Name)
	run.Labels = map[string]string{"simulated": "true", "seed": strconv.FormatUint(o.Seed, 10)}
	maps.Copy(run.Labels, o.Run.Labels)
	run.Settings = settings
	maps.Copy(run.Settings, o.Run.Settings)
	return run
}

// match returns the run alone, or as a server followed by its clients.
func match(run telemetry.Run, clients int) []telemetry.Run {
	if clients > 0 {
		run.Role, run.Match = telemetry.RoleServer, cmp.Or(run.Match, run.ID)
	}
	runs := []telemetry.Run{run}
	for i := 1; i <= clients; i++ {
		client, suffix := run, "-c"+strconv.Itoa(i)
		client.ID, client.Machine, client.Role = run.ID+suffix, run.Machine+suffix, telemetry.RoleClient
		runs = append(runs, client)
	}
	return runs
}

func unknownSettings(s *setting.Set, scenario string) error {
	var errs []error
	for _, name := range s.Unknown() {
		var known []string
		for _, d := range s.Definitions() {
			known = append(known, d.Name)
		}
		advice := "did you mean " + setting.Nearest(name, known) + "?"
		for _, other := range scenarios() {
			declared, _ := Settings(other.Name, "")
			if slices.ContainsFunc(declared, func(d Setting) bool { return strings.EqualFold(d.Name, name) }) {
				advice = "it belongs to the scenario " + other.Name
			}
		}
		errs = append(errs, fmt.Errorf("the scenario %s has no setting %.60q; %s", scenario, name, advice))
	}
	return errors.Join(errs...)
}

func find[T any](kind, name string, all []T, nameOf func(T) string) (found T, err error) {
	names := make([]string, len(all))
	for i, candidate := range all {
		names[i] = nameOf(candidate)
		if strings.EqualFold(names[i], name) {
			return candidate, nil
		}
	}
	return found, fmt.Errorf("there is no %s %.60q; did you mean %s? The %ss are %s",
		kind, name, setting.Nearest(name, names), kind, strings.Join(names, ", "))
}
