// Package tune finds the settings with the lowest metric among those that keep
// some limits. It plays each candidate once, spends further runs only on those
// that could still win, and confirms the winner with fresh runs.
package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/telemd/telemd/internal/experiment/command"
	"github.com/telemd/telemd/internal/experiment/speed"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// What a run is played for.
const (
	stageWarmUp  = model.StageWarmUp
	stageSurvey  = "survey"
	stageRace    = "race"
	stageConfirm = "confirm"
)

const (
	// confirmPairs is how many fresh runs each finalist gets.
	confirmPairs = 3
	// mostFailures puts a candidate out. One crash may be the machine's.
	mostFailures = 2
	// anchorEvery is how often the leader is played at least, so that drift can be told from cost.
	anchorEvery = 5
)

// Candidate is one combination of settings.
type Candidate struct {
	Name     string
	Settings map[string]string
}

// Options describe a search.
type Options struct {
	// Keys are the settings that vary. Candidates come in the order to show them in.
	Keys       []string
	Candidates []Candidate
	Metric     command.Metric
	Limits     []Limit
	// Tolerance is the saving, as a share, that is not worth more runs.
	Tolerance float64
	MaxRuns   int
	// Simulated runs need no warm-up, and no machine slows them.
	Simulated bool
	// Play plays the candidate at an index, which has been played repeat times before. A *command.Failure counts against it.
	Play func(ctx context.Context, candidate, repeat int) (command.Result, error)
	// Progress, if set, is called after each run.
	Progress func(Outcome)
}

// DefaultMaxRuns allows each candidate about three runs, and the closest more.
func DefaultMaxRuns(candidates int) int { return 3*candidates + 40 }

// UnmeasuredError means that the first run gave no figure to tune by, so there is nothing to resume.
type UnmeasuredError struct{ error }

// sample is what one run gave.
type sample struct {
	candidate int
	// order is its place among all runs, and session that of the runner.
	order, session int
	// attempt counts from 1 the confirmation that it was played for, or is 0.
	attempt int
	value   float64
	limits  []float64
	signs   speed.Run
}

// entrant is a candidate with what is known of it.
type entrant struct {
	Candidate
	index        int
	played, last int
	samples      []sample
	failures     int
	problem      string
	skipped      bool
	// rejected means that fresh runs broke a limit. It is final, or enough attempts would pass by luck.
	rejected bool
	// figures holds its figure for each limit, and keepChance how likely it is to keep them all.
	figures    []float64
	keepChance float64
	// threat is how likely it is to keep the limits and beat the leader by more than the tolerance.
	threat float64
}

func (e *entrant) failed() bool   { return e.skipped || e.failures >= mostFailures }
func (e *entrant) eligible() bool { return len(e.samples) > 0 && !e.failed() && !e.rejected }

type search struct {
	Options
	entrants []*entrant
	samples  []sample
	runs     []model.ExperimentRun
	// unit is the metric's, and timedLimits says which limits are on times.
	unit        string
	timedLimits []bool
	// worked means that some run has given figures, and firstFailure is what to report if none does.
	worked       bool
	firstFailure error

	alike  *mat.SymDense
	costs  costs
	leader *entrant
	// attempts counts the confirmations begun, and finalists are those of the last.
	attempts   int
	finalists  []*entrant
	confirming bool
	winner     *entrant
	done       bool
}

// Run searches. The outcome is as far as it came, even with an error.
func Run(ctx context.Context, opts Options) (Outcome, error) {
	s := &search{Options: opts, timedLimits: make([]bool, len(opts.Limits)), alike: likeness(opts.Keys, opts.Candidates)}
	for i, c := range opts.Candidates {
		s.entrants = append(s.entrants, &entrant{Candidate: c, index: i})
	}
	err := s.survey(ctx)
	for err == nil && !s.done {
		if err = s.race(ctx); err == nil {
			err = s.confirm(ctx)
		}
	}
	return s.outcome(), err
}

// isTimed reports whether figures in a unit depend on the machine's speed.
func (s *search) isTimed(unit string) bool { return unit == "ms" && !s.Simulated }

func (s *search) runsLeft() int { return s.MaxRuns - len(s.runs) }

// reserve is the runs that are held back for confirming. A tight limit goes to trying every candidate first.
func (s *search) reserve() int {
	return max(min(2*confirmPairs, (s.MaxRuns-len(s.entrants))/2), 1)
}

// survey plays every candidate once, in an order that keeps drift from favouring either end.
func (s *search) survey(ctx context.Context) error {
	order := slices.Clone(s.entrants)
	// The seed is fixed, so that a search which is resumed asks for the same runs.
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	// The middle and the ends go first: if none of them plays, the command is at fault and not a setting.
	probes := slices.Compact([]*entrant{s.entrants[len(order)/2], s.entrants[len(order)-1], s.entrants[0]})
	order = append(probes, slices.DeleteFunc(order, func(e *entrant) bool { return slices.Contains(probes, e) })...)
	if !s.Simulated && s.MaxRuns > len(order)+s.reserve()+1 {
		if err := s.play(ctx, order[0], stageWarmUp); err != nil {
			return err
		}
	}
	for i, e := range order {
		if !e.failed() && s.runsLeft() > s.reserve() {
			if err := s.play(ctx, e, stageSurvey); err != nil {
				return err
			}
		}
		if !s.worked && (i >= len(probes)-1 && !e.skipped || i == len(order)-1) {
			return s.firstFailure
		}
	}
	return nil
}

// race plays the leader's most threatening rival until none is left, or only the reserve is.
func (s *search) race(ctx context.Context) error {
	for s.runsLeft() > s.reserve() {
		next := s.challenger()
		if next == nil {
			break
		}
		if l := s.leader; l != nil && len(next.samples) > 0 && (len(l.samples) < len(next.samples) || len(s.runs)-l.last >= anchorEvery) {
			next = l
		}
		if err := s.play(ctx, next, stageRace); err != nil {
			return err
		}
	}
	return nil
}

// confirm plays the best two in fresh, balanced pairs, as the runs that chose them flatter them.
func (s *search) confirm(ctx context.Context) error {
	s.winner, s.finalists = nil, s.bestTwo()
	if len(s.finalists) == 0 {
		s.done = true
		return nil
	}
	s.attempts++
	s.confirming = true
	defer func() { s.confirming = false }()
	order := slices.Clone(s.finalists)
	for range confirmPairs {
		for _, e := range order {
			if s.runsLeft() > 0 && !e.failed() {
				if err := s.play(ctx, e, stageConfirm); err != nil {
					return err
				}
			}
		}
		slices.Reverse(order)
	}
	for _, e := range s.finalists {
		switch fresh := s.fresh(e); {
		case len(fresh) == 0 || e.failed():
		case !s.keeps(s.figuresOf(fresh)) || !s.keeps(e.figures):
			e.rejected = true
		case s.winner == nil || s.byCost(e, s.winner) < 0:
			s.winner = e
		}
	}
	s.assess()
	settled := s.winner != nil && (s.leader == nil || s.leader == s.winner) && s.challenger() == nil
	s.done = settled || s.runsLeft() == 0 || s.winner != nil && s.runsLeft() < s.reserve()
	return nil
}

// fresh returns a finalist's runs of the last confirmation.
func (s *search) fresh(e *entrant) []sample {
	return slices.DeleteFunc(slices.Clone(e.samples), func(one sample) bool { return one.attempt != s.attempts })
}

// bestTwo is the leader and the next cheapest that looks to keep the limits.
func (s *search) bestTwo() []*entrant {
	ranked := slices.DeleteFunc(slices.Clone(s.entrants), func(e *entrant) bool { return !e.eligible() || !s.keeps(e.figures) || e == s.leader })
	slices.SortFunc(ranked, s.byCost)
	if s.leader != nil {
		ranked = slices.Insert(ranked, 0, s.leader)
	}
	return ranked[:min(len(ranked), 2)]
}

// byCost settles an exact tie by the order in which the values were given.
func (s *search) byCost(a, b *entrant) int {
	gap := s.costs.believed(a.index) - s.costs.believed(b.index)
	if gap*gap < exact*exact {
		gap = 0
	}
	return cmp.Or(cmp.Compare(gap, 0), cmp.Compare(a.index, b.index))
}

func (s *search) play(ctx context.Context, e *entrant, stage string) error {
	result, err := s.Play(ctx, e.index, e.played)
	failure, isFailure := errors.AsType[*command.Failure](err)
	if err != nil && !isFailure {
		return err
	}
	run := model.ExperimentRun{Subject: e.Name, Stage: stage}
	if result.Stored {
		run.ID = result.Run.ID
	}
	one := sample{candidate: e.index, order: len(s.runs), session: result.Session}
	if isFailure {
		run.Problem = failure.Problem
		s.firstFailure = cmp.Or(s.firstFailure, fmt.Errorf("with %s, %w", e.Name, err))
		// A game that plays to its end and reports nothing is not set up, whatever the settings.
		if !s.worked && failure.Kind == command.Silent {
			return s.firstFailure
		}
	} else if err := s.read(result, &one); err != nil {
		// A stat that the very first result lacks is misspelled. Later, a setting has switched it off.
		if !s.worked {
			return UnmeasuredError{err}
		}
		run.Problem = err.Error()
	}
	run.Value = one.value
	s.runs = append(s.runs, run)
	e.played, e.last = e.played+1, len(s.runs)
	switch {
	case run.Problem != "":
		e.failures, e.problem, e.skipped = e.failures+1, run.Problem, isFailure && failure.Kind == command.Skipped
	case stage == stageWarmUp:
		s.worked = true
	default:
		if stage == stageConfirm {
			one.attempt = s.attempts
		}
		s.worked, s.samples, e.samples = true, append(s.samples, one), append(e.samples, one)
	}
	s.assess()
	if s.Progress != nil {
		s.Progress(s.outcome())
	}
	return nil
}

// read fills in a sample's figures.
func (s *search) read(result command.Result, one *sample) error {
	value, stat, err := s.Metric.Read(result.Summary)
	if err != nil {
		return fmt.Errorf("--metric: %w", err)
	}
	if stat.Better == telemetry.BetterHigher {
		return fmt.Errorf("--metric: more of %[1]s is better, and tune seeks the lowest; choose a cost such as frame_ms, and hold this one with --keep '%[1]s>=X'", s.Metric)
	}
	zone, _ := result.Summary.Zone(s.Metric.Zone)
	one.value, one.signs, s.unit = value, speed.Signs(zone, s.Metric.Stat), stat.Unit
	one.signs.Build = s.entrants[one.candidate].Name
	for i, limit := range s.Limits {
		figure, stat, err := limit.metric.Read(result.Summary)
		if err != nil {
			return fmt.Errorf("--keep %s: %w", limit.Text(), err)
		}
		one.limits, s.timedLimits[i] = append(one.limits, figure), s.isTimed(stat.Unit)
	}
	return nil
}
