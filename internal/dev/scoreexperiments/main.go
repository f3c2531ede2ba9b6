// Command scoreexperiments measures ab and bisect by simulation, beside plain
// halving and Pinpoint's rule on the same trials, and prints the tables in docs/experiments.md.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/telemd/telemd/internal/dev/desk"
)

// scorer says which trials to play.
type scorer struct {
	out    io.Writer
	trials int
	seed   uint64
	only   string
	// recorded is nil without a folder of nights.
	recorded source
	rivals   bool
	// missed lists the targets that were not met.
	missed []string
}

// source starts a trial's machine.
type source func(seed uint64) desk.Play

// usualWith is the usual machine with a change.
func usualWith(change func(*desk.Machine)) source {
	m := desk.Usual()
	change(&m)
	return m.Start
}

var (
	usual   = source(desk.Usual().Start)
	noisier = usualWith(func(m *desk.Machine) { m.Noise = 0.06 })
	sticky  = usualWith(func(m *desk.Machine) { m.Memory = 0.7 })
	spiky   = usualWith(func(m *desk.Machine) { m.SlowShare = 0.15 })
	hogged  = usualWith(func(m *desk.Machine) { m.Hog = 0.5 })
	gauged  = usualWith(func(m *desk.Machine) { m.Noise, m.SystemNoise = 0.3, 0.02 })
)

func (s *scorer) seedOf(trial int) uint64 { return s.seed<<32 + uint64(trial) }

func (s *scorer) wants(name string, machine source) bool {
	return machine != nil && strings.Contains(name, s.only)
}

func (s *scorer) require(met bool, target string) {
	if !met {
		s.missed = append(s.missed, target)
	}
}

func percent(count, trials int) float64 { return 100 * float64(count) / float64(trials) }

func share(count, trials int) string { return fmt.Sprintf("%.1f%%", percent(count, trials)) }

// row prints a line of a table as soon as it is known.
func (s *scorer) row(cells ...string) {
	_, _ = fmt.Fprintf(s.out, "| %s |\n", strings.Join(cells, " | "))
}

func (s *scorer) head(cells ...string) {
	s.row(cells...)
	_, _ = fmt.Fprintln(s.out, strings.Repeat("|---", len(cells))+"|")
}

func (s *scorer) score() {
	s.head("`ab`", "Regressed", "Pass", "Inconclusive", "Median pairs")
	s.scoreAB()
	_, _ = fmt.Fprintln(s.out)
	s.head("`bisect`", "Trials", "Method", "Right", "Wrong name", "Neither", "Mean runs")
	s.scoreBisect()
}

func main() {
	s := scorer{out: os.Stdout}
	flag.IntVar(&s.trials, "trials", 1000, "trials of each case; the long searches get a tenth as many")
	flag.Uint64Var(&s.seed, "seed", 1, "decides every run")
	flag.StringVar(&s.only, "only", "", "play only the cases whose names hold this, such as ab: or bisect:")
	flag.BoolVar(&s.rivals, "rivals", true, "score plain halving and Pinpoint's rule too")
	nights := flag.String("nights", "", "a folder of a real game's recorded nights, whose unchanged runs give real noise")
	flag.Parse()
	if *nights != "" {
		var err error
		if s.recorded, err = recordedNoise(*nights); err != nil {
			fmt.Fprintln(os.Stderr, "scoreexperiments:", err)
			os.Exit(2)
		}
	}
	if s.score(); len(s.missed) > 0 {
		fmt.Println("\nMissed:", strings.Join(s.missed, "; "))
		os.Exit(1)
	}
}
