package sim

import (
	"cmp"

	"github.com/telemd/telemd/sim/internal/crowd"
	"github.com/telemd/telemd/sim/internal/device"
	"github.com/telemd/telemd/sim/internal/dungeon"
	"github.com/telemd/telemd/sim/internal/guards"
	"github.com/telemd/telemd/sim/internal/loop"
	"github.com/telemd/telemd/sim/internal/openwater"
	"github.com/telemd/telemd/sim/internal/scene"
	"github.com/telemd/telemd/sim/internal/setting"
)

// Scenario is one of the games.
type Scenario struct {
	Name  string `json:"name"`
	About string `json:"about"`
	// Zones are in the order that the route visits them.
	Zones []string `json:"zones"`
}

// Device is a kind of machine to play on.
type Device struct {
	Name      string  `json:"name"`
	About     string  `json:"about"`
	TargetFPS float64 `json:"target_fps"`
}

// Setting is something that Options.Set can change.
type Setting struct {
	Name    string `json:"name"`
	Default string `json:"default"`
	Unit    string `json:"unit"`
	Allowed string `json:"allowed"`
	About   string `json:"about"`
}

func scenarios() []scene.Scenario {
	return []scene.Scenario{dungeon.Scenario(), openwater.Scenario(), guards.Scenario(), crowd.Scenario()}
}

// Scenarios lists the games, the default first.
func Scenarios() (list []Scenario) {
	for _, s := range scenarios() {
		level := s.Configure(setting.New(), device.All()[0], scene.Bugs{})
		list = append(list, Scenario{Name: s.Name, About: s.About, Zones: level.Route.Zones()})
	}
	return list
}

// Devices lists the devices, the default first.
func Devices() (list []Device) {
	for _, d := range device.All() {
		list = append(list, Device{Name: d.Name, About: d.About, TargetFPS: d.TargetFPS})
	}
	return list
}

// Settings lists a scenario's settings, with their defaults on a device.
func Settings(scenario, device string) (list []Setting, err error) {
	s, d, err := lookUp(scenario, device)
	if err != nil {
		return nil, err
	}
	declared := setting.New()
	loop.Configure(declared, s, d, scene.Bugs{})
	for _, definition := range declared.Definitions() {
		list = append(list, Setting(definition))
	}
	return list, nil
}

func lookUp(scenarioName, deviceName string) (scene.Scenario, device.Device, error) {
	s, noScenario := find("scenario", cmp.Or(scenarioName, scenarios()[0].Name), scenarios(), func(s scene.Scenario) string { return s.Name })
	d, noDevice := find("device", cmp.Or(deviceName, device.PC), device.All(), func(d device.Device) string { return d.Name })
	return s, d, cmp.Or(noScenario, noDevice)
}
