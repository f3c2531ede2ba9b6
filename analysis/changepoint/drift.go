package changepoint

import "math"

const (
	// minDrift is the fewest values over which a change counts as a drift.
	minDrift = 6
	// rampPenalty is what a ramp pays for having one more parameter than a step.
	rampPenalty = 2
	// maxStepsWithoutGain is how many further steps a ramp tries to take in without gain.
	maxStepsWithoutGain = 3
)

// changes reports the boundaries between segments, and replaces each run of
// them that one ramp fits better.
func (s series) changes(segments []segment) []Change {
	if len(segments) < 2 {
		return nil
	}
	sums := s.accumulate(segments)
	var changes []Change
	for first := 0; first+1 < len(segments); {
		before, after := segments[first], segments[first+1]
		best := Change{after.from, after.from, sums.mean(before), sums.mean(after)}
		stepsLoss, bestGain, reached := sums.flatLoss(before.from, before.to), 0.0, first+1
		for last := first + 1; last < len(segments) && last <= reached+maxStepsWithoutGain; last++ {
			if (segments[last].level > segments[last-1].level) != (after.level > before.level) {
				break
			}
			stepsLoss += sums.flatLoss(segments[last].from, segments[last].to) + s.penalty
			ramp, loss := sums.bestRamp(before.from, segments[last].to)
			loss += s.penalty + rampPenalty
			if ramp.Index > minDrift && ramp.End < len(s.values)-minDrift {
				// With a level on both sides, it starts and stops: two changes.
				loss += s.penalty
			}
			if gain := stepsLoss - loss; gain > bestGain {
				best, bestGain, reached = ramp, gain, last
			}
		}
		changes = append(changes, best)
		first = reached
		segments[first].from = max(segments[first].from, best.End)
	}
	return changes
}

// moments are weighted sums over the values y and their indexes x.
type moments struct{ w, x, xx, y, xy, yy float64 }

// runningSums give the moments of any stretch at once. Values are held
// relative to origin, to keep their squares precise.
type runningSums struct {
	upTo   []moments
	origin float64
}

// accumulate leaves spikes out, so that steps and ramps are judged on the same values.
func (s series) accumulate(segments []segment) runningSums {
	sums := runningSums{make([]moments, 1, len(s.values)+1), segments[0].level}
	var m moments
	for _, seg := range segments {
		for i := seg.from; i < seg.to; i++ {
			if s.cost(i, seg.level) < s.limit(i) {
				w, x, y := 1/(s.noise[i]*s.noise[i]), float64(i), s.values[i]-sums.origin
				m = moments{m.w + w, m.x + w*x, m.xx + w*x*x, m.y + w*y, m.xy + w*x*y, m.yy + w*y*y}
			}
			sums.upTo = append(sums.upTo, m)
		}
	}
	return sums
}

func (r runningSums) over(from, to int) moments {
	a, b := r.upTo[from], r.upTo[to]
	return moments{b.w - a.w, b.x - a.x, b.xx - a.xx, b.y - a.y, b.xy - a.xy, b.yy - a.yy}
}

func (r runningSums) mean(seg segment) float64 {
	if m := r.over(seg.from, seg.to); m.w > 0 {
		return r.origin + m.y/m.w
	}
	return seg.level
}

func (r runningSums) flatLoss(from, to int) float64 {
	if m := r.over(from, to); m.w > 0 {
		return (m.yy - m.y*m.y/m.w) / 2
	}
	return 0
}

// bestRamp fits a level, a ramp and a level to a stretch, by moving each end
// of the ramp in turn until neither helps.
func (r runningSums) bestRamp(from, to int) (best Change, bestLoss float64) {
	start, end, bestLoss := from, to-1, math.Inf(1)
	for improved := true; improved; {
		improved = false
		try := func(f, t int) {
			if ramp, loss := r.ramp(from, f, t, to); loss < bestLoss {
				best, bestLoss, start, end, improved = ramp, loss, f, t, true
			}
		}
		for f := from; f+minDrift <= end; f++ {
			try(f, end)
		}
		for t := to - 1; t >= start+minDrift; t-- {
			try(start, t)
		}
	}
	return best, bestLoss
}

// ramp regresses the values on a shape that is 0 up to start and 1 from end on.
func (r runningSums) ramp(from, start, end, to int) (Change, float64) {
	all, slope, high := r.over(from, to), r.over(start, end), r.over(end, to)
	f, length := float64(start), float64(end-start)
	u := (slope.x-f*slope.w)/length + high.w
	uu := (slope.xx-2*f*slope.x+f*f*slope.w)/(length*length) + high.w
	uy := (slope.xy-f*slope.y)/length + high.y
	spread, covariance := uu-u*u/all.w, uy-u*all.y/all.w
	if !(spread > 0) {
		return Change{}, math.Inf(1)
	}
	rise := covariance / spread
	before := r.origin + (all.y-rise*u)/all.w
	return Change{start + 1, end, before, before + rise}, r.flatLoss(from, to) - rise*covariance/2
}
