// Package history judges builds against the builds before them: the gate,
// comparisons, trends, and the analysis that turns shifts into findings.
package history

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

// window is how many builds of a series one judgement reads.
const window = 60

// Run is a run with its summary.
type Run struct {
	Record  api.Run
	Summary analysis.Summary
}

// night is one build's runs in one series, by their start.
type night struct {
	ref  api.BuildRef
	runs []*Run
}

// line is a series with its builds, oldest first.
type line struct {
	series api.Series
	nights []night
}

// arrange sorts runs into series and builds. Excluded runs have no place.
func arrange(runs []Run) []*line {
	type buildKey struct{ game, branch, build string }
	ofBuild := map[buildKey][]*Run{}
	for i := range runs {
		r := &runs[i].Record
		key := buildKey{r.Game, r.Branch, r.Build}
		ofBuild[key] = append(ofBuild[key], &runs[i])
	}
	lines := map[string]*line{}
	for _, runs := range ofBuild {
		slices.SortFunc(runs, func(a, b *Run) int {
			return cmp.Or(a.Record.Started.Compare(b.Record.Started), strings.Compare(a.Record.ID, b.Record.ID))
		})
		ref := refOf(runs)
		for _, run := range runs {
			if run.Record.Excluded {
				continue
			}
			series := model.SeriesKeyOf(run.Record.Run).Series()
			l := cmp.Or(lines[series.ID], &line{series: series})
			if lines[series.ID] = l; len(l.nights) == 0 || l.last().ref != ref {
				l.nights = append(l.nights, night{ref: ref})
			}
			l.last().runs = append(l.last().runs, run)
		}
	}
	sorted, named := make([]*line, 0, len(lines)), map[string]int{}
	for _, l := range lines {
		slices.SortFunc(l.nights, func(a, b night) int { return model.CompareBuilds(a.ref, b.ref) })
		sorted = append(sorted, l)
		named[l.series.Game+l.series.Branch+l.series.Name]++
	}
	for _, l := range sorted {
		if named[l.series.Game+l.series.Branch+l.series.Name] > 1 {
			l.series.Name += " / " + l.series.Source
		}
	}
	slices.SortFunc(sorted, func(a, b *line) int {
		return cmp.Or(strings.Compare(a.series.Name, b.series.Name), strings.Compare(a.series.ID, b.series.ID))
	})
	return sorted
}

// refOf names the build of some runs.
func refOf(runs []*Run) api.BuildRef {
	ref := api.BuildRef{Build: runs[0].Record.Build}
	var dates model.BuildDates
	for _, run := range runs {
		dates.Add(run.Record.BuildTime, run.Record.Started)
		ref.Commit = cmp.Or(ref.Commit, run.Record.Commit)
	}
	ref.Time = dates.Time()
	return ref
}

func (l *line) last() *night { return &l.nights[len(l.nights)-1] }

// find returns the line's night for a build, or nil.
func (l *line) find(build string) *night {
	if i := slices.IndexFunc(l.nights, func(n night) bool { return n.ref.Build == build }); i >= 0 {
		return &l.nights[i]
	}
	return nil
}

// before returns the nights that precede a build, as many as leave room for it in the window.
func (l *line) before(ref api.BuildRef) []night {
	end, _ := slices.BinarySearchFunc(l.nights, ref, func(n night, ref api.BuildRef) int { return model.CompareBuilds(n.ref, ref) })
	return l.nights[max(end-window+1, 0):end:end]
}

// buildsOf lists the builds of some lines of one branch, oldest first.
func buildsOf(lines []*line) []api.BuildRef {
	var builds []api.BuildRef
	for _, l := range lines {
		for _, n := range l.nights {
			builds = append(builds, n.ref)
		}
	}
	slices.SortFunc(builds, model.CompareBuilds)
	return slices.Compact(builds)
}

// played keeps the runs that ended and have frames of play, and the nights that have such runs.
func played(nights ...night) []night {
	var kept []night
	for _, n := range nights {
		n.runs = slices.DeleteFunc(slices.Clone(n.runs), func(run *Run) bool {
			whole, _ := run.Summary.Zone("")
			return run.Record.State != api.RunEnded || whole.FrameMS.Count == 0
		})
		if len(n.runs) > 0 {
			kept = append(kept, n)
		}
	}
	return kept
}

func runsOf(nights []night) []*Run {
	var runs []*Run
	for _, n := range nights {
		runs = append(runs, n.runs...)
	}
	return runs
}

func summariesOf(nights []night) []gate.Build {
	builds := make([]gate.Build, len(nights))
	for i, n := range nights {
		for _, run := range n.runs {
			builds[i] = append(builds[i], run.Summary)
		}
	}
	return builds
}

// zones lists the night's named zones, in order of first visit.
func (n night) zones() []string {
	zones := []string{}
	for _, run := range n.runs {
		for _, zone := range run.Summary.Zones {
			if zone.Zone != "" && zone.FrameMS.Count > 0 && !slices.Contains(zones, zone.Zone) {
				zones = append(zones, zone.Zone)
			}
		}
	}
	return zones
}
