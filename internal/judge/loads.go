package judge

import (
	"fmt"
	"slices"

	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

func hasLoads(run *Run) bool { return len(run.Summary.Loads) > 0 }

// loadNotes says what kept a series' loads from being judged in full.
func (h *seriesResult) loadNotes() []string {
	earlier, unmeasured := RunsOf(h.nights[:len(h.nights)-1]), 0
	for _, run := range RunsOf(h.nights) {
		if !run.Summary.LoadsKnown() && run.Summary.Method > 0 && !run.Record.Expired {
			unmeasured++
		}
	}
	switch {
	case unmeasured > 0:
		return []string{fmt.Sprintf("%s: the loads of %s are not judged, as an earlier version analysed them; `telemd analyze --game %s` measures them",
			h.series.Name, plaintext.Counted(unmeasured, "run"), h.series.Game)}
	case len(earlier) > 0 && !slices.ContainsFunc(earlier, hasLoads) && slices.ContainsFunc(h.latest().Runs, hasLoads):
		return []string{h.series.Name + ": no earlier run has a measured load, so there is nothing to judge this build's loads against"}
	}
	return nil
}

// sameLoad reports whether two shifts are of the loads into one zone, or neither is of loads.
func sameLoad(a, b model.Shift) bool {
	return a.IsLoad() == b.IsLoad() && (!a.IsLoad() || a.MeasuredIn == b.MeasuredIn)
}

func loadAdvice(s model.Shift) string {
	return fmt.Sprintf("Look at what this load reads, builds or compiles that it did not in %s. "+
		"Its run lists the load, and the timeline shows where its time went.", s.LastGood.Text())
}
