package query

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

const (
	defaultEvents = 1_000
	mostEvents    = 100_000
	mostAgents    = 500
)

// Events lists a run's events, oldest first.
func (s *Service) Events(ctx context.Context, run string, filter model.EventFilter) ([]api.Event, error) {
	filter.Limit = limitOr(filter.Limit, defaultEvents, mostEvents)
	events, _, err := s.placedEvents(ctx, run, filter)
	return events, err
}

func (s *Service) placedEvents(ctx context.Context, run string, filter model.EventFilter) ([]api.Event, *analysis.Timeline, error) {
	record, err := s.Store.RunRecord(ctx, run)
	if err != nil {
		return nil, nil, err
	}
	events, err := s.Store.Events(ctx, run, filter)
	if err != nil {
		return nil, nil, err
	}
	frames, err := s.Store.Frames(ctx, record)
	if err != nil {
		return nil, nil, err
	}
	placed := make([]api.Event, 0, len(events))
	for _, event := range events {
		if index, held := frames.Index(event.Frame); held {
			placed = append(placed, api.Event{Event: event, TimeMS: frames.TimeMS[index]})
		}
	}
	return placed, &frames.Timeline, nil
}

// Agents lists the entities of a run that changed tier most often.
func (s *Service) Agents(ctx context.Context, run string) ([]model.Agent, error) {
	if _, err := s.Store.RunRecord(ctx, run); err != nil {
		return nil, err
	}
	return s.Store.Agents(ctx, run, mostAgents)
}

// TierHistory lists all the tiers that the agents with an entity number went
// through, oldest first. Each system has its own numbers, and so its own history.
func (s *Service) TierHistory(ctx context.Context, run, entity string) ([]api.TierStay, error) {
	id, err := strconv.ParseUint(entity, 10, 64)
	if err != nil || id == 0 {
		return nil, model.Invalid("%.40q is not an agent; give the entity number from its tier events", entity)
	}
	kinds := []string{telemetry.EventTier, telemetry.EventSpawn, telemetry.EventDespawn, telemetry.EventDeath}
	events, t, err := s.placedEvents(ctx, run, model.EventFilter{Entity: id, Kind: kinds})
	if err != nil || len(events) == 0 {
		return []api.TierStay{}, err
	}
	return tierStays(events, t.Frame[0], t.TimeMS[0], frameEndMS(t, len(t.Frame)-1)), nil
}

// tierStays turns an entity's events into stays, a system at a time.
func tierStays(events []api.Event, firstFrame uint64, startMS, endMS float64) []api.TierStay {
	stays, seen := []api.TierStay{}, map[string]bool{}
	for _, event := range events {
		if key := strings.ToLower(event.Name); event.Kind == telemetry.EventTier && !seen[key] {
			seen[key] = true
			stays = append(stays, systemStays(events, api.TierStay{System: event.Name, FirstFrame: firstFrame, StartMS: startMS}, endMS)...)
		}
	}
	slices.SortStableFunc(stays, func(a, b api.TierStay) int { return cmp.Compare(a.StartMS, b.StartMS) })
	return stays
}

// systemStays follows the agent of born's system. The first change of a life says,
// by its from, where the agent had been since its spawn or the run's start.
func systemStays(events []api.Event, born api.TierStay, endMS float64) (stays []api.TierStay) {
	alive := false
	for _, event := range events {
		isChange := event.Kind == telemetry.EventTier
		// A spawn or a death that names no system may be any's.
		if !strings.EqualFold(event.Name, born.System) && (isChange || event.Name != "") {
			continue
		}
		if alive {
			stays[len(stays)-1].EndMS = event.TimeMS
		} else if from := event.Attrs["from"]; isChange && from != "" && event.TimeMS > born.StartMS {
			stays = append(stays, api.TierStay{System: born.System, Tier: from, FirstFrame: born.FirstFrame, StartMS: born.StartMS, EndMS: event.TimeMS})
		}
		alive, born.FirstFrame, born.StartMS = isChange, event.Frame, event.TimeMS
		if isChange {
			stays = append(stays, api.TierStay{
				System: born.System, Tier: event.Attrs["to"], Reason: event.Attrs["reason"], State: event.Attrs["state"],
				FirstFrame: event.Frame, StartMS: event.TimeMS, EndMS: endMS,
			})
		}
	}
	return stays
}
