package query

import (
	"context"
	"strconv"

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

// TierHistory lists the tiers that one agent went through, oldest first.
func (s *Service) TierHistory(ctx context.Context, run, entity string) ([]api.TierStay, error) {
	id, err := strconv.ParseUint(entity, 10, 64)
	if err != nil || id == 0 {
		return nil, model.Invalid("%.40q is not an agent; give the entity number from its tier events", entity)
	}
	kinds := []string{telemetry.EventTier, telemetry.EventSpawn, telemetry.EventDespawn, telemetry.EventDeath}
	events, t, err := s.placedEvents(ctx, run, model.EventFilter{Entity: id, Kind: kinds, Limit: mostEvents})
	if err != nil || len(events) == 0 {
		return []api.TierStay{}, err
	}
	return tierStays(events, t.Frame[0], t.TimeMS[0], frameEndMS(t, len(t.Frame)-1)), nil
}

// tierStays turns an agent's events into stays. The first change of a life
// says, by its from, where the agent had been since its spawn or the run's start.
func tierStays(events []api.Event, firstFrame uint64, startMS, endMS float64) []api.TierStay {
	stays := []api.TierStay{}
	current := map[string]int{}
	born := api.TierStay{FirstFrame: firstFrame, StartMS: startMS}
	for _, event := range events {
		if event.Kind != telemetry.EventTier {
			for _, i := range current {
				stays[i].EndMS = event.TimeMS
			}
			clear(current)
			born = api.TierStay{FirstFrame: event.Frame, StartMS: event.TimeMS}
			continue
		}
		if i, ok := current[event.Name]; ok {
			stays[i].EndMS = event.TimeMS
		} else if from := event.Attrs["from"]; from != "" && event.TimeMS > born.StartMS {
			stays = append(stays, api.TierStay{System: event.Name, Tier: from, FirstFrame: born.FirstFrame, StartMS: born.StartMS, EndMS: event.TimeMS})
		}
		current[event.Name] = len(stays)
		stays = append(stays, api.TierStay{
			System: event.Name, Tier: event.Attrs["to"], Reason: event.Attrs["reason"], State: event.Attrs["state"],
			FirstFrame: event.Frame, StartMS: event.TimeMS, EndMS: endMS,
		})
	}
	return stays
}
