package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

// busyMachineRule describes the machine, which the gate allows for by itself.
const busyMachineRule = "busy-machine"

// newRules lists the rules that have fired in every run since some build, and
// in none before it. A rare spike can be new and hardly move a mean. accepted
// names the builds whose regressions are marked as expected.
func (b GateContext) newRules(h *seriesResult, accepted []string) (gaps []api.Gap) {
	nights, latest := h.judged(), h.latest()
	reported := map[string]bool{regressionRule: true, busyMachineRule: true, throttledRule: true}
	for _, fired := range latest.Runs[0].Fired {
		name := fired.Rule
		matches := func(f model.FiredRule) bool { return f.Rule == fired.Rule }
		first, isNew := firstFiring(nights, matches)
		// The rule may be older, and yet new for this system or pool.
		same := func(f model.FiredRule) bool {
			return f.Rule == fired.Rule && strings.EqualFold(f.Subject, fired.Subject)
		}
		if later, ok := firstFiring(nights, same); ok && later > first && len(latest.Runs) > 1 && !mayBeOldHitch(fired, nights, later) {
			name, matches, first, isNew = name+" for "+cmp.Or(fired.Subject, "the frame"), same, later, true
		}
		if !isNew || reported[fired.Rule] || h.opts.Baseline == gate.Level && first < len(nights)-1 {
			continue
		}
		since := nights[first].Ref.Build
		isExpected := func(f model.FiredRule) bool { return matches(f) && b.Expected[f.Problem] }
		if slices.Contains(accepted, since) || slices.ContainsFunc(latest.Runs[0].Fired, isExpected) {
			continue
		}
		reported[fired.Rule] = true
		except := ""
		if missed := runsWithout(RunsOf(nights[first:]), matches); missed > 0 {
			except = fmt.Sprint(" but ", missed)
		}
		summary := fmt.Sprintf("%s: the rule %s fires in every run%s from %s on, and in none before", h.series.Name, name, except, since)
		if t := h.throttling; t.inDoubt && first >= t.since && len(t.unthrottled) == 0 {
			// It is too early to suggest marking it as expected.
			gaps = append(gaps, api.Gap{Kind: api.GapNewRule, Series: h.series.ID, Run: latest.Runs[0].Record.ID, Message: summary + ", but those runs were throttled"})
			continue
		}
		gaps = append(gaps, api.Gap{Kind: api.GapNewRule, Series: h.series.ID, Run: latest.Runs[0].Record.ID, Summary: summary, Message: fmt.Sprintf(
			"%s. See `telemd findings --run %s`; if it is intended, `telemd triage %s --status expected`", summary, latest.Runs[0].Record.ID, fired.Problem)})
	}
	return gaps
}

// mayBeOldHitch reports whether a hitch's subject may be new from some night on only because the game's scopes changed.
func mayBeOldHitch(fired model.FiredRule, nights []Night, first int) bool {
	if fired.Rule != model.RuleHitch {
		return false
	}
	onset := newCulpritOnset(nights, first)
	if name, isScope := strings.CutPrefix(fired.Subject, analysis.ScopePrefix); isScope {
		return !onset.isNew(name)
	}
	return onset.lostCulprits(fired.Subject)
}

// firstFiring returns the night of the first finding, and whether the rule is
// new: earlier nights have none, that night and the last have it in every run,
// and those between in most, so that one lucky run does not clear it.
func firstFiring(nights []Night, matches func(model.FiredRule) bool) (first int, isNew bool) {
	first = slices.IndexFunc(nights, func(n Night) bool { return runsWithout(n.Runs, matches) < len(n.Runs) })
	if first <= 0 || runsWithout(nights[first].Runs, matches) > 0 || runsWithout(nights[len(nights)-1].Runs, matches) > 0 {
		return first, false
	}
	return first, !slices.ContainsFunc(nights[first:], func(n Night) bool { return 2*runsWithout(n.Runs, matches) > len(n.Runs) })
}

func runsWithout(runs []*Run, matches func(model.FiredRule) bool) (count int) {
	for _, run := range runs {
		if !slices.ContainsFunc(run.Fired, matches) {
			count++
		}
	}
	return count
}
