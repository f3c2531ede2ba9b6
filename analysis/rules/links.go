package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

// A symptom takes its cause's triage, so it is linked only to a finding whose
// cost lies in the same frames, and in most of them.

// maxNotedFrames bounds the frames that an episode remembers.
const maxNotedFrames = 128

// attributeFrame says that a finding, which may be nil, accounts for the length of the frame in hand.
func (e *Evaluator) attributeFrame(ep *episode) {
	if ep == nil {
		return
	}
	ep.noteFrame(e.now.frame)
	e.this.cause = cmp.Or(e.this.cause, ep)
}

func (ep *episode) noteFrame(frame uint64) {
	if len(ep.frames) == maxNotedFrames {
		ep.frames = slices.Delete(ep.frames, 0, 1)
	}
	ep.frames = append(ep.frames, frame)
}

// noteCause records the finding, if any, that accounts for the latest
// occurrence of a symptom. The link holds if it does for the worst, and for most.
func (ep *episode) noteCause(cause *episode, worst bool) {
	ep.noteFrame(ep.finding.LastFrame)
	if ep.occurrences == nil {
		ep.occurrences = map[*episode]int{}
	}
	ep.occurrences[cause]++
	if worst {
		ep.worstCause = cause
	}
	ep.cause = nil
	if 2*ep.occurrences[ep.worstCause] >= ep.finding.Count {
		ep.cause = ep.worstCause
	}
}

// shareOf returns the share of an overrun's slow frames that the episode accounts for.
func (ep *episode) shareOf(overrun *analysis.Finding) float64 {
	if !ep.recurs {
		// Trouble that lasts has all the frames from its start to its end.
		from, to := max(ep.finding.StartMS, overrun.StartMS), min(ep.finding.EndMS+blockMS, overrun.EndMS)
		return (to - from) / max(overrun.EndMS-overrun.StartMS, 1)
	}
	from, _ := slices.BinarySearch(ep.frames, overrun.FirstFrame)
	to, _ := slices.BinarySearch(ep.frames, overrun.LastFrame+1)
	slowFrames := float64(overrun.Count)
	if len(ep.frames) == maxNotedFrames && from == 0 && to > 0 {
		// The frames before those remembered are taken to have been like them.
		slowFrames *= float64(overrun.LastFrame-ep.frames[0]+1) / float64(overrun.LastFrame-overrun.FirstFrame+1)
	}
	return float64(to-from) / slowFrames
}

// causeOfOverrun returns a wrong graphics profile, or else the finding that
// accounts for an overrun's top cause in most of its slow frames.
func (set *findingSet) causeOfOverrun(f *analysis.Finding, x analysis.Explanation) (cause *episode) {
	// Hitches that follow each other closely count as one, so fewer of them will do,
	// and fewer still where the other slow frames are the same spike, just short of a hitch.
	const most, manyHitches, someHitches = 0.5, 0.2, 0.05
	top := topCause(x)
	var profile, hitches *episode
	for _, ep := range set.episodes {
		other := &ep.finding
		if other.StartMS > f.EndMS || other.EndMS < f.StartMS-blockMS || ep.key.zone != "" && ep.key.zone != f.Zone {
			continue
		}
		switch {
		case other.Rule == ruleProfileMismatch && ep.causeNote != "" && x.Bound != "game_ms":
			profile = ep
		case top.Name == "" || ep.costs.MS < top.MS/4 || systemOf(ep.costs.Name) != systemOf(top.Name):
		case other.Rule == ruleHitch:
			if share := ep.shareOf(f); share >= manyHitches || share >= someHitches && ep.costs.Name == top.Name && top.MS > alikeShare*ep.costs.MS {
				hitches = ep
			}
		case ep.shareOf(f) >= most && (cause == nil || ep.costs.MS > cause.costs.MS):
			cause = ep
		}
	}
	return cmp.Or(profile, cause, hitches)
}

// systemOf returns the cpu/ stat that a cost lies within, or else the cost itself.
func systemOf(cost string) string {
	if parent := telemetry.Describe(cost).Parent; strings.HasPrefix(parent, "cpu/") {
		return parent
	}
	return strings.ToLower(cost)
}
