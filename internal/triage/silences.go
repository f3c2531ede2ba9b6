package triage

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/when"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

const (
	day = 24 * time.Hour
	// longestSilence makes sure that a forgotten silence does end.
	longestSilence = 366 * day
)

// Silences lists silences, newest first.
func (s *Service) Silences(ctx context.Context, f api.SilenceFilter) ([]model.Silence, error) {
	if f.Expired {
		return s.store.Silences(ctx, time.Time{})
	}
	return s.store.Silences(ctx, s.now())
}

// Silence stops alerts for the problems that match, those yet to appear included.
func (s *Service) Silence(ctx context.Context, r api.SilenceRequest) (model.Silence, error) {
	now := s.now().UTC().Truncate(time.Millisecond)
	if r.SilenceMatch == (model.SilenceMatch{}) {
		return model.Silence{}, model.Invalid("say what to silence: a problem, game, rule, device or zone")
	}
	if max(len(r.Game), len(r.Rule), len(r.Device), len(r.Zone)) > telemetry.MaxNameBytes {
		return model.Silence{}, model.Invalid("a game, rule, device or zone is at most %d bytes long", telemetry.MaxNameBytes)
	}
	if err := checkRemark(r.Note, r.By); err != nil {
		return model.Silence{}, err
	}
	until, err := silenceEnd(r, now)
	if err != nil {
		return model.Silence{}, err
	}
	allZones := false
	if r.Problem != "" {
		x, problemOf, err := s.resolve(ctx, []string{r.Problem})
		if err != nil {
			return model.Silence{}, err
		}
		r.Problem = problemOf[r.Problem]
		if zones := x.zonesLedBy(r.Problem); zones != nil && !r.Only && zones[0].Zone != "" {
			_, allZones = culpritOf(zones[0].ProblemRecord)
		}
	}
	silence := model.Silence{
		ID: "s-" + strings.ToLower(rand.Text()[:12]), SilenceMatch: r.SilenceMatch, AllZones: allZones,
		Created: now, Until: until.UTC().Truncate(time.Millisecond), Note: r.Note, By: r.By,
	}
	return silence, s.store.PutSilence(ctx, silence)
}

// Expire ends a silence now.
func (s *Service) Expire(ctx context.Context, id string) (model.Silence, error) {
	silences, err := s.Silences(ctx, api.SilenceFilter{Expired: true})
	if err != nil {
		return model.Silence{}, err
	}
	for _, silence := range silences {
		if silence.ID != id {
			continue
		}
		if now := s.now().UTC().Truncate(time.Millisecond); silence.Until.After(now) {
			silence.Until = now
		}
		return silence, s.store.PutSilence(ctx, silence)
	}
	return model.Silence{}, model.NotFound("there is no silence %.80q; `telemd silences` lists them", id)
}

func silenceEnd(r api.SilenceRequest, now time.Time) (time.Time, error) {
	// Go clients spell an unset time so.
	if r.Until == (time.Time{}).Format(time.RFC3339) {
		r.Until = ""
	}
	if (r.For == "") == (r.Until == "") {
		return now, model.Invalid("say either how long the silence is for, such as 12h or 3d, or until when")
	}
	until, err := when.Future(r.Until, now)
	if r.For != "" {
		var length time.Duration
		length, err = when.Length(r.For)
		until = now.Add(length)
	}
	if err != nil {
		return now, model.Invalid("%v", err)
	}
	if !until.After(now) || until.Sub(now) > longestSilence {
		return now, model.Invalid("a silence ends in the future, within a year; mark a problem expected to quieten it for good")
	}
	return until, nil
}

// applySilences notes the silences that cover a part, which is one of the given zones of a fault, or a symptom.
func (p *part) applySilences(silences []model.Silence, zones []*part) {
	matches := func(want, have string) bool { return want == "" || strings.EqualFold(want, have) }
	for _, s := range silences {
		named := matches(s.Problem, p.ID) || s.AllZones && slices.ContainsFunc(zones, func(zone *part) bool { return zone.ID == s.Problem })
		if named && matches(s.Game, p.Game) && matches(s.Rule, p.Rule) && matches(s.Device, p.Device) && matches(s.Zone, p.Zone) {
			p.addSilence(s)
		}
	}
}

func (p *part) addSilence(s model.Silence) {
	if !slices.ContainsFunc(p.silences, func(other model.Silence) bool { return other.ID == s.ID }) {
		p.silences, p.SilencedUntil = append(p.silences, s), latest(p.SilencedUntil, s.Until)
	}
}
