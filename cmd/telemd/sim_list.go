package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/sim"
)

// simCatalog is what `sim --list` shows.
type simCatalog struct {
	Scenarios []sim.Scenario `json:"scenarios"`
	Devices   []sim.Device   `json:"devices"`
	Faults    []sim.Fault    `json:"faults"`
	// Settings are by scenario, with the defaults of Device.
	Device   string                   `json:"device"`
	Settings map[string][]sim.Setting `json:"settings"`
}

func (c *simCmd) list(e *env) (err error) {
	catalog := simCatalog{Scenarios: sim.Scenarios(), Devices: sim.Devices(), Faults: sim.Faults(), Settings: map[string][]sim.Setting{}}
	catalog.Device = strings.ToLower(cmp.Or(c.Device, catalog.Devices[0].Name))
	for _, scenario := range catalog.Scenarios {
		name := strings.ToLower(cmp.Or(c.Scenario, scenario.Name))
		if catalog.Settings[name], err = sim.Settings(name, catalog.Device); err != nil {
			return err
		}
	}
	return c.print(e, catalog, func() error { return catalog.write(e) })
}

func (c simCatalog) write(e *env) error {
	var scenarios, devices, faults [][]string
	for _, s := range c.Scenarios {
		scenarios = append(scenarios, []string{s.Name, strings.Join(s.Zones, ", "), s.About})
	}
	for _, d := range c.Devices {
		devices = append(devices, []string{d.Name, fmt.Sprint(d.TargetFPS, " fps"), d.About})
	}
	for _, f := range c.Faults {
		faults = append(faults, []string{f.Name, f.Rule, fmt.Sprintf("%s, %s, %v s", f.Scenario, f.Device, f.Seconds), f.About})
	}
	var err error
	table := func(title string, header []string, rows [][]string) {
		if len(rows) > 0 && err == nil {
			e.printf("%s", title)
			err = plaintext.Table(e.stdout, header, rows)
		}
	}
	table("", []string{"SCENARIO", "ZONES", "SYSTEMS"}, scenarios)
	table("\n", []string{"DEVICE", "TARGET", "WHAT IT IS"}, devices)
	table("\n", []string{"FAULT", "CAUGHT BY", "SHOWS IN", "WHAT IS WRONG"}, faults)

	header := []string{"SETTING", "DEFAULT", "UNIT", "MEANING"}
	var shared [][]string
	for _, scenario := range c.Scenarios {
		var own [][]string
		for _, s := range c.Settings[scenario.Name] {
			row := []string{s.Name, s.Default, s.Unit, s.About}
			if strings.HasPrefix(s.Allowed, "one of") {
				row[3] += "; " + s.Allowed
			}
			if !c.everyScenarioHas(s) {
				own = append(own, row)
			} else if !slices.ContainsFunc(shared, func(other []string) bool { return other[0] == s.Name }) {
				shared = append(shared, row)
			}
		}
		table(fmt.Sprintf("\nSettings of %s, with their defaults on %s\n", scenario.Name, c.Device), header, own)
	}
	table(fmt.Sprintf("\nSettings of every scenario, with their defaults on %s\n", c.Device), header, shared)
	return err
}

func (c simCatalog) everyScenarioHas(s sim.Setting) bool {
	return !slices.ContainsFunc(c.Scenarios, func(scenario sim.Scenario) bool { return !slices.Contains(c.Settings[scenario.Name], s) })
}
