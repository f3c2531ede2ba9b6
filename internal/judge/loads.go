package judge

import (
	"fmt"
	"slices"

	"github.com/telemd/telemd/internal/api"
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

// checkLoads keeps a series from passing if a load looks far longer or went unmeasured, and notes those that it could not judge.
func (h *seriesResult) checkLoads(v *api.Verdict) {
	notes := h.loadNotes()
	v.Notes = append(v.Notes, notes...)
	for _, d := range h.result.LoadDoubts {
		load := "load"
		if d.Zone != "" {
			load += " into " + d.Zone
		}
		withhold := func(summary, help string) {
			summary = h.series.Name + ": " + summary
			v.Gaps = append(v.Gaps, api.Gap{Kind: api.GapBlind, Series: h.series.ID, Zone: d.Zone, Summary: summary, Message: summary + ". " + help})
		}
		const partial = "frames are missing, the run ends in it, or the run has too many loads"
		switch {
		case d.Seen > 0:
			withhold(fmt.Sprintf("cannot tell whether a %s grew: it took %.1f s or more, against the usual %.1f", load, d.Seen, d.Usual),
				"It is too noisy, partial, or hidden by a longer load of the same name. Look at the runs' loads, or rerun the build.")
		case d.Partial && d.Usual > 0:
			withhold(fmt.Sprintf("cannot tell whether the %s grew: no run measured it in full", load), "Either "+partial+". Rerun the build.")
		case d.Partial:
			v.Notes = append(v.Notes, fmt.Sprintf("%s: the %s is not judged, as no run measured it in full: %s", h.series.Name, load, partial))
		case d.Detectable > 0:
			v.Notes = append(v.Notes, fmt.Sprintf("%s: cannot tell whether the %s grew by less than %.0f s; more runs a night would help, or a quieter machine",
				h.series.Name, load, d.Detectable))
		case len(notes) == 0:
			v.Notes = append(v.Notes, fmt.Sprintf("%s: the %s is not judged, as no earlier build measured it", h.series.Name, load))
		}
	}
}

// sameLoad reports whether two shifts are of the loads into one zone, or neither is of loads.
func sameLoad(a, b model.Shift) bool {
	return a.IsLoad() == b.IsLoad() && (!a.IsLoad() || a.MeasuredIn == b.MeasuredIn)
}

func loadAdvice(s model.Shift) string {
	return fmt.Sprintf("Look at what this load reads, builds or compiles that it did not in %s. "+
		"Its run lists the load, and the timeline shows where its time went.", s.LastGood.Text())
}
