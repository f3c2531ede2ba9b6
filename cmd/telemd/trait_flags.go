package main

import "github.com/telemd/telemd/internal/model"

// traitFlags select runs by what they were played on and with. Each may be repeated.
type traitFlags struct {
	Machine []string `group:"Selection" sep:"none" help:"Only runs on this machine."`
	GPU     []string `group:"Selection" sep:"none" name:"gpu" help:"Only runs on this GPU, in any spelling, such as 'RTX 3060'."`
	CPU     []string `group:"Selection" sep:"none" name:"cpu" help:"Only runs on this CPU, in any spelling."`
	Driver  []string `group:"Selection" sep:"none" help:"Only runs on this GPU driver."`
	OS      []string `group:"Selection" sep:"none" name:"os" help:"Only runs on this operating system."`
	Label   []string `group:"Selection" sep:"none" placeholder:"KEY=VALUE" help:"Only runs with this label."`
	Setting []string `group:"Selection" sep:"none" placeholder:"KEY=VALUE" help:"Only runs with this setting."`
}

func (f traitFlags) traits() model.Traits { return model.Traits(f) }

// noneOf explains an empty list of builds or series.
func (f traitFlags) noneOf(things string) string {
	if f.traits().Narrows() {
		return "No " + things + " have such a nightly run."
	}
	return "No " + things + ". Runs make one if they have --kind nightly and a --build."
}
