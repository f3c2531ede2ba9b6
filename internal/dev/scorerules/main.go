// Command scorerules scores the live rules against the simulator: how often
// each fault is caught and rightly explained, and how many findings healthy
// runs raise. It prints the tables of docs/rules.md, and exits with 1 if the
// rules fall short.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
)

func main() {
	var p plan
	flag.IntVar(&p.seeds, "seeds", 20, "runs of each fault")
	flag.IntVar(&p.healthy, "healthy", 200, "healthy runs, spread over every scenario and device")
	flag.Uint64Var(&p.firstSeed, "first-seed", 1, "the first seed")
	flag.StringVar(&p.only, "fault", "", "score this fault alone")
	verbose := flag.Bool("v", false, "print the findings of every run, not only of those that went wrong")
	flag.Parse()

	card, err := score(context.Background(), p)
	if err != nil {
		fmt.Fprintln(os.Stderr, "scorerules:", err)
		os.Exit(2)
	}
	fmt.Print(card.tables(), card.findings(*verbose))
	if shortfalls := card.shortfalls(); len(shortfalls) > 0 {
		for _, shortfall := range shortfalls {
			fmt.Fprintln(os.Stderr, shortfall)
		}
		os.Exit(1)
	}
}
