// Command scorefleet measures, on made-up playtests, how often telemd blames a
// trait or a build that is innocent, and how often it finds one that is not.
package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
)

// trial is one kind of playtest. Each play of it ends in one of its table's outcomes.
type trial struct {
	name string
	play func(*rand.Rand) (outcome string)
}

func main() {
	seed := flag.Uint64("seed", 1, "the seed")
	fleets := flag.Int("fleets", 1000, "fleets for each row of the first table")
	pairs := flag.Int("pairs", 200, "pairs of playtests for each row of the second")
	rows := flag.String("rows", "", "only the rows whose names match this pattern")
	flag.Parse()
	wanted := regexp.MustCompile(*rows)
	chosen := func(all []trial) []trial {
		return slices.DeleteFunc(all, func(t trial) bool { return !wanted.MatchString(t.name) })
	}
	printTable(chosen(fleetTrials()), []string{silent, right, machine, wrong}, *seed, *fleets)
	printTable(chosen(compareTrials()), []string{pass, inconclusive, right, wrong}, *seed, *pairs)
}

func (t trial) tally(seed uint64, plays int) map[string]int {
	outcomes := map[string]int{}
	for i := range plays {
		outcomes[t.play(rand.New(rand.NewPCG(seed, uint64(i))))]++
	}
	return outcomes
}

func printTable(trials []trial, outcomes []string, seed uint64, plays int) {
	if plays == 0 {
		return
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(out, "of %d\t%s\n", plays, strings.Join(outcomes, "\t"))
	for _, t := range trials {
		row, counts := t.name, t.tally(seed, plays)
		for _, outcome := range outcomes {
			row += fmt.Sprintf("\t%d", counts[outcome])
		}
		_, _ = fmt.Fprintln(out, row)
	}
	_, _ = fmt.Fprintln(out)
	_ = out.Flush()
}

// pick draws a rank as popularity does: the first is twice as likely as the second.
func pick(r *rand.Rand, among int) int {
	for {
		if rank := r.IntN(among); r.Float64()*float64(rank+1) < 1 {
			return rank
		}
	}
}
