package tune

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/experiment/command"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

// Outcome is a search as it stands.
type Outcome struct {
	model.Tuning
	Runs   []model.ExperimentRun
	Metric command.Metric
	Unit   string
	// Verdict is empty until it is done. Headline is then the answer, and before that the present belief.
	Verdict, Headline string
	Notes             []string
	// RunsLeft estimates those still to be played. RanOut means that more than were allowed would have been.
	RunsLeft int
	RanOut   bool
}

func (s *search) outcome() Outcome {
	o := Outcome{Runs: slices.Clip(s.runs), Metric: s.Metric, Unit: s.unit, Tuning: model.Tuning{
		Keys: s.Keys, Limits: lists.Map(s.Limits, func(l Limit) model.TuneLimit { return l.TuneLimit }), Tried: lists.Map(s.entrants, s.resultOf),
	}}
	untried, racing := len(named(o.Tried, model.StandingUntried)), len(named(o.Tried, model.StandingRacing))
	if !s.done {
		o.Headline, o.RunsLeft = s.belief(untried, racing), min(s.runsLeft(), s.runsNeeded(untried, racing))
		return o
	}
	o.RanOut = s.challenger() != nil || s.winner == nil && len(s.bestTwo()) > 0
	switch {
	case s.winner != nil:
		o.Verdict, o.Best, o.Headline = model.VerdictFound, s.winner.Settings, s.answer(o.Tried[s.winner.index])
	case o.RanOut:
		o.Verdict = api.VerdictInconclusive
		o.Headline = fmt.Sprintf("After %s, no candidate is confirmed to keep the limits; raise --max-runs to go on.", plaintext.Counted(len(s.runs), "run"))
	default:
		o.Verdict, o.Headline = model.VerdictNothingKept, "No candidate keeps the limits; widen the values, or loosen a limit."
	}
	o.Notes = s.notes(o.Tried)
	return o
}

// Record is the outcome as a daemon stores it.
func (o Outcome) Record() model.Experiment {
	return model.Experiment{Runs: o.Runs, Notes: slices.Concat(o.tradeOffs(), o.Notes), Tune: &o.Tuning, ExperimentSummary: model.ExperimentSummary{
		Title: strings.Join(o.Keys, ", "), Metric: o.Metric.String(), Unit: o.Unit, Zone: o.Metric.Zone, Verdict: o.Verdict, Headline: o.Headline,
	}}
}

func (s *search) resultOf(e *entrant) model.TuneResult {
	result := model.TuneResult{Name: e.Name, Settings: e.Settings, Runs: len(e.samples), Limits: []float64{}, Standing: s.standingOf(e)}
	if len(e.samples) > 0 {
		result.Value, result.Margin = s.costs.value(e.index)
		result.Limits, result.Kept = e.figures, e.eligible() && s.keeps(e.figures)
	}
	return result
}

func (s *search) standingOf(e *entrant) string {
	switch {
	case e.failed() || e.failures > 0 && len(e.samples) == 0:
		return model.StandingFailed
	case len(e.samples) == 0:
		return model.StandingUntried
	case s.done && e == s.winner:
		return model.StandingBest
	case !s.done && (e == s.leader || e.threat >= leastThreat):
		return model.StandingRacing
	case !s.keeps(e.figures) && e.threat < leastThreat:
		return model.StandingBreaks
	case !s.keeps(e.figures) || e.rejected:
		return model.StandingBorderline
	}
	best := s.leader
	if s.done {
		best = s.winner
	}
	if best == nil {
		return model.StandingBorderline
	}
	switch {
	case s.costs.chanceWithin(e.index, best.index, 0) < 0.05:
		return model.StandingDearer
	case e.keepChance < sureToKeep:
		return model.StandingBorderline
	}
	return model.StandingTied
}

// named lists the candidates of one standing.
func named(tried []model.TuneResult, standing string) (names []string) {
	for _, result := range tried {
		if result.Standing == standing {
			names = append(names, result.Name)
		}
	}
	return names
}

func (s *search) runsNeeded(untried, racing int) int {
	const runsPerRival = 3
	if !s.confirming {
		return 2*untried + runsPerRival*max(racing-1, 0) + s.reserve()
	}
	left := confirmPairs * len(s.finalists)
	for _, e := range s.finalists {
		left -= len(s.fresh(e))
	}
	return left
}

func (s *search) belief(untried, racing int) string {
	lead := "none is yet known to keep the limits"
	if s.leader != nil {
		value, _ := s.costs.value(s.leader.index)
		lead = fmt.Sprintf("%s leads at %s", s.leader.Name, s.amount(value))
	}
	switch {
	case len(s.samples) == 0 && s.worked:
		return "warmed up"
	case len(s.samples) == 0:
		return "no figures yet"
	case s.confirming:
		return lead + "; confirming with fresh runs"
	case untried > 0:
		return fmt.Sprintf("%s; %d of %d tried", lead, len(s.entrants)-untried, len(s.entrants))
	}
	return fmt.Sprintf("%s; %d of %d could still win", lead, racing, len(s.entrants))
}

func (s *search) amount(value float64) string {
	return strings.TrimSpace(plaintext.Precise(value) + " " + strings.TrimSuffix(s.unit, "count"))
}

func (s *search) answer(best model.TuneResult) string {
	limits := ""
	if slices.ContainsFunc(s.entrants, func(e *entrant) bool { return e.played == 0 }) {
		limits = " of those tried"
	}
	if len(s.Limits) > 0 {
		limits += " that keeps " + strings.Join(lists.Map(s.Limits, func(l Limit) string { return l.Text() }), " and ")
	}
	return fmt.Sprintf("%s is the cheapest%s: %s is %s.", best.Name, limits, s.Metric.Label(), s.amount(best.Value))
}

func (s *search) notes(tried []model.TuneResult) (notes []string) {
	const mostNames = 5
	list := func(standing, format string) {
		names := named(tried, standing)
		if len(names) > mostNames {
			names = append(names[:mostNames], fmt.Sprintf("and %d more", len(names)-mostNames))
		}
		if len(names) > 0 {
			notes = append(notes, fmt.Sprintf(format, strings.Join(names, "; ")))
		}
	}
	if s.winner != nil {
		notes = append(notes, s.confirmation())
		if s.winner.keepChance < sureToKeep {
			notes = append(notes, "It is so near a limit that some runs may break it.")
		}
	}
	if s.winner != nil && slices.ContainsFunc(tried, func(other model.TuneResult) bool {
		return other.Kept && other.Standing != model.StandingBorderline && other.Value < tried[s.winner.index].Value
	}) {
		notes = append(notes, "Another measured lower, by too little to count against the trend over all the values.")
	}
	list(model.StandingTied, "These runs cannot tell it from: %s.")
	list(model.StandingBorderline, "Too near a limit to call: %s.")
	list(model.StandingUntried, "Not tried, as --max-runs is too low: %s.")
	if s.winner != nil && s.challenger() != nil {
		notes = append(notes, "The runs ran out while another could still win; the same command with a higher --max-runs goes on.")
	}
	for _, e := range s.entrants {
		if e.failures > 0 {
			notes = append(notes, fmt.Sprintf("%s gave no figures in %d of %s: %s.", e.Name, e.failures, plaintext.Counted(e.played, "run"), e.problem))
		}
	}
	if slow := len(slices.DeleteFunc(slices.Clone(s.costs.slow), func(slow bool) bool { return !slow })); slow > 0 {
		notes = append(notes, fmt.Sprintf("Left out of %s, as far slower than others with the same settings: %s.", s.Metric, plaintext.Counted(slow, "run")))
	}
	if s.costs.gauge != "" {
		notes = append(notes, fmt.Sprintf("The machine's speed varied, so %s is given at its usual speed, judged by %s.", s.Metric, s.costs.gauge))
	}
	return notes
}

// confirmation says what the fresh runs alone show.
func (s *search) confirmation() string {
	fresh := s.fresh(s.winner)
	text := "Confirmed by " + plaintext.Counted(len(fresh), "fresh run")
	if len(s.Limits) > 0 {
		text += ", which kept the limits"
	}
	steadied := map[*entrant][]float64{}
	for i, one := range s.samples {
		if one.attempt == s.attempts {
			e := s.entrants[one.candidate]
			steadied[e] = append(steadied[e], s.costs.steadied[i])
		}
	}
	for _, rival := range s.finalists {
		if rival == s.winner || len(steadied[rival]) == 0 || s.costs.largest != 0 {
			continue
		}
		percent := 100 * math.Expm1(lists.Median(steadied[rival])-lists.Median(steadied[s.winner]))
		direction := "more"
		if percent < 0 {
			direction = "less"
		}
		text += fmt.Sprintf("; played in turn with them, %s cost %.1f%% %s", rival.Name, math.Abs(percent), direction)
	}
	return text + "."
}
