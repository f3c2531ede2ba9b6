package model

import (
	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

// SlowestFrame picks among the indexes from up to to: the slowest frame of play,
// as a loading frame is always slower, or where there is no play the slowest of any.
func SlowestFrame(t *analysis.Timeline, from, to int) (index int, found bool) {
	played := false
	for _, span := range t.Spans {
		isPlay := span.Phase == telemetry.PhasePlay
		for i := max(span.From, from); i < min(span.To, to); i++ {
			if !found || isPlay && !played || isPlay == played && t.FrameMS[i] > t.FrameMS[index] {
				index, found, played = i, true, isPlay
			}
		}
	}
	return index, found
}
