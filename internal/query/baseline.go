package query

import (
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

// normalStretch is how many frames a normal frame is drawn from.
const normalStretch = 300

// baseline is the frames that stand for a normal one, by their indexes.
type baseline struct {
	frames []int
	byMean bool
}

// baselineOf measures a frame that stands out from those just before it as a
// finding does, so that the two give one set of figures. Over limitMS is over budget.
func baselineOf(t *analysis.Timeline, index int, limitMS float64, sampled bool) baseline {
	const spikeRatio = 1.5
	recent := baseline{recentFrames(t, index, limitMS), true}
	if usualMS, known := recent.of(t.FrameMS, 0); known && !sampled && float64(t.FrameMS[index]) > max(limitMS, spikeRatio*usualMS) {
		return recent
	}
	return baseline{frames: normalFrames(t, index, limitMS)}
}

// of returns a stat's normal value; values[0] is at the index offset.
func (b baseline) of(values []float32, offset int) (value float64, known bool) {
	d := pickAt(values, b.frames, offset)
	if b.byMean {
		return d.Mean, d.Count > 0
	}
	return d.P50, d.Count > 0
}

// recentFrames returns what the rules take for usual: the frames within limitMS,
// unless nearly all are over, in the block of play that holds the index and the one before.
func recentFrames(t *analysis.Timeline, index int, limitMS float64) (frames []int) {
	const blockMS = 1000
	previous, block := 0, 0
	for n, span := range t.Spans {
		if span.From > index {
			break
		}
		if n == 0 || t.Spans[n-1].Phase != span.Phase || t.Frame[span.From-1]+1 != t.Frame[span.From] {
			previous, block = span.From, span.From
		} else if block < span.From {
			previous, block = block, span.From
		}
		lastedMS := 0.0
		for i := span.From; i < min(span.To, index); i++ {
			lastedMS += float64(t.FrameMS[i])
			if lastedMS >= blockMS {
				previous, block, lastedMS = block, i+1, 0
			}
		}
	}
	for i := previous; i < index && t.SpanAt(i).Phase == telemetry.PhasePlay; i++ {
		frames = append(frames, i)
	}
	within := slices.DeleteFunc(slices.Clone(frames), func(i int) bool { return float64(t.FrameMS[i]) > limitMS })
	if 4*len(within) >= len(frames) {
		return within
	}
	return frames
}

// normalFrames returns the indexes of the play frames in the nearest stretch
// that mostly kept within limitMS. In a long overrun the neighbours are as slow
// as the frame itself, and would explain nothing; they serve only if the whole
// run is slow.
func normalFrames(t *analysis.Timeline, index int, limitMS float64) []int {
	var fallback []int
	for distance := 0; distance < len(t.Frame)+normalStretch; distance += normalStretch / 2 {
		for _, centre := range []int{index - distance, index + distance} {
			var play []int
			within := 0
			for i := max(centre-normalStretch/2, 0); i < min(centre+normalStretch/2, len(t.Frame)); i++ {
				if i != index && t.SpanAt(i).Phase == telemetry.PhasePlay {
					play = append(play, i)
					if float64(t.FrameMS[i]) <= limitMS {
						within++
					}
				}
			}
			if within*10 >= max(len(play), normalStretch/10)*9 {
				return play
			}
			if fallback == nil {
				fallback = play
			}
		}
	}
	return fallback
}

func pickAt(values []float32, indexes []int, offset int) analysis.Distribution {
	return analysis.Distribute(pick(values, indexes, offset))
}

// pick returns the values at some indexes; values[0] is at the index offset.
func pick(values []float32, indexes []int, offset int) []float32 {
	picked := make([]float32, len(indexes))
	for i, index := range indexes {
		picked[i] = values[index-offset]
	}
	return picked
}
