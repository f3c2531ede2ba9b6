// Command scoregate measures the nightly gate on simulated builds, and
// `telemd changes` on labelled series, and prints the table in docs/nightly.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
)

// score is one row of the table: how often something held.
type score struct {
	what, measure string
	count, of     int
	// least and most bound the share that is wanted; both are 0 for a row that only informs.
	least, most float64
}

func (s score) met() bool {
	share := float64(s.count) / float64(s.of)
	return share >= s.least && (s.most == 0 || share <= s.most)
}

func (s score) target() string {
	switch {
	case s.least > 0:
		return fmt.Sprintf("at least %.0f%%", 100*s.least)
	case s.most > 0:
		return fmt.Sprintf("at most %.0f%%", 100*s.most)
	}
	return ""
}

func main() {
	trials := flag.Int("trials", 100, "trials of each shift; unchanged builds get up to ten times as many")
	seed := flag.Uint64("seed", 1, "decides every run")
	only := flag.String("only", "", "run only the experiments whose names hold this")
	series := flag.String("series", "", "a folder of build,value files with a labels.json, to score `telemd changes` on")
	flag.Parse()
	met, err := run(os.Stdout, newLab(context.Background(), *seed, *trials, lapSeconds), *only, *series)
	if err != nil {
		fmt.Fprintln(os.Stderr, "scoregate:", err)
		os.Exit(2)
	}
	if !met {
		os.Exit(1)
	}
}

func run(w io.Writer, l *lab, only, series string) (met bool, err error) {
	met = true
	_, _ = fmt.Fprintln(w, "| Case | Measure | Result | Target |\n|---|---|---|---|")
	for _, e := range experiments() {
		if !strings.Contains(e.name, only) {
			continue
		}
		scores := e.run(l)
		if l.err != nil {
			return false, l.err
		}
		for i, s := range scores {
			if i == 0 {
				s.what = e.name
			}
			target := s.target()
			if !s.met() {
				met, target = false, target+" (missed)"
			}
			_, _ = fmt.Fprintf(w, "| %s | %s | %d of %d | %s |\n", s.what, s.measure, s.count, s.of, target)
		}
	}
	if series == "" {
		return met, nil
	}
	f1, falseAlarms, err := scoreChanges(series)
	if err != nil {
		return false, err
	}
	const leastF1, mostFalseAlarms = 0.76, 0.5
	_, err = fmt.Fprintf(w, "| `changes` on labelled series | F1 | %.3f | at least %v |\n| | false alarms per 1,000 builds | %.2f | at most %v |\n",
		f1, leastF1, falseAlarms, mostFalseAlarms)
	return met && f1 >= leastF1 && falseAlarms <= mostFalseAlarms, err
}
