package capture

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/telemd/telemd/internal/lib/text"
)

const dayMS = 24 * 3600e3

// timeOfDay takes what stands before the time, its two or three parts, their fraction, and AM or PM.
var timeOfDay = regexp.MustCompile(`(?i)^(.*?[ T])??(\d\d?):(\d\d?)(?::(\d\d?))?(?:[.,:](\d+))? ?([ap]m)?(?:Z| ?[-+][\d:]+| UTC)?$`)

// parseTimeOfDay returns the ms since midnight, or NaN. It passes over a date,
// whose order of day and month cannot be known.
func parseTimeOfDay(cell []byte) float64 {
	found := timeOfDay.FindStringSubmatch(text.String(cell))
	if found == nil {
		return math.NaN()
	}
	number := func(digits string) float64 { v, _ := strconv.ParseFloat(digits, 64); return v }
	hours, minutes, seconds := number(found[2]), number(found[3]), number(found[4])
	if found[1]+found[4]+found[6] == "" {
		hours, minutes, seconds = 0, hours, minutes
	}
	if found[6] != "" {
		hours = math.Mod(hours, 12)
	}
	if strings.EqualFold(found[6], "pm") {
		hours += 12
	}
	return 1000 * (3600*hours + 60*minutes + seconds + number("0."+found[5]))
}

// clock follows a column that says when each row was written.
type clock struct {
	column int
	// unitMS is the length of the column's unit, or 0 if it holds times of day.
	unitMS float64

	started bool
	last    float64
	// atMS is the time since the first row, which never falls.
	atMS float64
}

// advance moves to the table's row, and returns the ms since the row before.
func (c *clock) advance(t *table, out *rows) float64 {
	now := t.number(c.column) * c.unitMS
	if c.unitMS == 0 {
		now = parseTimeOfDay(t.cell(c.column))
	}
	step := now - c.last
	switch isJump := !c.started || math.Abs(step) > longTimerMS; {
	case math.IsNaN(now):
		return 0
	case c.unitMS > 0 && isJump && (isWrapped(now) || c.started && math.Abs(step) > dayMS):
		out.noteImpossible(t.lines.Number, text.String(t.cell(c.column)))
		return 0
	case !c.started:
		step = 0
	case c.unitMS == 0 && step < -dayMS/2:
		step += dayMS
	}
	step = max(step, 0)
	c.started, c.last, c.atMS = true, now, min(c.atMS+step, maxElapsedMS)
	return step
}

// pace sets frame times against the steps of the clock that ended with them.
type pace struct{ frames, steps []float64 }

func (p *pace) add(frame, step float64) {
	p.frames, p.steps = append(p.frames, frame), append(p.steps, step)
}

// withoutPauses leaves out the steps that are so long that they would outweigh the rest.
func (p *pace) withoutPauses() (kept pace) {
	longest := 100 * median(p.steps)
	for i, step := range p.steps {
		if step <= longest {
			kept.add(p.frames[i], step)
		}
	}
	return kept
}

// ratios returns frame time over clock time, for the usual row and for all together.
func (p *pace) ratios() (usual, total float64) {
	var each []float64
	var frames, steps float64
	for i, frame := range p.frames {
		each, frames, steps = append(each, frame/p.steps[i]), frames+frame, steps+p.steps[i]
	}
	return median(each), frames / steps
}

// differs reports whether the frames are far from filling the time between the rows.
func (p *pace) differs() bool {
	isFar := func(ratio float64) bool { return ratio < 0.8 || ratio > 1.25 }
	usual, total := p.ratios()
	return isFar(usual) && isFar(total)
}

// keepsInterval reports whether the clock's steps are nearer to one length than
// to the frame times, which gives away samples that are about a frame apart.
func (p *pace) keepsInterval() bool {
	const fewest = 12
	if len(p.steps) < fewest {
		return false
	}
	interval := median(p.steps)
	miss := func(expected func(i int) float64) (mean float64) {
		for i := 1; i < len(p.steps)-1; i++ {
			// One pause must not outweigh every other row.
			mean += min(math.Abs(p.steps[i]-expected(i)), interval/2) / float64(len(p.steps)-2)
		}
		return mean
	}
	// A logger may write a frame's time a row early or late.
	byFrames := math.Inf(1)
	for shift := -1; shift <= 1; shift++ {
		byFrames = min(byFrames, miss(func(i int) float64 { return p.frames[i+shift] }))
	}
	return byFrames > 0.02*interval && byFrames > 1.5*miss(func(int) float64 { return interval })
}

// checkSpan warns if rows that were taken for frames do not add up to the time that passed.
func (r *rows) checkSpan(framesMS, clockMS float64) {
	if gap := math.Abs(framesMS - clockMS); clockMS > 0 && gap > 1000 && gap > 0.05*clockMS {
		r.warn(fmt.Sprintf("its frames add up to %.1f s, but its clock spans %.1f s: rows are missing, or are samples rather than frames",
			framesMS/1000, clockMS/1000))
	}
}
