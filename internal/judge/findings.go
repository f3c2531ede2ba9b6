package judge

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// criticalPercent is the rise in frame or thread time that makes a regression critical.
const criticalPercent = 10

// Findings returns the regression findings that a daemon would first store
// for runs of one game and branch held in memory.
func Findings(runs []Run) []analysis.Finding {
	var findings []analysis.Finding
	histories := Arrange(runs)
	for _, l := range histories {
		for _, t := range (GateContext{}).Shifts(l, histories) {
			findings = append(findings, t.Finding())
		}
	}
	return findings
}

// Recent is the nights that Shifts reads.
func (l *SeriesHistory) Recent() []Night { return append(l.before(l.Last().Ref), *l.Last()) }

// Shifts returns a series' confirmed shifts as of its newest build.
func (b GateContext) Shifts(l *SeriesHistory, all []*SeriesHistory) []TrackedShift {
	nights := Played(l.Recent()...)
	if len(nights) == 0 {
		return nil
	}
	newest := nights[len(nights)-1].Ref
	shifts := b.track(judgeSeries(l.Series, nights, b.Config.Options(gate.History, NewBuildCheck(b, all, newest).seriesCount())))
	shifts = slices.DeleteFunc(shifts, func(t TrackedShift) bool { return t.Shift.Finding == "" })
	for i := range shifts {
		if shifts[i].State == analysis.StateOpen && b.isRetired(l.Series.ID, "", newest) {
			shifts[i].State = analysis.StateClosed
		}
	}
	return shifts
}

// Finding words the shift as a finding.
func (t TrackedShift) Finding() analysis.Finding {
	s := t.Shift
	f := analysis.Finding{
		ID: s.Finding, Problem: t.Problem, Rule: regressionRule, Subject: subjectOf(s), Severity: analysis.SeverityWarning, State: t.State,
		Run: s.Run, Game: t.Series.Game, Build: s.FirstBad.Build, Device: s.Device, Zone: s.Zone,
		Title: s.Title, Detail: t.detail(), Advice: t.advice(), Count: 1, CausedBy: t.Twin, Causes: s.Causes, UnexplainedMS: s.UnexplainedMS,
	}
	percent, _ := s.Percent()
	switch {
	case !t.Worse:
		f.Severity, f.Title = analysis.SeverityInfo, "Improved: "+f.Title
	case math.Abs(percent) >= criticalPercent && (s.Metric == telemetry.FrameStat || slices.Contains(model.Threads(), s.Metric)):
		f.Severity = analysis.SeverityCritical
	}
	if stat, _, _ := strings.Cut(s.Metric, ".p"); stat == telemetry.FrameStat || s.Metric == hitchesMetric || s.IsLoad() {
		f.Evidence = []string{telemetry.FrameStat}
	} else {
		f.Evidence = []string{s.Metric}
	}
	for _, cause := range s.Causes {
		if !slices.Contains(f.Evidence, cause.Name) {
			f.Evidence = append(f.Evidence, cause.Name)
		}
	}
	return f
}

func (t TrackedShift) detail() string {
	s := t.Shift
	sides := map[bool]string{true: "Last good build %s, first bad %s.", false: "Last build before %s, first after %s."}[t.Worse]
	sentences := []string{
		fmt.Sprintf(sides, s.LastGood.Text(), s.FirstBad.Text()),
		fmt.Sprintf("The change is from %s to %s, with 95%% confidence.", plaintext.Precise(s.Low), s.Amount(s.High)),
	}
	if s.Kind == api.ShiftDrift {
		sentences[0] = fmt.Sprintf("It built up from %s to %s.", s.LastGood.Text(), t.Reached.Text())
	}
	var changed []string
	for _, d := range s.Differences {
		changed = append(changed, d.Text())
	}
	if len(changed) > 0 {
		sentences = append(sentences, "Changed with it: "+listNames(changed)+".")
	}
	if s.Adjusted {
		sentences = append(sentences, "Times are adjusted to the machine's usual speed.")
	}
	if t.lapsed {
		sentences = append(sentences, "It no longer fails builds: "+lapsedReason+".")
	}
	if t.FixedIn.Build != "" {
		sentences = append(sentences, "Fixed in "+t.FixedIn.Build+".")
	}
	return strings.Join(sentences, " ")
}

func (t TrackedShift) advice() string {
	s := t.Shift
	const accept = " If the cost is intended, mark this finding as expected, which makes it the new baseline."
	switch {
	case !t.Worse:
		return "Later builds are held to this new level."
	case s.Environment:
		return "The build may not be to blame: run " + s.LastGood.Build + " on the new machine or driver, and compare the two runs." + accept
	case s.IsLoad():
		return loadAdvice(s) + accept
	case s.Alike:
		return "Every system slowed alike, by more than the machine explains: look for a change of compiler, build flags, engine or power settings." + accept
	case s.Kind == api.ShiftDrift:
		return "No one build is to blame: look for content that keeps growing in " + subjectOf(s) + "." + accept
	}
	return fmt.Sprintf("Look at what changed in %s between %s and %s.%s", subjectOf(s), s.LastGood.Text(), s.FirstBad.Text(), accept)
}
