package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/judge/fleet"
	"github.com/telemd/telemd/internal/model"
)

const (
	silent, right, wrong = "silent", "right", "wrong"
	// machine is the naming of one that really is slower than most.
	machine = "a slow machine"
)

// population describes a fleet. Its traits have no bearing on slowness, but for the culprit.
type population struct {
	machines, gpus, extras int
	// runs says how many a machine plays, and rate how often they are slow.
	runs func(r *rand.Rand, machine int) int
	rate func(*rand.Rand) float64
	// tied makes CPU, driver, OS and labels follow the GPU. streak is the chance that a run repeats the outcome of the last.
	tied   bool
	streak float64
	// plant gives the culprit to some runs, which are then slow at culpritRate.
	plant       func(traits map[string]string, machine, run int) bool
	culprit     []api.Trait
	culpritRate float64
}

func once(*rand.Rand, int) int { return 1 }

func always(rate float64) func(*rand.Rand) float64 { return func(*rand.Rand) float64 { return rate } }

// someMachines makes a fifth of them nearly always slow, for reasons that no trait records.
func someMachines(r *rand.Rand) float64 {
	return map[bool]float64{true: 0.95, false: 0.02}[r.Float64() < 0.2]
}

func fleetTrials() []trial {
	few := func(r *rand.Rand, _ int) int { return 1 + pick(r, 30) }
	oneBusy := func(_ *rand.Rand, machine int) int { return map[bool]int{true: 100, false: 1}[machine == 0] }
	twenty := func(*rand.Rand, int) int { return 20 }
	onGPU := func(p population, machines int, rate float64) population {
		p.culprit, p.culpritRate = []api.Trait{{Key: "gpu", Value: "bad"}}, rate
		p.plant = func(traits map[string]string, machine, _ int) bool {
			if machine < machines {
				traits["gpu"] = "bad"
			}
			return machine < machines
		}
		return p
	}
	plain := population{machines: 200, gpus: 12, extras: 4, runs: once, rate: always(0.02)}
	wide := population{machines: 200, gpus: 12, extras: 200, runs: once, rate: always(0.1)}
	driver, setting := wide, population{machines: 6, gpus: 4, extras: 20, runs: twenty, rate: always(0.05), culpritRate: 0.7}
	driver.culprit, driver.culpritRate = []api.Trait{{Key: "driver", Value: "new"}, {Key: "gpu", Value: "bad"}}, 0.9
	driver.plant = func(traits map[string]string, machine, _ int) bool {
		if machine < 40 {
			traits["gpu"] = "bad"
		}
		if machine%3 == 0 {
			traits["driver"] = "new"
		}
		return machine < 40 && machine%3 == 0
	}
	setting.culprit = []api.Trait{{Key: "setting.rt", Value: "true"}}
	setting.plant = func(traits map[string]string, _, run int) bool {
		traits["setting.rt"] = strconv.FormatBool(run%4 == 0)
		return run%4 == 0
	}
	return []trial{
		{"none: 200 machines, 15% slow", population{machines: 200, gpus: 12, extras: 4, runs: once, rate: always(0.15)}.play},
		{"none: 30 machines, 30% slow", population{machines: 30, gpus: 5, extras: 4, runs: once, rate: always(0.3)}.play},
		{"none: 2,000 machines, 150 GPUs, most rare", population{machines: 2000, gpus: 150, extras: 4, runs: once, rate: always(0.15)}.play},
		{"none: 200 labels and settings", population{machines: 200, gpus: 12, extras: 200, runs: once, rate: always(0.3)}.play},
		{"none: traits that follow the GPU", population{machines: 200, gpus: 12, extras: 20, runs: once, rate: always(0.3), tied: true}.play},
		{"none: 1 to 30 runs a machine, a fifth of them slow", population{machines: 40, gpus: 12, extras: 20, runs: few, rate: someMachines}.play},
		{"none: one machine plays half the runs", population{machines: 100, gpus: 30, extras: 20, runs: oneBusy, rate: someMachines}.play},
		{"none: slow runs and settings come in streaks", population{machines: 10, gpus: 6, extras: 20, runs: twenty, rate: always(0.25), streak: 0.6}.play},
		{"one GPU: 28 of 200 machines, 93% slow against 2%", onGPU(plain, 28, 0.93).play},
		{"one GPU: 5 of 200 machines, 93% against 2%", onGPU(plain, 5, 0.93).play},
		{"one GPU: 28 of 200, 50% against 10%, 200 settings", onGPU(wide, 28, 0.5).play},
		{"one GPU: 28 of 200, 30% against 10%, 200 settings", onGPU(wide, 28, 0.3).play},
		{"one GPU: 8 of 40 machines, where a fifth are slow anyway", onGPU(population{machines: 40, gpus: 12, extras: 20, runs: few, rate: someMachines}, 8, 0.95).play},
		{"one driver on one GPU: 14 of 200, 90% against 10%", driver.play},
		{"one setting: a quarter of 6 machines' runs, 70% against 5%", setting.play},
	}
}

func (p population) play(r *rand.Rand) string {
	runs, rates := p.draw(r)
	apart := fleet.New(runs).Apart()
	if apart == nil {
		return silent
	}
	named := slices.Concat(apart.Traits, apart.Alike)
	switch first := apart.Traits[0]; {
	case p.culprit != nil && !slices.ContainsFunc(p.culprit, func(t api.Trait) bool { return !slices.Contains(named, t) }):
		return right
	case first.Key == model.TraitMachine && rates[first.Value] > 0.9:
		return machine
	}
	return wrong
}

func (p population) draw(r *rand.Rand) (f model.Fleet, rates map[string]float64) {
	f.Traits, rates = map[string]map[string][]int{}, map[string]float64{}
	extras := make([]string, p.extras)
	for i := range extras {
		extras[i] = fmt.Sprint([]string{model.LabelPrefix, model.SettingPrefix}[i%2], i)
	}
	for m := range p.machines {
		gpu, name := pick(r, p.gpus), "pc-"+strconv.Itoa(m)
		value := func(among int) string {
			if p.tied && r.Float64() < 0.9 {
				return strconv.Itoa(gpu % among)
			}
			return strconv.Itoa(pick(r, among))
		}
		traits := map[string]string{"machine": name, "gpu": "gpu " + strconv.Itoa(gpu), "cpu": value(25), "driver": value(8), "os": value(3)}
		rates[name] = p.rate(r)
		slow := false
		for run := range p.runs(r, m) {
			for i, key := range extras {
				// A label stays with its machine, and a setting changes now and then.
				if run == 0 || i%2 == 1 && r.Float64() < 0.2 {
					traits[key] = value(2 + i%5)
				}
			}
			rate := rates[name]
			if p.plant != nil && p.plant(traits, m, run) {
				rate = cmp.Or(p.culpritRate, rate)
			}
			if run == 0 || r.Float64() >= p.streak {
				slow = r.Float64() < rate
			}
			for key, value := range traits {
				if f.Traits[key] == nil {
					f.Traits[key] = map[string][]int{}
				}
				f.Traits[key][value] = append(f.Traits[key][value], len(f.Runs))
			}
			f.Runs = append(f.Runs, model.FleetRun{Slow: slow})
		}
	}
	return f, rates
}
