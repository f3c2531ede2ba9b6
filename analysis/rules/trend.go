package rules

// trend follows the floor of a value: its least in each of several equal
// steps. The floor ignores the sawtooth of garbage collection or of a wave.
type trend struct {
	steps []trendStep
	open  trendStep
}

type trendStep struct {
	floor, lastedMS, startMS float64
	frame                    uint64
}

func (t *trend) reset() { t.steps, t.open = t.steps[:0], trendStep{} }

// add takes the value of the block that has just ended. It reports whether
// that completes a step, and the steps now cover the seconds asked for.
func (t *trend) add(e *Evaluator, value, seconds float64, changes int) bool {
	if t.open.lastedMS == 0 {
		t.open = trendStep{floor: value, startMS: e.block.first.startMS, frame: e.block.first.frame}
	}
	t.open.floor, t.open.lastedMS = min(t.open.floor, value), t.open.lastedMS+e.block.lastedMS
	// Steps are whole blocks, so each ends at the block nearest its length.
	if t.open.lastedMS+blockMS/2 < seconds*1000/float64(changes+1) {
		return false
	}
	if len(t.steps) > changes {
		t.steps = t.steps[:copy(t.steps, t.steps[1:])]
	}
	t.steps, t.open = append(t.steps, t.open), trendStep{}
	return len(t.steps) > changes
}

// shape returns how far the floor rose, and in how many steps it rose or fell by more than noise.
func (t *trend) shape(noise float64) (growth float64, rises, falls int) {
	for i := 1; i < len(t.steps); i++ {
		switch change := t.steps[i].floor - t.steps[i-1].floor; {
		case change > noise:
			rises++
		case change < -noise:
			falls++
		}
	}
	return t.latest() - t.steps[0].floor, rises, falls
}

func (t *trend) latest() float64 { return t.steps[len(t.steps)-1].floor }

func (t *trend) perMinute(growth float64) float64 {
	playMS := 0.0
	for _, step := range t.steps[1:] {
		playMS += step.lastedMS
	}
	return growth * 60_000 / max(playMS, 1)
}

// span returns the steps as one occurrence that ends now.
func (t *trend) span(e *Evaluator, size float64) excess {
	x := once(e.now, size)
	x.first = moment{frame: t.steps[0].frame, startMS: t.steps[0].startMS}
	return x
}
