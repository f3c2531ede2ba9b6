package main

import (
	"cmp"
	"maps"
	"time"

	"github.com/telemd/telemd/internal/experiment/bench"
)

// matrixFlags give the settings that bench and tune play.
type matrixFlags struct {
	Vary    []string          `sep:"none" aliases:"matrix" placeholder:"KEY=A,B,C" help:"Values to try for a setting. Repeat it to try every combination."`
	Set     map[string]string `mapsep:"none" placeholder:"KEY=VALUE" help:"A setting for every config; may be repeated."`
	Seed    *uint64           `placeholder:"N" help:"The simulator's seed, or a command's {seed}. The default is 1."`
	Warmup  *float64          `aliases:"settle" type:"seconds" placeholder:"SECONDS" help:"Time played before the capture, or a command's {warmup}. The default is 15."`
	Capture *float64          `aliases:"seconds" type:"seconds" placeholder:"SECONDS" help:"Time measured, or a command's {capture}. The default is 30."`
}

// over lays the flags over a matrix.
func (f matrixFlags) over(m bench.Matrix) (bench.Matrix, error) {
	m.Seed, m.Warmup, m.Capture = cmp.Or(f.Seed, m.Seed), cmp.Or(f.Warmup, m.Warmup), cmp.Or(f.Capture, m.Capture)
	if m.Set == nil {
		m.Set = map[string]string{}
	}
	maps.Copy(m.Set, f.Set)
	for _, text := range f.Vary {
		axis, err := bench.ParseAxis(text)
		if err != nil {
			return m, err
		}
		m.Vary = append(m.Vary, axis)
	}
	return m, nil
}

// buildOfTheMoment names the build of runs that were given none.
func buildOfTheMoment(command string, began time.Time) string {
	return command + "-" + began.UTC().Format("20060102-150405")
}
