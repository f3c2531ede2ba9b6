// Command scoregate measures the nightly gate on real and simulated builds, and
// `telemd changes` on labelled series, and prints the tables in docs/nightly.md.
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
	// never wants a count of 0.
	never bool
}

func (s score) met() bool {
	share := float64(s.count) / float64(max(s.of, 1))
	return share >= s.least && (s.most == 0 && !s.never || share <= s.most)
}

func (s score) target() string {
	switch {
	case s.never:
		return "none"
	case s.least > 0:
		return fmt.Sprintf("at least %.0f%%", 100*s.least)
	case s.most > 0:
		return fmt.Sprintf("at most %.2g%%", 100*s.most)
	}
	return ""
}

func main() {
	trials := flag.Int("trials", 100, "trials of each shift; unchanged builds get up to ten times as many")
	seed := flag.Uint64("seed", 1, "decides every run")
	only := flag.String("only", "", "run only the experiments whose names hold this")
	series := flag.String("series", "", "a folder of build,value files with a labels.json, to score `telemd changes` on")
	var data realData
	flag.StringVar(&data.frameTimes, "frame-times", "", "a CSV file of real frame times, with a row for each commit and a column for each test")
	flag.StringVar(&data.columns, "columns", "", "the columns of that file to use, separated by commas; all unless set")
	flag.StringVar(&data.nights, "nights", "", "a folder of a real game's recorded nights, with a truth.json")
	flag.StringVar(&data.lastNight, "last-night", "", "the last of those builds to read")
	verbose := flag.Bool("v", false, "print verdicts on recorded nights to standard error")
	flag.Parse()
	l := newLab(context.Background(), *seed, *trials, lapSeconds)
	if *verbose {
		l.details = os.Stderr
	}
	met, err := run(os.Stdout, l, data, *only, *series)
	if err != nil {
		fmt.Fprintln(os.Stderr, "scoregate:", err)
		os.Exit(2)
	}
	if !met {
		os.Exit(1)
	}
}

// realData names the measurements of real builds, which are not in the repository.
type realData struct{ frameTimes, columns, nights, lastNight string }

// experiments returns those that the data allows, and then the simulator's.
func (d realData) experiments() (all []experiment, err error) {
	var columns [][]float64
	if d.frameTimes != "" {
		columns, err = readFrameTimes(d.frameTimes, strings.FieldsFunc(d.columns, func(r rune) bool { return r == ',' }))
		if err != nil {
			return nil, err
		}
		all = append(frameTimeExperiments(columns), loadsWithRealNoise(steadyStretches(columns, runsPerNight)))
	}
	if d.nights != "" {
		nights, err := readNights(d.nights, d.lastNight)
		if err != nil {
			return nil, err
		}
		all = append(all, recordedExperiments(nights)...)
	}
	all = append(all, loadExperiments()...)
	return append(all, experiments(steadyStretches(columns, runsPerNight))...), nil
}

func run(w io.Writer, l *lab, data realData, only, series string) (met bool, err error) {
	all, err := data.experiments()
	if err != nil {
		return false, err
	}
	met = true
	_, _ = fmt.Fprintln(w, "| Case | Measure | Result | Target |\n|---|---|---|---|")
	for _, e := range all {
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
