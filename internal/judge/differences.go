package judge

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/internal/model"
)

// The kinds of model.Difference, in the order that they are listed.
const (
	kindEnvironment = "environment"
	kindRun         = "run"
	kindSetting     = "setting"
)

type fact struct{ kind, name string }

// factsOf is everything said of a run that could explain its speed.
func factsOf(run model.Run) map[fact]string {
	facts := map[fact]string{
		{kindEnvironment, "machine"}: run.Machine, {kindEnvironment, "cpu"}: run.Hardware.CPU, {kindEnvironment, "gpu"}: run.Hardware.GPU,
		{kindEnvironment, "driver"}: run.Hardware.Driver, {kindEnvironment, "os"}: run.Hardware.OS,
		{kindRun, "branch"}: run.Branch, {kindRun, "build_config"}: run.BuildConfig, {kindRun, "device"}: run.Device,
		{kindRun, "scenario"}: run.Scenario, {kindRun, "config"}: run.Config, {kindRun, "role"}: run.Role, {kindRun, "source"}: run.Source,
	}
	if run.TargetFPS > 0 {
		facts[fact{kindRun, "target_fps"}] = strconv.FormatFloat(run.TargetFPS, 'f', -1, 64)
	}
	for name, value := range run.Labels {
		// The importer's own notes differ for every file.
		if !strings.HasPrefix(name, "capture.") {
			facts[fact{kindRun, "label " + name}] = value
		}
	}
	for name, value := range run.Settings {
		facts[fact{kindSetting, name}] = value
	}
	return facts
}

// valuesOf returns, for each fact, the distinct values that some runs give it.
func valuesOf(runs []*Run) map[fact][]string {
	values := map[fact][]string{}
	for _, run := range runs {
		for f, value := range factsOf(run.Record) {
			if value != "" && !slices.Contains(values[f], value) {
				values[f] = append(values[f], value)
			}
		}
	}
	return values
}

// differences lists what no run before has in common with any run after.
// What changes with most runs anyway, such as a seed or a rented machine's
// name, explains nothing; usual shows which those are.
func differences(before, after, usual []*Run) []model.Difference {
	was, is, varying := valuesOf(before), valuesOf(after), valuesOf(usual)
	all := maps.Clone(was)
	maps.Copy(all, is)
	found := []model.Difference{}
	for f := range all {
		shared := slices.ContainsFunc(was[f], func(value string) bool { return slices.Contains(is[f], value) })
		if distinct := len(varying[f]); !shared && (distinct <= 2 || distinct <= len(usual)/2) {
			found = append(found, model.Difference{Kind: f.kind, Name: f.name, Before: listValues(was[f]), After: listValues(is[f])})
		}
	}
	slices.SortFunc(found, func(a, b model.Difference) int {
		return cmp.Or(strings.Compare(a.Kind, b.Kind), strings.Compare(a.Name, b.Name))
	})
	return found
}

func listValues(values []string) string {
	const most = 4
	values = slices.Sorted(slices.Values(values))
	if len(values) > most {
		values = append(values[:most], "...")
	}
	return strings.Join(values, ", ")
}

// isNewEnvironment tells another machine or driver from one that a side did not report.
func isNewEnvironment(d model.Difference) bool {
	return d.Kind == kindEnvironment && d.Before != "" && d.After != ""
}
