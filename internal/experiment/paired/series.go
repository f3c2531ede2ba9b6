package paired

import (
	"context"
	"errors"

	"github.com/telemd/telemd/internal/experiment/speed"
)

// ErrOutOfRuns means that the limit on runs has been reached.
var ErrOutOfRuns = errors.New("out of runs")

// Played is a run that gave a value.
type Played struct {
	speed.Run
	// Session counts from 1, and changes when the experiment is resumed, perhaps hours later.
	Session int
	// Ref is the player's own number for it.
	Ref int
	// HigherIsBetter is the metric's direction.
	HigherIsBetter bool
}

// Player plays a build once. Stage says what for.
type Player func(ctx context.Context, build, stage string) (Played, error)

// Series is an experiment's runs in order, warm-ups aside.
type Series struct {
	Player  Player
	MaxRuns int

	Runs []speed.Run
	// Refs and Sessions hold those of each of Runs.
	Refs, Sessions []int
	// Spent counts every run, with warm-ups and failures.
	Spent int

	session        int
	higherIsBetter bool
}

// Worse is 1 if a higher value is worse, and otherwise -1.
func (s *Series) Worse() float64 {
	if s.higherIsBetter {
		return -1
	}
	return 1
}

// WarmUp plays a run that does not count.
func (s *Series) WarmUp(ctx context.Context, build string) error {
	_, err := s.spend(ctx, build, "")
	return err
}

func (s *Series) spend(ctx context.Context, build, stage string) (Played, error) {
	if s.Spent >= s.MaxRuns {
		return Played{}, ErrOutOfRuns
	}
	s.Spent++
	played, err := s.Player(ctx, build, stage)
	if err == nil {
		played.Build, s.session, s.higherIsBetter = build, played.Session, played.HigherIsBetter
	}
	return played, err
}

// Play plays a build and returns the run's index. A session's first run meets a cold machine, so that is played again.
func (s *Series) Play(ctx context.Context, build, stage string) (int, error) {
	for {
		before := s.session
		played, err := s.spend(ctx, build, stage)
		if err != nil {
			return 0, err
		}
		if played.Session == before {
			s.Runs, s.Refs, s.Sessions = append(s.Runs, played.Run), append(s.Refs, played.Ref), append(s.Sessions, played.Session)
			return len(s.Runs) - 1, nil
		}
	}
}

// PlayPair plays the pair with this number, again if a pause split it.
func (s *Series) PlayPair(ctx context.Context, a, b, stage string, number int) (pair Pair, err error) {
	first, second := &pair.A, &pair.B
	if BFirst(number) {
		a, b, first, second = b, a, second, first
	}
	for {
		if s.Spent+2 > s.MaxRuns {
			return pair, ErrOutOfRuns
		}
		if *first, err = s.Play(ctx, a, stage); err != nil {
			return pair, err
		}
		if *second, err = s.Play(ctx, b, stage); err != nil || s.Sessions[*first] == s.Sessions[*second] {
			return pair, err
		}
	}
}

// Test is the pairs of two builds, and what they show.
type Test struct {
	A, B  string
	Pairs []Pair
	Answer
}

// Extend plays one more pair of a test, and judges it anew.
func (s *Series) Extend(ctx context.Context, test *Test, q Question, stage string) error {
	pair, err := s.PlayPair(ctx, test.A, test.B, stage, len(test.Pairs))
	if err != nil {
		return err
	}
	test.Pairs = append(test.Pairs, pair)
	test.Answer = s.Judge(q, test.Pairs)
	test.PairsLeft = min(test.PairsLeft, (s.MaxRuns-s.Spent)/2)
	return nil
}

// Compare warms both builds up, and plays pairs until a rise above the tolerance is
// shown or ruled out, or the runs are used up. It calls each after every pair.
func (s *Series) Compare(ctx context.Context, a, b string, tolerance float64, each func(Test)) (Test, error) {
	test := Test{A: a, B: b}
	err := s.WarmUp(ctx, a)
	if err == nil {
		err = s.WarmUp(ctx, b)
	}
	for err == nil && test.Outcome == Undecided {
		if err = s.Extend(ctx, &test, Tolerating(tolerance), "pair"); err == nil {
			each(test)
		}
	}
	if errors.Is(err, ErrOutOfRuns) {
		err = nil
	}
	return test, err
}
