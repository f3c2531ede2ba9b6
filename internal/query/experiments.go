package query

import (
	"context"

	"github.com/telemd/telemd/internal/model"
)

// Experiments lists experiments, the last updated first.
func (s *Service) Experiments(ctx context.Context, filter model.ExperimentFilter) ([]model.ExperimentSummary, error) {
	return s.Store.Experiments(ctx, filter)
}

// Experiment returns one experiment, whole.
func (s *Service) Experiment(ctx context.Context, id string) (model.Experiment, error) {
	return s.Store.Experiment(ctx, id)
}

// Regression returns the shift behind a regression finding, which is what a bisect sets out from.
func (s *Service) Regression(ctx context.Context, id string) (model.ShiftRecord, error) {
	finding, err := s.Finding(ctx, id)
	if err != nil {
		return model.ShiftRecord{}, err
	}
	records, err := s.Store.Shifts(ctx, finding.Game)
	if err != nil {
		return model.ShiftRecord{}, err
	}
	for _, record := range records {
		if record.Shift.Finding == id {
			return record, nil
		}
	}
	return model.ShiftRecord{}, model.Invalid("finding %s is of the rule %s, and has no good and bad build; the gate names the findings of regressions", id, finding.Rule)
}
