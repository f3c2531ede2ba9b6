package rules

import (
	"cmp"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

// causeOfOverrun returns the finding of the same time that accounts for most
// of an overrun's top cause or, failing that, a wrong graphics profile.
func (set *findingSet) causeOfOverrun(f *analysis.Finding, x analysis.Explanation) (cause *episode) {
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
			// Hitches make an overrun only if they are a fair part of its slow frames.
			if 5*other.Count >= f.Count {
				hitches = ep
			}
		case cause == nil || ep.costs.MS > cause.costs.MS:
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

// noteCause records the finding, if any, that accounts for one occurrence of a symptom.
func (ep *episode) noteCause(cause *episode, worst bool) {
	if cause != nil && (worst || ep.cause == nil) {
		ep.cause = cause
	}
}
