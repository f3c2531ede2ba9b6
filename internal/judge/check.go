package judge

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

// GateContext is what every check in a game goes by, besides the runs.
type GateContext struct {
	Config  Config
	Rules   *rules.Config
	Stored  []model.ShiftRecord
	Retired []model.Retirement
	// Expected holds the ids of the findings that are marked so.
	Expected map[string]bool
}

// BuildCheck judges one build, a series at a time, so that only one series'
// summaries need be in memory.
type BuildCheck struct {
	GateContext
	Build model.BuildRef
	// own are the series of the build's branch, and Others those that it is judged against.
	own, Others []*SeriesHistory
	Baseline    gate.Baseline
	// Pinned is the baseline build, if there is one.
	Pinned string
	// Charts adds each shift's history.
	Charts bool

	Verdict api.Verdict
}

// Gate judges a build on runs held in memory, as a daemon with the default
// config and no triage would. The runs must be of one game and branch.
func Gate(runs []Run, build string) api.Verdict {
	histories := Arrange(runs)
	builds := BuildsOf(histories)
	i := slices.IndexFunc(builds, func(ref model.BuildRef) bool { return ref.Build == build })
	if i < 0 {
		return NoRuns(api.GateRequest{Build: build}, "")
	}
	t := NewBuildCheck(GateContext{}, histories, builds[i])
	for _, l := range histories {
		t.JudgeSeries(l)
	}
	return t.Finish()
}

// NewBuildCheck starts to judge a build against its own history.
func NewBuildCheck(b GateContext, histories []*SeriesHistory, build model.BuildRef) *BuildCheck {
	return &BuildCheck{GateContext: b, Build: build, own: histories, Others: histories, Verdict: NewVerdict(histories[0].Series.Game, api.OwnHistory, build.Build)}
}

// NoRuns is the verdict on a build that has none. hint ends its message.
func NoRuns(req api.GateRequest, hint string) api.Verdict {
	v := NewVerdict(req.Game, api.OwnHistory, req.Build)
	v.Gaps = append(v.Gaps, api.Gap{
		Kind: api.GapMissing, Message: fmt.Sprintf("build %s has no %s runs%s", req.Build, cmp.Or(req.Kind, "nightly"), hint),
	})
	conclude(&v)
	return v
}

// earlier returns the nights that a series is judged against.
func (t *BuildCheck) earlier(l *SeriesHistory) []Night {
	if len(t.Others) == 0 {
		return nil
	}
	id := l.Series.OnBranch(t.Others[0].Series.Branch).ID
	i := slices.IndexFunc(t.Others, func(other *SeriesHistory) bool { return other.Series.ID == id })
	if i < 0 {
		return nil
	}
	nights := t.Others[i].before(t.Build)
	if t.Pinned == "" {
		return nights
	}
	pinned := t.Others[i].Find(t.Pinned)
	if pinned == nil {
		return nil
	}
	return append(slices.DeleteFunc(slices.Clone(nights), func(n Night) bool { return n.Ref.Build == t.Pinned }), *pinned)
}

// Reads returns the runs whose summaries JudgeSeries will need for a series.
func (t *BuildCheck) Reads(l *SeriesHistory) []*Run {
	current := l.Find(t.Build.Build)
	if current == nil {
		return nil
	}
	return append(RunsOf(t.earlier(l)), current.Runs...)
}

// seriesCount is how many series share the build's chance of a false alarm.
func (t *BuildCheck) seriesCount() (count int) {
	for _, l := range t.own {
		if l.Find(t.Build.Build) != nil {
			count++
		}
	}
	return count + len(t.missingSeries())
}

// JudgeSeries judges the build's runs of one series, if it has any.
func (t *BuildCheck) JudgeSeries(l *SeriesHistory) {
	all := l.Find(t.Build.Build)
	if all == nil {
		return
	}
	v, gaps := &t.Verdict, len(t.Verdict.Gaps)
	if !t.isRetired(l.Series.ID, "", t.Build) {
		for _, run := range all.Runs {
			if gap, ok := stateGap(l.Series, run.Record); ok {
				v.Gaps = append(v.Gaps, gap)
			}
		}
	}
	current, earlier := Played(*all), Played(t.earlier(l)...)
	if len(current) == 0 {
		if len(v.Gaps) == gaps && !t.isRetired(l.Series.ID, "", t.Build) {
			v.Gaps = append(v.Gaps, api.Gap{Kind: api.GapMissing, Series: l.Series.ID, Message: l.Series.Name + ": its runs have no frames of play"})
		}
		return
	}
	if len(earlier) > 0 && t.Pinned != "" && earlier[len(earlier)-1].Ref.Build != t.Pinned {
		earlier = nil
	}
	h := judgeSeries(l.Series, append(earlier, current[0]), t.Config.Options(t.Baseline, t.seriesCount()))
	overview := h.overview(false)
	overview.Deck = deckVerdict(current[0])
	power := deckPower(current[0])
	overview.DeckWatts, overview.DeckBatteryHours, overview.DeckPower = power.Watts, power.BatteryHours, power.Power
	if len(RunsOf(earlier)) < 2 && t.Pinned == "" || len(h.result.Zones) == 0 {
		overview.Verdict = api.VerdictInconclusive
	}
	v.Series = append(v.Series, overview)
	v.Gaps = append(v.Gaps, t.missingZones(h)...)
	h.checkLoads(v)
	h.noteThrottling(v)
	accepted := t.countShifts(h)
	t.countLimits(h, accepted)
	v.Gaps = append(v.Gaps, t.newRules(h, accepted)...)
	addNewCulprits(v, h, t.Expected)
	if overview.Verdict != api.VerdictInconclusive {
		t.Config.checkSight(v, h)
	}
}

// countShifts returns the first builds of the regressions that are marked as expected.
func (t *BuildCheck) countShifts(h *seriesResult) (accepted []string) {
	v, last := &t.Verdict, len(h.nights)-1
	for _, s := range t.track(h) {
		switch {
		case !s.Worse && s.Reached.Build == h.nights[last].Ref.Build:
			v.Improvements = append(v.Improvements, t.charted(h, s.Shift))
		case !s.Worse || s.State == analysis.StateWithdrawn:
		case s.FixedIn.Build == t.Build.Build:
			v.Notes = append(v.Notes, "Fixed in this build: "+s.Shift.Title)
		case s.State == analysis.StateClosed:
			if s.lapsed && !t.Expected[s.Shift.Finding] {
				v.Notes = append(v.Notes, s.lapsedMessage())
			}
		case t.Expected[s.Shift.Finding]:
			if !s.Shift.IsLoad() {
				accepted = append(accepted, s.Shift.FirstBad.Build)
			}
			if s.Reached.Build == t.Build.Build {
				v.Notes = append(v.Notes, "Marked as expected: "+s.Shift.Title)
			}
		case s.lapsed:
			v.Unconfirmed = append(v.Unconfirmed, t.charted(h, s.Shift))
			addRerun(v, api.Gap{Kind: api.GapRerun, Series: h.series.ID, Message: s.lapsedMessage()}, 0)
		default:
			addWorse(v, h.series, t.charted(h, s.Shift), s.moreRuns)
		}
	}
	return accepted
}

func (t *BuildCheck) charted(h *seriesResult, s model.Shift) model.Shift {
	if t.Charts {
		s.History = h.history(s)
	}
	return s
}

// Finish draws the verdict, once every series has been judged.
func (t *BuildCheck) Finish() api.Verdict {
	v := &t.Verdict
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
	case t.Pinned != "":
		v.Gaps = append(v.Gaps, api.Gap{Kind: api.GapNoHistory, Message: "build " + t.Pinned + " has no runs like this build's to compare with"})
	default:
		v.Gaps = append(v.Gaps, api.Gap{
			Kind: api.GapNoHistory, Message: "too little history: a series needs two runs of earlier builds; for a new branch, name another with --against",
		})
		v.MoreRuns += 2*len(young) - len(v.Series[0].Before.Runs)
	}
	conclude(v)
	return *v
}
