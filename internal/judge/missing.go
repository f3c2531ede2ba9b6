package judge

import (
	"fmt"
	"slices"

	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

// usualBuilds is the span in which something must have run every other build
// to be expected. A one-off experiment is not.
const usualBuilds = 4

// lastUsual returns the last of some builds that had something, if it was usual by then.
func lastUsual(builds int, had func(build int) bool) (last int, usual bool) {
	for last = builds - 1; last >= 0 && !had(last); last-- {
	}
	span, times := min(last+1, usualBuilds), 0
	for i := last + 1 - span; i <= last; i++ {
		if had(i) {
			times++
		}
	}
	return last, times > 0 && 2*times >= span
}

// isRetired reports whether a series or its zone, last seen in a build, may be absent.
func (b GateContext) isRetired(series, zone string, lastSeen model.BuildRef) bool {
	return slices.ContainsFunc(b.Retired, func(r model.Retirement) bool {
		return r.Series == series && r.Zone == zone && !lastSeen.Time.After(r.Through)
	})
}

// missingSeries lists the series that recent builds have and this one lacks.
func (t *BuildCheck) missingSeries() []api.Gap {
	builds := slices.DeleteFunc(BuildsOf(t.Others), func(ref model.BuildRef) bool {
		if t.Pinned != "" {
			return ref.Build != t.Pinned
		}
		return model.CompareBuilds(ref, t.Build) >= 0
	})
	builds = builds[max(len(builds)-Window, 0):]
	var gaps []api.Gap
	for _, l := range t.Others {
		id := l.Series.OnBranch(t.own[0].Series.Branch).ID
		if slices.ContainsFunc(t.own, func(own *SeriesHistory) bool { return own.Series.ID == id && own.Find(t.Build.Build) != nil }) {
			continue
		}
		last, usual := lastUsual(len(builds), func(i int) bool { return l.Find(builds[i].Build) != nil })
		if !usual || t.isRetired(l.Series.ID, "", builds[last]) {
			continue
		}
		message := fmt.Sprintf("%s: no runs, though %s had some; if it is gone for good, `telemd series retire --game %s %s`",
			l.Series.Name, builds[last].Build, l.Series.Game, l.Series.ID)
		if other := t.sameButForSource(l.Series); other != "" {
			message = fmt.Sprintf("%s (this build was recorded as %s, and its baseline as %s, which need not measure the same)", message, other, l.Series.Source)
		}
		gaps = append(gaps, api.Gap{Kind: api.GapMissing, Series: l.Series.ID, Message: message})
	}
	return gaps
}

func (t *BuildCheck) sameButForSource(s model.Series) (source string) {
	for _, l := range t.own {
		o := l.Series
		if o.Source != s.Source && o.Device == s.Device && o.Scenario == s.Scenario && o.Config == s.Config && l.Find(t.Build.Build) != nil {
			return o.Source
		}
	}
	return ""
}

// missingZones lists the zones that a series' recent builds have and this one lacks.
func (t *BuildCheck) missingZones(h *seriesResult) []api.Gap {
	earlier, has := h.nights[:len(h.nights)-1], h.latest().Zones()
	if h.opts.Baseline == gate.Previous {
		earlier = earlier[max(len(earlier)-1, 0):]
	}
	zonesOf := make([][]string, len(earlier))
	for i, n := range earlier {
		zonesOf[i] = n.Zones()
	}
	var gaps []api.Gap
	for _, zone := range (Night{Runs: RunsOf(earlier)}).Zones() {
		last, usual := lastUsual(len(earlier), func(i int) bool { return slices.Contains(zonesOf[i], zone) })
		id := h.series.OnBranch(t.Others[0].Series.Branch).ID
		if slices.Contains(has, zone) || !usual || t.isRetired(id, zone, earlier[last].Ref) {
			continue
		}
		gaps = append(gaps, api.Gap{Kind: api.GapMissing, Series: h.series.ID, Zone: zone, Message: fmt.Sprintf(
			"%s: no run reached %s, though %s did; if it is gone for good, `telemd series retire --game %s --zone %q %s`",
			h.series.Name, zone, earlier[last].Ref.Build, h.series.Game, zone, id)})
	}
	return gaps
}
