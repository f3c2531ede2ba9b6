// Package bisect finds the revisions that made a game slower, from noisy runs.
// It shows that the ends differ, keeps each revision's probability of being the
// culprit, plays the one that halves that, and confirms a suspect against its
// parent with fresh pairs. It does no I/O of its own.
package bisect

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/telemd/telemd/internal/experiment/paired"
)

// DefaultMaxRuns is about five times what a search usually takes.
const DefaultMaxRuns = 200

const (
	mostCulprits = 4
	// mostCleared suspects may fail their confirmation before the search gives up.
	mostCleared = 3
	mostPairs   = 30
	// endsEnough is less than convincing, since a culprit has a test of its own to pass.
	// If the search then finds no step, the ends must differ beyondDoubt.
	endsEnough, beyondDoubt = 8, 200
	// Pairs with the parent begin at worthConfirming, and count toward sure.
	worthConfirming, sure = 0.75, 0.97
	// leastShare of the tolerance is the smallest step that makes a culprit.
	leastShare = 0.4
	// One run in endsEvery is of an end.
	endsEvery = 6
	// A further culprit is sought until it is as unlikely as noMore, or for lingering runs if it stays doubtful.
	noMore, lingering = 0.1, 10
	// Nobody is named while a slow build-up is as likely as mayCreep. Once it is sure, the search ends after creepRuns.
	mayCreep, creepRuns = 0.05, 80
)

// The stages that a run is played for.
const (
	StageEnds    = "ends"
	StageSearch  = "search"
	StageConfirm = "confirm"
)

// Unplayable is a Player's error for a revision that cannot be tested.
type Unplayable struct {
	// Reason is a short form of Err.
	Reason string
	Err    error
	// Unbuilt means that no run was spent on it.
	Unbuilt bool
	// Chance means that it may well work the next time.
	Chance bool
}

func (u *Unplayable) Error() string { return u.Err.Error() }
func (u *Unplayable) Unwrap() error { return u.Err }

// Ending is why a search stopped.
type Ending int

// The endings. After the last three, Finds may still hold some.
const (
	Running Ending = iota
	Explained
	EndsAlike
	EndsUnclear
	Unconfirmed
	OutOfRuns
)

// Find is a step that fresh pairs confirmed.
type Find struct {
	// Suspects holds the culprit or, if skipped revisions hide it, each revision that it may be.
	Suspects []int
	Test     paired.Test
}

// Reverted is a step that the bad end no longer holds, so it is no culprit.
type Reverted struct {
	Change, By int
	Test       paired.Test
}

// State is a search as far as it has come. Revisions are named by their index.
type State struct {
	Ending Ending
	Stage  string
	// Probability is each revision's of being a culprit, and Skipped why it cannot be played.
	Probability []float64
	Skipped     []string
	// Suspect is the likeliest revision that has not been confirmed.
	Suspect  int
	Ends     paired.Test
	Finds    []Find
	Reverted []Reverted
	// Creeping means that a cost which built up slowly fits the runs better than any culprit.
	Creeping bool
	// RunsLeft is a guess.
	RunsLeft int
}

// Options describe a search.
type Options struct {
	// Revisions begin with the good end and finish with the bad. Parents come before their children.
	Revisions []Revision
	// Tolerance is the logarithm of the rise that must be ruled out for the ends to be alike.
	Tolerance float64
	// Progress, if set, is called after each run or pair.
	Progress func(State)
}

type search struct {
	Options
	series *paired.Series
	graph  *graph
	index  map[string]int

	ends  *paired.Test
	tests map[[2]int]*paired.Test
	// cleared marks the revisions that are suspects no more, and settled holds the probabilities of those found.
	cleared  []bool
	settled  []float64
	finds    []Find
	culprits []int
	reverted []Reverted
	refuted  int
	failures []int

	belief belief
	// anchors are played in turn to follow the machine: the ends, and where opened branches forked.
	anchors                 []int
	sinceAnchor, lastFindAt int
}

// Search plays revisions through a series until it knows. With an error, it returns the state so far.
func Search(ctx context.Context, series *paired.Series, opts Options) (State, error) {
	n := len(opts.Revisions)
	s := &search{
		Options: opts, series: series, graph: newGraph(opts.Revisions), index: map[string]int{}, tests: map[[2]int]*paired.Test{},
		cleared: make([]bool, n), settled: make([]float64, n), failures: make([]int, n), anchors: []int{0, n - 1},
	}
	s.belief.probability = make([]float64, n)
	inside := slices.DeleteFunc(slices.Clone(opts.Revisions), func(r Revision) bool { return r.Outside })
	for i, r := range opts.Revisions {
		if s.index[r.Name] = i; !r.Outside {
			s.belief.probability[i] = 1 / float64(len(inside))
		}
	}
	s.ends = s.test(0, n-1)
	player := series.Player
	series.Player = s.patiently(player)
	defer func() { series.Player = player }()

	ending, err := s.compareEnds(ctx, endsEnough)
	for ending == Running && err == nil {
		if ending, err = s.step(ctx); errors.Is(err, errSkipped) {
			err = nil
		}
	}
	if errors.Is(err, paired.ErrOutOfRuns) {
		ending, err = OutOfRuns, nil
	}
	return s.state(ending, "", 0), err
}

func (s *search) least() float64 { return leastShare * s.Tolerance }

func (s *search) test(before, after int) *paired.Test {
	key := [2]int{before, after}
	if s.tests[key] == nil {
		s.tests[key] = &paired.Test{A: s.Revisions[before].Name, B: s.Revisions[after].Name}
	}
	return s.tests[key]
}

// compareEnds plays pairs of the ends until they are shown to differ by this much evidence, or to be alike.
func (s *search) compareEnds(ctx context.Context, enough float64) (Ending, error) {
	q := paired.Question{Tolerance: s.Tolerance, Least: s.least(), Enough: enough}
	for s.ends.Answer = s.series.Judge(q, s.ends.Pairs); s.ends.Outcome == paired.Undecided; {
		if len(s.ends.Pairs) >= mostPairs {
			return EndsUnclear, nil
		}
		if err := s.series.Extend(ctx, s.ends, q, StageEnds); err != nil {
			return Running, err
		}
		s.report(StageEnds, s.ends.PairsLeft+paired.FewestPairs+1)
	}
	if s.ends.Outcome == paired.Within {
		return EndsAlike, nil
	}
	return Running, nil
}

// step weighs the runs so far, and does the one thing that they call for.
func (s *search) step(ctx context.Context) (Ending, error) {
	s.belief = believe(s.observe(), s.culprits, s.cleared, s.least())
	another := 1 - s.belief.none
	switch {
	case len(s.finds) > 0 && (another < noMore || another < 0.5 && s.series.Spent-s.lastFindAt >= lingering):
		return Explained, nil
	case s.refuted >= mostCleared || slices.Max(s.belief.probability) == 0 || s.belief.creep >= sure && s.series.Spent >= creepRuns:
		return Unconfirmed, nil
	case len(s.finds) == 0 && another < 0.5:
		if ending, err := s.compareEnds(ctx, beyondDoubt); ending != Running || err != nil {
			return ending, err
		}
	}
	suspects := s.graph.likeliest(s.belief.probability)
	if suspects.probability < worthConfirming {
		return Running, s.probe(ctx, suspects)
	}
	if fork, opened := s.graph.open(suspects); opened {
		s.anchors = slices.Insert(s.anchors, 0, fork)
		return Running, s.playAnchor(ctx)
	}
	return s.confirm(ctx, suspects)
}

func (s *search) confirm(ctx context.Context, suspects suspects) (Ending, error) {
	test := s.test(suspects.before, suspects.after)
	q := paired.Question{Tolerance: max(s.belief.step/2, s.least()), Least: s.least()}
	test.Answer = s.series.Judge(q, test.Pairs)
	switch {
	case test.Outcome == paired.Worse && suspects.probability < sure:
		return Running, s.probe(ctx, suspects)
	case test.Outcome == paired.Worse && s.belief.creep < mayCreep:
		s.accept(suspects, test)
		if len(s.finds) == mostCulprits {
			return Explained, nil
		}
	case test.Outcome == paired.Within || len(test.Pairs) >= mostPairs:
		s.refuted++
	default:
		s.report(StageConfirm, test.PairsLeft)
		return Running, s.series.Extend(ctx, test, q, StageConfirm)
	}
	for _, member := range suspects.members {
		s.cleared[member] = true
	}
	return Running, nil
}

func (s *search) accept(suspects suspects, test *paired.Test) {
	const negligible = 0.02
	p := s.belief.probability
	find := Find{Test: *test, Suspects: slices.DeleteFunc(slices.Clone(suspects.members), func(member int) bool {
		return p[member] < negligible*p[suspects.likeliest]
	})}
	if revert, ok := s.graph.revertOf(suspects.likeliest); ok && len(find.Suspects) == 1 {
		s.reverted = append(s.reverted, Reverted{Change: suspects.likeliest, By: revert, Test: *test})
		return
	}
	for i := range p {
		s.settled[i] = max(s.settled[i], p[i])
	}
	s.acquitMergesOf(suspects.likeliest)
	s.finds, s.culprits, s.lastFindAt = append(s.finds, find), append(s.culprits, suspects.likeliest), s.series.Spent
}

// acquitMergesOf makes a mere suspect again of a merge that was found, if it brought in this
// culprit. Its pairs were with the main line, so they may have shown no more than that.
func (s *search) acquitMergesOf(culprit int) {
	for i, find := range slices.Backward(s.finds) {
		if s.graph.has(s.index[find.Test.B], culprit) && !s.graph.has(s.index[find.Test.A], culprit) {
			for _, suspect := range find.Suspects {
				s.cleared[suspect], s.settled[suspect] = false, 0
			}
			s.finds, s.culprits = slices.Delete(s.finds, i, i+1), slices.Delete(s.culprits, i, i+1)
		}
	}
}

func (s *search) report(stage string, pairsLeft int) {
	if s.Progress != nil {
		s.Progress(s.state(Running, stage, pairsLeft))
	}
}

func (s *search) state(ending Ending, stage string, pairsLeft int) State {
	const runsPerBit = 1.8
	state := State{
		Ending: ending, Stage: stage, Probability: slices.Clone(s.settled), Skipped: s.graph.skipped, Ends: *s.ends, Finds: s.finds,
		Reverted: s.reverted, Creeping: s.belief.creep > 0.5, Suspect: slices.Index(s.belief.probability, slices.Max(s.belief.probability)),
	}
	if ending == Explained || ending == EndsAlike {
		return state
	}
	bits, another := 0.0, 1.0
	if len(s.finds) > 0 {
		another -= s.belief.none
	} else if ending != Running {
		another -= s.belief.creep
	}
	for i, p := range s.belief.probability {
		if state.Probability[i] = max(s.settled[i], p*another); p > 0 {
			bits -= p * math.Log2(p)
		}
	}
	state.RunsLeft = min(2*pairsLeft+int(runsPerBit*bits), s.series.MaxRuns-s.series.Spent)
	return state
}
