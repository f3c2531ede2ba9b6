// Package judge judges builds against the builds before them: the gate,
// comparisons, trends, and the shifts that become findings. It reads no store.
package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/model"
)

// Window is how many builds of a series one judgement reads.
const Window = 60

// Run is a run with its summary.
type Run struct {
	Record  model.Run
	Summary analysis.Summary
	// Fired lists the rules that it has a warning or worse from.
	Fired []model.FiredRule
	// Scoped says that it sent scopes. Hitches are its findings of that rule, and are needed only beside a run that did.
	Scoped  bool
	Hitches []analysis.Finding
}

// Night is one build's runs in one series, by their start.
type Night struct {
	Ref  model.BuildRef
	Runs []*Run
}

// SeriesHistory is a series with its builds, oldest first.
type SeriesHistory struct {
	Series model.Series
	Nights []Night
}

// Arrange sorts runs into series and builds. Excluded runs have no place.
func Arrange(runs []Run) []*SeriesHistory {
	type buildKey struct{ game, branch, build string }
	ofBuild := map[buildKey][]*Run{}
	for i := range runs {
		r := &runs[i].Record
		key := buildKey{r.Game, r.Branch, r.Build}
		ofBuild[key] = append(ofBuild[key], &runs[i])
	}
	histories := map[model.SeriesKey]*SeriesHistory{}
	for _, runs := range ofBuild {
		slices.SortFunc(runs, func(a, b *Run) int {
			return cmp.Or(a.Record.Started.Compare(b.Record.Started), strings.Compare(a.Record.ID, b.Record.ID))
		})
		ref := refOf(runs)
		for _, run := range runs {
			if run.Record.Excluded {
				continue
			}
			key := model.SeriesKeyOf(run.Record.Run)
			if histories[key] == nil {
				histories[key] = &SeriesHistory{Series: key.Series()}
			}
			l := histories[key]
			if len(l.Nights) == 0 || l.Last().Ref != ref {
				l.Nights = append(l.Nights, Night{Ref: ref})
			}
			l.Last().Runs = append(l.Last().Runs, run)
		}
	}
	sorted, named := make([]*SeriesHistory, 0, len(histories)), map[string]int{}
	for _, l := range histories {
		slices.SortFunc(l.Nights, func(a, b Night) int { return model.CompareBuilds(a.Ref, b.Ref) })
		sorted = append(sorted, l)
		named[l.Series.Game+l.Series.Branch+l.Series.Name]++
	}
	for _, l := range sorted {
		if named[l.Series.Game+l.Series.Branch+l.Series.Name] > 1 {
			l.Series.Name += " / " + l.Series.Source
		}
	}
	slices.SortFunc(sorted, func(a, b *SeriesHistory) int {
		return cmp.Or(strings.Compare(a.Series.Name, b.Series.Name), strings.Compare(a.Series.ID, b.Series.ID))
	})
	return sorted
}

// refOf names the build of some runs.
func refOf(runs []*Run) model.BuildRef {
	ref := model.BuildRef{Build: runs[0].Record.Build}
	var dates model.BuildDates
	for _, run := range runs {
		dates.Add(run.Record.BuildTime, run.Record.Started)
		ref.Commit = cmp.Or(ref.Commit, run.Record.Commit)
	}
	ref.Time = dates.Time()
	return ref
}

// Last is the newest night.
func (l *SeriesHistory) Last() *Night { return &l.Nights[len(l.Nights)-1] }

// Find returns the night for a build, or nil.
func (l *SeriesHistory) Find(build string) *Night {
	if i := slices.IndexFunc(l.Nights, func(n Night) bool { return n.Ref.Build == build }); i >= 0 {
		return &l.Nights[i]
	}
	return nil
}

// before returns the nights that precede a build, as many as leave room for it in the window.
func (l *SeriesHistory) before(ref model.BuildRef) []Night {
	end, _ := slices.BinarySearchFunc(l.Nights, ref, func(n Night, ref model.BuildRef) int { return model.CompareBuilds(n.Ref, ref) })
	return l.Nights[max(end-Window+1, 0):end:end]
}

// BuildsOf lists the builds of some histories of one branch, oldest first.
func BuildsOf(histories []*SeriesHistory) []model.BuildRef {
	var builds []model.BuildRef
	for _, l := range histories {
		for _, n := range l.Nights {
			builds = append(builds, n.Ref)
		}
	}
	slices.SortFunc(builds, model.CompareBuilds)
	return slices.Compact(builds)
}

// Played keeps the runs that ended and have frames of play, and the nights that have such runs.
func Played(nights ...Night) []Night {
	var kept []Night
	for _, n := range nights {
		n.Runs = slices.DeleteFunc(slices.Clone(n.Runs), func(run *Run) bool {
			whole, _ := run.Summary.Zone("")
			return run.Record.State != model.RunEnded || whole.FrameMS.Count == 0
		})
		if len(n.Runs) > 0 {
			kept = append(kept, n)
		}
	}
	return kept
}

// RunsOf lists the runs of some nights.
func RunsOf(nights []Night) []*Run {
	var runs []*Run
	for _, n := range nights {
		runs = append(runs, n.Runs...)
	}
	return runs
}

func summariesOf(nights []Night) []gate.Build {
	builds := make([]gate.Build, len(nights))
	for i, n := range nights {
		for _, run := range n.Runs {
			builds[i] = append(builds[i], run.Summary)
		}
	}
	return builds
}

// Zones lists the night's named zones, in order of first visit.
func (n Night) Zones() []string {
	zones := []string{}
	for _, run := range n.Runs {
		for _, zone := range run.Summary.Zones {
			if zone.Zone != "" && zone.FrameMS.Count > 0 && !slices.Contains(zones, zone.Zone) {
				zones = append(zones, zone.Zone)
			}
		}
	}
	return zones
}
