package history

import (
	"fmt"
	"slices"

	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

// habitBuilds is the span in which something must have run every other build
// to be expected. A one-off experiment is not.
const habitBuilds = 4

// habit returns the last of some builds that had something, if it was usual by then.
func habit(builds int, had func(build int) bool) (last int, usual bool) {
	for last = builds - 1; last >= 0 && !had(last); last-- {
	}
	span, times := min(last+1, habitBuilds), 0
	for i := last + 1 - span; i <= last; i++ {
		if had(i) {
			times++
		}
	}
	return last, times > 0 && 2*times >= span
}

// isRetired reports whether a series or its zone, last seen in a build, may be absent.
func (b bench) isRetired(series, zone string, lastSeen api.BuildRef) bool {
	return slices.ContainsFunc(b.retired, func(r model.Retirement) bool {
		return r.Series == series && r.Zone == zone && !lastSeen.Time.After(r.Through)
	})
}

// missingSeries lists the series that recent builds have and this one lacks.
func (t *trial) missingSeries() []api.Gap {
	builds := slices.DeleteFunc(buildsOf(t.others), func(ref api.BuildRef) bool {
		if t.pinned != "" {
			return ref.Build != t.pinned
		}
		return model.CompareBuilds(ref, t.build) >= 0
	})
	builds = builds[max(len(builds)-window, 0):]
	var gaps []api.Gap
	for _, l := range t.others {
		id := l.series.OnBranch(t.own[0].series.Branch).ID
		if slices.ContainsFunc(t.own, func(own *line) bool { return own.series.ID == id && own.find(t.build.Build) != nil }) {
			continue
		}
		last, usual := habit(len(builds), func(i int) bool { return l.find(builds[i].Build) != nil })
		if !usual || t.isRetired(l.series.ID, "", builds[last]) {
			continue
		}
		message := fmt.Sprintf("%s: no runs, though %s had some; if it is gone for good, `telemd series retire --game %s %s`",
			l.series.Name, builds[last].Build, l.series.Game, l.series.ID)
		if other := t.sameButForSource(l.series); other != "" {
			message = fmt.Sprintf("%s (this build was recorded as %s, and its baseline as %s, which need not measure the same)", message, other, l.series.Source)
		}
		gaps = append(gaps, api.Gap{Kind: api.GapMissing, Series: l.series.ID, Message: message})
	}
	return gaps
}

func (t *trial) sameButForSource(s api.Series) (source string) {
	for _, l := range t.own {
		o := l.series
		if o.Source != s.Source && o.Device == s.Device && o.Scenario == s.Scenario && o.Config == s.Config && l.find(t.build.Build) != nil {
			return o.Source
		}
	}
	return ""
}

// missingZones lists the zones that a series' recent builds have and this one lacks.
func (t *trial) missingZones(h *hearing) []api.Gap {
	earlier, has := h.nights[:len(h.nights)-1], h.onTrial().zones()
	if h.opts.Baseline == gate.Previous {
		earlier = earlier[max(len(earlier)-1, 0):]
	}
	zonesOf := make([][]string, len(earlier))
	for i, n := range earlier {
		zonesOf[i] = n.zones()
	}
	var gaps []api.Gap
	for _, zone := range (night{runs: runsOf(earlier)}).zones() {
		last, usual := habit(len(earlier), func(i int) bool { return slices.Contains(zonesOf[i], zone) })
		id := h.series.OnBranch(t.others[0].series.Branch).ID
		if slices.Contains(has, zone) || !usual || t.isRetired(id, zone, earlier[last].ref) {
			continue
		}
		gaps = append(gaps, api.Gap{Kind: api.GapMissing, Series: h.series.ID, Zone: zone, Message: fmt.Sprintf(
			"%s: no run reached %s, though %s did; if it is gone for good, `telemd series retire --game %s --zone %q %s`",
			h.series.Name, zone, earlier[last].ref.Build, h.series.Game, zone, id)})
	}
	return gaps
}
