package history

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

// bench is what every trial in a game goes by, besides the runs.
type bench struct {
	config  Config
	rules   *rules.Config
	stored  []model.ShiftRecord
	retired []model.Retirement
	// expected holds the ids of the findings that are marked so.
	expected map[string]bool
}

// trial judges one build, a series at a time, so that only one series'
// summaries need be in memory.
type trial struct {
	bench
	build api.BuildRef
	// own are the series of the build's branch, and others those that it is judged against.
	own, others []*line
	baseline    gate.Baseline
	// pinned is the baseline build, if there is one.
	pinned string
	// charts adds each shift's history.
	charts bool

	verdict api.Verdict
}

// Gate judges a build on runs held in memory, as a daemon with the default
// config and no triage would. The runs must be of one game and branch.
func Gate(runs []Run, build string) api.Verdict {
	lines := arrange(runs)
	builds := buildsOf(lines)
	i := slices.IndexFunc(builds, func(ref api.BuildRef) bool { return ref.Build == build })
	if i < 0 {
		return noRuns(api.GateRequest{Build: build}, "")
	}
	t := newTrial(bench{}, lines, builds[i])
	for _, l := range lines {
		t.try(l)
	}
	return t.finish()
}

func newTrial(b bench, lines []*line, build api.BuildRef) *trial {
	return &trial{bench: b, build: build, own: lines, others: lines, verdict: newVerdict(lines[0].series.Game, "its history", build.Build)}
}

func noRuns(req api.GateRequest, hint string) api.Verdict {
	v := newVerdict(req.Game, "its history", req.Build)
	v.Gaps = append(v.Gaps, api.Gap{
		Kind: api.GapMissing, Message: fmt.Sprintf("build %s has no %s runs%s", req.Build, cmp.Or(req.Kind, "nightly"), hint),
	})
	conclude(&v)
	return v
}

// earlier returns the nights that a series is judged against.
func (t *trial) earlier(l *line) []night {
	if len(t.others) == 0 {
		return nil
	}
	id := l.series.OnBranch(t.others[0].series.Branch).ID
	i := slices.IndexFunc(t.others, func(other *line) bool { return other.series.ID == id })
	if i < 0 {
		return nil
	}
	nights := t.others[i].before(t.build)
	if t.pinned == "" {
		return nights
	}
	pinned := t.others[i].find(t.pinned)
	if pinned == nil {
		return nil
	}
	return append(slices.DeleteFunc(slices.Clone(nights), func(n night) bool { return n.ref.Build == t.pinned }), *pinned)
}

// reads returns the runs whose summaries try will need for a series.
func (t *trial) reads(l *line) []*Run {
	tonight := l.find(t.build.Build)
	if tonight == nil {
		return nil
	}
	return append(runsOf(t.earlier(l)), tonight.runs...)
}

// seriesCount is how many series share the build's chance of a false alarm.
func (t *trial) seriesCount() (count int) {
	for _, l := range t.own {
		if l.find(t.build.Build) != nil {
			count++
		}
	}
	return count + len(t.missingSeries())
}

// try judges the build's runs of one series, if it has any.
func (t *trial) try(l *line) {
	all := l.find(t.build.Build)
	if all == nil {
		return
	}
	v, gaps := &t.verdict, len(t.verdict.Gaps)
	if !t.isRetired(l.series.ID, "", t.build) {
		for _, run := range all.runs {
			if gap, ok := stateGap(l.series, run.Record); ok {
				v.Gaps = append(v.Gaps, gap)
			}
		}
	}
	tonight, earlier := played(*all), played(t.earlier(l)...)
	if len(tonight) == 0 {
		if len(v.Gaps) == gaps && !t.isRetired(l.series.ID, "", t.build) {
			v.Gaps = append(v.Gaps, api.Gap{Kind: api.GapMissing, Series: l.series.ID, Message: l.series.Name + ": its runs have no frames of play"})
		}
		return
	}
	if len(earlier) > 0 && t.pinned != "" && earlier[len(earlier)-1].ref.Build != t.pinned {
		earlier = nil
	}
	h := hear(l.series, append(earlier, tonight[0]), t.config.options(t.baseline, t.seriesCount()))
	overview := h.overview(false)
	overview.Deck = deckVerdict(tonight[0])
	if len(runsOf(earlier)) < 2 && t.pinned == "" || len(h.result.Zones) == 0 {
		overview.Verdict = api.VerdictInconclusive
	}
	v.Series = append(v.Series, overview)
	v.Gaps = append(v.Gaps, t.missingZones(h)...)
	t.countShifts(h)
	t.countLimits(h)
}

func (t *trial) countShifts(h *hearing) {
	v, last := &t.verdict, len(h.nights)-1
	for _, s := range t.track(h) {
		switch {
		case !s.Worse && s.Reached.Build == h.nights[last].ref.Build:
			v.Improvements = append(v.Improvements, t.charted(h, s.Shift))
		case !s.Worse || s.State == analysis.StateWithdrawn:
		case s.fixedIn == t.build.Build:
			v.Notes = append(v.Notes, "Fixed in this build: "+s.Shift.Title)
		case s.State == analysis.StateClosed:
		case t.expected[s.Shift.Finding]:
			if s.Reached.Build == t.build.Build {
				v.Notes = append(v.Notes, "Marked as expected: "+s.Shift.Title)
			}
		default:
			addWorse(v, h.series, t.charted(h, s.Shift), s.moreRuns)
		}
	}
}

func (t *trial) charted(h *hearing, s api.Shift) api.Shift {
	if t.charts {
		s.History = h.history(s)
	}
	return s
}

func (t *trial) finish() api.Verdict {
	v := &t.verdict
	v.Gaps = append(v.Gaps, t.missingSeries()...)
	var young []string
	for _, s := range v.Series {
		if s.Verdict == api.VerdictInconclusive {
			young = append(young, s.Series.Name)
		}
	}
	switch {
	case len(young) == 0:
	case len(young) < len(v.Series):
		v.Notes = append(v.Notes, "Too new to judge against history: "+listNames(young))
	case t.pinned != "":
		v.Gaps = append(v.Gaps, api.Gap{Kind: api.GapNoHistory, Message: "build " + t.pinned + " has no runs like this build's to compare with"})
	default:
		v.Gaps = append(v.Gaps, api.Gap{
			Kind: api.GapNoHistory, Message: "too little history: a series needs two runs of earlier builds; for a new branch, name another with --against",
		})
		v.MoreRuns += 2*len(young) - len(v.Series[0].Before.Runs)
	}
	conclude(v)
	return *v
}
