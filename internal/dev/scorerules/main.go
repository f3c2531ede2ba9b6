// Command scorerules scores the live rules against the simulator: how often
// each fault is caught and rightly explained, and how many findings healthy
// runs raise. It prints the tables of docs/rules.md, and exits with 1 if the
// rules fall short. With -recordings, it counts the findings on runs of a real game.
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
	recordings := flag.String("recordings", "", "score a folder of recorded nights, listed in its truth.json, instead of the simulator")
	half := flag.String("half", "all", "the nights to score: odd, even or all")
	flag.Parse()

	if *recordings != "" {
		groups, err := scoreRecordings(*recordings, *half)
		exitOn(err)
		fmt.Print(recordingsTable(groups, *verbose))
		return
	}
	card, err := score(context.Background(), p)
	exitOn(err)
	fmt.Print(card.tables(), card.findings(*verbose))
	if shortfalls := card.shortfalls(); len(shortfalls) > 0 {
		for _, shortfall := range shortfalls {
			fmt.Fprintln(os.Stderr, shortfall)
		}
		os.Exit(1)
	}
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "scorerules:", err)
		os.Exit(2)
	}
}
