package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// A real engine's frame times come as one value for each commit. Commits in a
// row serve as the runs of one night, and labels are computed in hindsight.
const (
	judgedNights = 11
	// blockCommits is how many commits a level is measured over.
	blockCommits = 21
	// riseCommits is how long a real rise must last.
	riseCommits = 15
)

// readFrameTimes returns the named columns of a CSV file, or all that hold frame times.
func readFrameTimes(path string, names []string) (columns [][]float64, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil || len(rows) < 2 {
		return nil, fmt.Errorf("%s is no table of frame times (%w)", path, err)
	}
	for i, name := range rows[0] {
		if strings.HasPrefix(name, "commit") || len(names) > 0 && !slices.Contains(names, name) {
			continue
		}
		column := make([]float64, len(rows)-1)
		for r, row := range rows[1:] {
			if column[r], err = strconv.ParseFloat(row[i], 64); err != nil {
				return nil, fmt.Errorf("%s, row %d: %w", path, r+2, err)
			}
		}
		columns = append(columns, column)
	}
	if len(columns) == 0 || len(columns) < len(names) {
		return nil, fmt.Errorf("%s has the columns %q", path, rows[0])
	}
	return columns, nil
}

// heldLevel reports whether the medians of blocks agree within 2%, and no five values in a row are 8% high.
func heldLevel(values []float64) bool {
	var medians []float64
	for block := range slices.Chunk(values, blockCommits) {
		if len(block) == blockCommits {
			medians = append(medians, lists.Median(block))
		}
	}
	high, inARow := 1.08*lists.Median(values), 0
	for _, value := range values {
		inARow++
		if value < high {
			inARow = 0
		} else if inARow == 5 {
			return false
		}
	}
	return slices.Max(medians) <= 1.02*slices.Min(medians)
}

// steadyStretches returns stretches that held their level, and went on to hold it for another block.
func steadyStretches(columns [][]float64, runs int) (stretches [][]float64) {
	const stride = 7
	length := (historyNights + judgedNights) * runs
	span := max(length, 2*blockCommits)
	for _, values := range columns {
		for len(values) >= span+blockCommits {
			if heldLevel(values[:span+blockCommits]) {
				stretches, values = append(stretches, relative(values[:length])), values[span:]
			} else {
				values = values[stride:]
			}
		}
	}
	return stretches
}

// realRises returns the history and the first night of each lasting step of 5% or more.
func realRises(columns [][]float64, runs int) (stretches [][]float64) {
	for _, values := range columns {
		var found []int
		// The cleanest split of a step is taken for its place.
		for strays := range 3 {
			for at := historyNights * runsPerNight; at < len(values)-riseCommits; at++ {
				isNew := !slices.ContainsFunc(found, func(other int) bool { return max(at-other, other-at) <= riseCommits })
				if isNew && risesAt(values, at, strays) {
					found, stretches = append(found, at), append(stretches, relative(values[at-historyNights*runs:at+runs]))
				}
			}
		}
	}
	return stretches
}

// risesAt allows some stray values on the wrong side of the step's middle.
func risesAt(values []float64, at, strays int) bool {
	low, high := lists.Median(values[at-riseCommits:at]), lists.Median(values[at:at+riseCommits])
	middle := (low + high) / 2
	for i := range riseCommits {
		for _, isStray := range []bool{values[at-1-i] > middle, values[at+i] < middle} {
			if isStray {
				strays--
			}
		}
	}
	return strays >= 0 && high >= 1.05*low && values[at-1] < middle && middle < values[at]
}

// relative divides values by their median.
func relative(values []float64) []float64 {
	shares, level := slices.Clone(values), lists.Median(values)
	for i := range shares {
		shares[i] /= level
	}
	return shares
}

// levelMS is the frame time that every stretch is scaled to.
const levelMS = 14

// frameNights makes nights of runs that report nothing but their frame time.
func frameNights(stretch []float64, runs int, factor float64) (nights []night) {
	for shares := range slices.Chunk(stretch, runs) {
		var n night
		for _, share := range shares {
			var frames analysis.Recording
			frames.Append(&telemetry.Batch{FrameMS: slices.Repeat([]float32{float32(levelMS * factor * share)}, 30)})
			n = append(n, frames.Summarize(analysis.SummaryOptions{}))
		}
		nights = append(nights, n)
	}
	return nights
}

// blamesLast reports whether the last of some nights fails as the first bad build.
func blamesLast(nights []night) bool {
	return slices.ContainsFunc(verdictOn(game{device: "pc"}, nights).Regressions, func(s model.Shift) bool {
		return s.FirstBad != nil && s.FirstBad.Build == buildName(len(nights)-1)
	})
}

// frameTimeExperiments score the gate and compare on real frame times.
func frameTimeExperiments(columns [][]float64) []experiment {
	return []experiment{
		{"Real frame times, three runs a night", realNights{columns, runsPerNight, historyNights, true}.run},
		{"Real frame times, two runs a night", realNights{columns, 2, historyNights, false}.run},
		{"Real frame times, one run a night", realNights{columns, 1, historyNights, false}.run},
		{"Real frame times, three earlier builds", realNights{columns, runsPerNight, 3, false}.run},
		{"Real frame times, the 95% interval of `compare`", func(*lab) []score {
			return []score{coverage(columns, 2), coverage(columns, runsPerNight), coverage(columns, 5)}
		}},
	}
}

type realNights struct {
	columns [][]float64
	// earlier is how many builds the first judged night has before it.
	runs, earlier int
	promised      bool
}

func (r realNights) run(l *lab) []score {
	fails, doubts := score{measure: "an unchanged night fails", most: 3.0 / 990}, score{measure: "an unchanged night exits 3", most: 0.05}
	plants := []float64{0.03, 0.05, 0.1}
	caught := []score{{measure: "3% is caught"}, {measure: "5% is caught", least: 70.0 / 90}, {measure: "10% is caught", least: 88.0 / 90}}
	for at, stretch := range steadyStretches(r.columns, r.runs) {
		nights := frameNights(stretch, r.runs, 1)
		// A long history grows night by night, and a short one keeps its length.
		from := func(last int) int {
			if r.earlier == historyNights {
				return 0
			}
			return last - r.earlier
		}
		for last := historyNights; last < len(nights); last++ {
			v := verdictOn(game{device: "pc"}, nights[from(last):last+1])
			fails.add(v.Verdict == api.VerdictRegressed)
			doubts.add(v.Verdict == api.VerdictInconclusive)
			if v.Verdict != api.VerdictPass {
				l.trace("stretch %d, night %d: %s: %s", at, last, v.Verdict, v.Headline)
			}
		}
		last := len(nights) - 1
		for i, plant := range plants {
			caught[i].add(blamesLast(slices.Concat(nights[from(last):last], frameNights(stretch[last*r.runs:], r.runs, 1+plant))))
		}
	}
	rises := score{measure: "a real rise is caught", least: 10.0 / 12}
	for _, stretch := range realRises(r.columns, r.runs) {
		rises.add(blamesLast(frameNights(stretch, r.runs, 1)[historyNights-r.earlier:]))
	}
	scores := slices.Concat([]score{fails, doubts}, caught, []score{rises})
	if r.runs == 1 {
		scores = scores[:2] // One run never fails a build on its first night.
	}
	for i := range scores {
		if !r.promised {
			scores[i].least, scores[i].most = 0, 0
		}
	}
	return scores
}

// coverage compares nights a week apart, with no history, the later made slower by a known amount.
func coverage(columns [][]float64, runs int) score {
	const apart, plant = 7, 0.3
	covers := score{measure: fmt.Sprintf("covers the truth, with %d runs a side", runs), least: 0.93}
	for _, stretch := range steadyStretches(columns, runs) {
		before, after := frameNights(stretch, runs, 1), frameNights(stretch, runs, 1+plant)
		for i := range len(before) - apart {
			runs := label(game{device: "pc"}, "default", []night{before[i], after[i+apart]})
			v := judge.Compare(judge.Side{Name: "a", Runs: runs[:len(runs)/2]}, judge.Side{Name: "b", Runs: runs[len(runs)/2:]}, judge.Config{})
			if found := slices.Concat(v.Regressions, v.Unconfirmed); len(found) > 0 {
				covers.add(math.Abs(levelMS*plant-(found[0].Low+found[0].High)/2) <= (found[0].High-found[0].Low)/2)
			}
		}
	}
	return covers
}
