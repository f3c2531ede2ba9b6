package bisect

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/telemd/telemd/internal/experiment/paired"
)

const (
	// prepared is how much more a revision is worth playing when it need not be built.
	prepared = 1.15
	// mostFailures in a row give up on a revision that has been played before.
	mostFailures = 3
)

// errSkipped ends a step whose revision turned out to be unplayable.
var errSkipped = errors.New("the revision is skipped")

// probe plays the revision that says the most, or an end if the machine's level is in doubt.
func (s *search) probe(ctx context.Context, suspects suspects) error {
	s.report(StageSearch, max(paired.FewestPairs+1-len(s.test(suspects.before, suspects.after).Pairs), 0))
	every := endsEvery
	// Whether there is another culprit at all is for the ends to say.
	if s.belief.upset || len(s.finds) > 0 && s.belief.none > noMore {
		every = 2
	}
	if s.sinceAnchor++; s.sinceAnchor >= every {
		return s.playAnchor(ctx)
	}
	_, err := s.series.Play(ctx, s.Revisions[s.mostTelling()].Name, StageSearch)
	return err
}

func (s *search) playAnchor(ctx context.Context) error {
	s.anchors = slices.DeleteFunc(s.anchors, func(anchor int) bool { return !s.graph.playable(anchor) })
	anchor := s.anchors[0]
	s.anchors, s.sinceAnchor = append(s.anchors[1:], anchor), 0
	_, err := s.series.Play(ctx, s.Revisions[anchor].Name, StageEnds)
	return err
}

// mostTelling returns the playable revision that is nearest to even odds of being slow.
// Broken revisions come in stretches, so it steps further round them the more there are.
func (s *search) mostTelling() (best int) {
	var skipped []int
	for i, reason := range s.graph.skipped {
		if reason != "" {
			skipped = append(skipped, i)
		}
	}
	played := s.played()
	bestWorth := -1.0
	for i, slow := range s.graph.slowChances(s.belief.probability) {
		worth := slow * (1 - slow)
		if played[i] {
			worth *= prepared
		} else if len(skipped) > 0 {
			distance := math.Inf(1)
			for _, other := range skipped {
				distance = min(distance, math.Abs(float64(i-other)))
			}
			worth *= 1 - 0.6*math.Exp((1-distance)/float64(len(skipped)))
		}
		if s.graph.playable(i) && worth > bestWorth {
			best, bestWorth = i, worth
		}
	}
	return best
}

func (s *search) played() []bool {
	played := make([]bool, len(s.Revisions))
	for _, run := range s.series.Runs {
		played[s.index[run.Build]] = true
	}
	return played
}

// patiently wraps a player so that it tries again after a chance failure, and skips a revision that will not play.
func (s *search) patiently(player paired.Player) paired.Player {
	return func(ctx context.Context, build, stage string) (paired.Played, error) {
		revision := s.index[build]
		for {
			played, err := player(ctx, build, stage)
			var failure *Unplayable
			if !errors.As(err, &failure) {
				s.failures[revision] = 0
				return played, err
			}
			if failure.Unbuilt {
				s.series.Spent--
			}
			tries := 1
			if s.played()[revision] {
				tries = mostFailures
			} else if failure.Chance {
				tries = 2
			}
			if s.failures[revision]++; s.failures[revision] >= tries {
				return played, s.skip(revision, failure)
			}
			if s.series.Spent >= s.series.MaxRuns {
				return played, paired.ErrOutOfRuns
			}
			s.series.Spent++
		}
	}
}

func (s *search) skip(revision int, failure *Unplayable) error {
	switch revision {
	case 0:
		return fmt.Errorf("the good end must be playable, but %w", failure)
	case len(s.Revisions) - 1:
		return fmt.Errorf("the bad end must be playable, but %w", failure)
	}
	s.graph.skipped[revision] = failure.Reason
	return errSkipped
}
