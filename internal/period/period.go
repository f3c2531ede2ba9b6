// Package period sums up a period of one game as a digest, from the services that the other pages use.
package period

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/history"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/query"
	"github.com/telemd/telemd/internal/triage"
	"github.com/telemd/telemd/telemetry"
)

// Service is safe for concurrent use. Its store, rules and clock are Query's.
type Service struct {
	Query   *query.Service
	History *history.Service
	Triage  *triage.Service
}

// Digest sums up a period.
func (s *Service) Digest(ctx context.Context, req api.DigestRequest) (api.Digest, error) {
	d, err := s.open(ctx, req)
	if err != nil {
		return d, err
	}
	// Bench runs are experiments, which are often slow on purpose.
	runs, err := s.Query.Store.Runs(ctx, d.Filter(telemetry.KindNightly, telemetry.KindPlaytest))
	if err != nil {
		return d, err
	}
	runs = slices.DeleteFunc(runs, func(run model.Run) bool { return run.Excluded || run.FrameMS.Count == 0 })
	builds := map[string]bool{}
	for _, run := range runs {
		builds[run.Build] = true
	}
	delete(builds, "")
	d.Runs, d.Builds = len(runs), len(builds)

	for _, add := range []func(context.Context, *api.Digest, []model.Run) error{s.addProblems, s.addDoubt, s.addTrends, s.addHardware, s.addPlaces} {
		if err := add(ctx, &d, runs); err != nil {
			return d, err
		}
	}
	d.Headline = headline(d)
	return d, nil
}

// open settles the game and the period.
func (s *Service) open(ctx context.Context, req api.DigestRequest) (api.Digest, error) {
	d := api.Digest{
		Game: req.Game, Since: req.Since.UTC(), Until: req.Until.UTC(), Traits: req.Traits,
		Regressed: []api.DigestChange{}, Fixed: []api.DigestChange{},
		Owners: []api.DigestOwner{}, Trends: []api.DigestTrend{}, Hardware: []api.DigestHardware{}, Places: []api.DigestPlace{},
	}
	if d.Until.IsZero() {
		d.Until = s.Query.Now().UTC()
	}
	if d.Since.IsZero() {
		d.Since = d.Until.AddDate(0, 0, -7)
	}
	if !d.Since.Before(d.Until) {
		return d, model.Invalid("the period starts at %s, which is not before its end at %s", d.Since.Format(time.RFC3339), d.Until.Format(time.RFC3339))
	}
	games, err := s.Query.Values(ctx, api.ValuesRequest{Field: "game"})
	switch {
	case err != nil, slices.Contains(games, d.Game):
		return d, err
	case len(games) == 0:
		return d, model.NotFound("no runs are stored, so there is nothing to sum up")
	case d.Game != "":
		return d, model.NotFound("there is no game %.80q; there are runs of %.200s", d.Game, strings.Join(games, ", "))
	case len(games) > 1:
		return d, model.Invalid("choose the game; there are runs of %.200s", strings.Join(games, ", "))
	}
	d.Game = games[0]
	return d, nil
}

// within leaves out the period's start, so that one week's digest and the next share no moment.
func within(d *api.Digest, t time.Time) bool { return t.After(d.Since) && !t.After(d.Until) }

// ofPeriod returns a test of whether a build was made in the period or, since results can come days later, played in it.
func ofPeriod(d *api.Digest, runs []model.Run) func(model.BuildRef) bool {
	played := map[string]bool{}
	for _, run := range runs {
		if run.Kind == telemetry.KindNightly && run.Build != "" {
			played[run.Build] = true
		}
	}
	return func(build model.BuildRef) bool { return within(d, build.Time) || played[build.Build] }
}

func headline(d api.Digest) string {
	count := func(changes []api.DigestChange, state string) (n int) {
		for _, change := range changes {
			if change.State == state {
				n++
			}
		}
		return n
	}
	played := "No nightly or playtest runs"
	if d.Runs > 0 {
		played = plaintext.Counted(d.Runs, "run") + " of " + plaintext.Counted(d.Builds, "build")
	}
	regressed := "no new regressions"
	if d.Doubt != "" {
		regressed = "cannot tell whether anything regressed"
	}
	if len(d.Regressed) > 0 {
		regressed = fmt.Sprintf("%s (%d still standing)", plaintext.Counted(len(d.Regressed), "new regression"), count(d.Regressed, api.DigestStanding))
	}
	standing := 0
	for _, owner := range d.Owners {
		standing += owner.Count
	}
	return fmt.Sprintf("%s: %s, %d fixed, %s.", played, regressed, count(d.Fixed, api.TriageFixed), plaintext.Counted(standing, "standing problem"))
}
