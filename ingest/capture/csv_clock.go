package capture

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

// clockName matches the folded name of a clock, and takes the unit that it may end in.
var clockName = regexp.MustCompile(`^(?:(?:unix|epoch|utc|wall|real|game|world|run|up|elapsed|total|log|sample|date)?-?` +
	`(?:timestamp|time|clock)|t|ts|elapsed|epoch|seconds?|secs?)(?:in|sincestart(?:up)?)?[-(\[]?(ns|[uµ]s|ms|s|secs?|seconds)?[)\]]?$`)

// numberWithUnit is a cell that was meant for a number, whose loss must be told.
var numberWithUnit = regexp.MustCompile(`^ *[-+]?\d[\d.,]* ?[\pL%°]{1,4} *$`)

// clockUnit is a unit of a clock, with its length.
type clockUnit struct {
	name string
	ms   float64
}

var clockUnits = []clockUnit{{"ns", 1e-6}, {"us", 1e-3}, {"µs", 1e-3}, {"ms", 1}, {"s", 1e3}, {"days", dayMS}}

// isSerialDate reports whether v can be a spreadsheet's count of days, for a date from 2000 to 2099.
func isSerialDate(v float64) bool { return v > 36526 && v < 73051 }

// columnKind is what a table's first rows show a column to hold.
type columnKind int

const (
	statColumn columnKind = iota
	textColumn
	timeOfDayColumn
	clockColumn
)

func columnKinds(in *input, h *header) []columnKind {
	type tally struct {
		words, times, numbers, rises, falls int
		last                                float64
	}
	tallies := make([]tally, len(h.names))
	for t, n := in.headTable(h), 0; n < sampleRows && t.next(); n++ {
		for i := range tallies {
			seen := &tallies[i]
			v, ok := t.Number(t.cell(i))
			switch {
			case !ok && !math.IsNaN(parseTimeOfDay(t.cell(i))):
				seen.times++
			case !ok && !numberWithUnit.Match(t.cell(i)):
				seen.words++
			case seen.numbers > 0 && v > seen.last:
				seen.rises++
			case seen.numbers > 0 && v < seen.last:
				seen.falls++
			}
			if !math.IsNaN(v) {
				seen.numbers, seen.last = seen.numbers+1, v
			}
		}
	}
	kinds := make([]columnKind, len(tallies))
	for i, seen := range tallies {
		switch {
		case seen.times > seen.words+seen.numbers:
			kinds[i] = timeOfDayColumn
		case seen.words > 0 && seen.numbers == 0:
			kinds[i] = textColumn
		// A clock may wrap or start again, but a length of time named GameTime falls as often as it rises.
		case seen.rises > 5*seen.falls && clockName.MatchString(h.keys[i]):
			kinds[i] = clockColumn
		}
	}
	return kinds
}

// findClock looks for a column that times the rows, and tells from the opening rows whether they are samples.
func findClock(in *input, h *header, frameTime int, toMS func(float64) float64) (found *clock, sampled bool) {
	for i, kind := range columnKinds(in, h) {
		var units []float64
		switch {
		case i == frameTime:
		case kind == timeOfDayColumn:
			units = []float64{0}
		case kind == clockColumn:
			units = unitsNamed(submatch(clockName, h.keys[i]))
			if first := in.headTable(h); first.next() && isSerialDate(first.number(i)) {
				units = append(units, dayMS)
			}
		}
		// The shortest unit that leaves time for a frame between the rows is the likeliest.
		for n, unit := range units {
			c := clock{column: i, unitMS: unit}
			p := c.openingPace(in.headTable(h), frameTime, toMS)
			if usual, total := p.ratios(); min(usual, total) <= 1.25 || n == len(units)-1 && len(p.steps) > 0 {
				return &clock{column: i, unitMS: unit}, p.differs()
			}
		}
	}
	return nil, false
}

// unitsNamed returns the length of a unit, or of each up to a second if the name is empty.
func unitsNamed(name string) (lengths []float64) {
	for _, unit := range clockUnits {
		if name == "" && unit.ms < dayMS || name == unit.name || strings.HasPrefix(name, "sec") && unit.name == "s" {
			lengths = append(lengths, unit.ms)
		}
	}
	return slices.Compact(lengths)
}

// openingPace sets each step of the clock against the frames since the step
// before, of which there are many if the clock counts whole seconds.
func (c *clock) openingPace(t *table, frameTime int, toMS func(float64) float64) (p pace) {
	var sinceStep, span float64
	for n := 0; !openingIsOver(n, span) && t.next(); n++ {
		ms := toMS(t.number(frameTime))
		if !(ms >= 0 && ms <= longTimerMS) {
			ms = 0
		}
		sinceStep, span = sinceStep+ms, span+ms
		before := c.atMS
		if step := c.advance(t, new(rows)); step > 0 {
			// The log began at some point within the first step.
			if before > 0 {
				p.add(sinceStep, step)
			}
			sinceStep = 0
		}
	}
	return p.withoutPauses()
}

// describeUnit says which unit a numeric clock was read in.
func (c *clock) describeUnit() string {
	if at := slices.IndexFunc(clockUnits, func(unit clockUnit) bool { return unit.ms == c.unitMS }); at >= 0 {
		return " (read in " + clockUnits[at].name + ")"
	}
	return ""
}
