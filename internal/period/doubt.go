package period

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// addDoubt keeps a period that could not be judged from reading as a good one. It asks the gate
// about the build played last on the branch with the most runs.
func (s *Service) addDoubt(ctx context.Context, d *api.Digest, runs []model.Run) error {
	runs = slices.DeleteFunc(slices.Clone(runs), func(run model.Run) bool { return run.Kind != telemetry.KindNightly || run.Build == "" })
	if len(runs) == 0 {
		d.Doubt = "Regressions are found in nightly builds, and none was played."
		return nil
	}
	counts := map[string]int{}
	for _, run := range runs {
		counts[run.Branch]++
	}
	last := slices.MaxFunc(runs, func(a, b model.Run) int {
		return cmp.Or(counts[a.Branch]-counts[b.Branch], a.Started.Compare(b.Started))
	})
	verdict, err := s.History.Gate(ctx, api.GateRequest{Game: d.Game, Branch: last.Branch, Build: last.Build})
	if refusal, ok := errors.AsType[*model.Error](err); ok && refusal.Kind == model.KindInvalid {
		// A build with no branch, whose name a branch has too, cannot be asked for.
		d.Doubt = "The gate cannot clear " + last.Build + ": " + refusal.Message + "."
		return nil
	}
	// A night that is still being played lacks runs for now.
	if slices.ContainsFunc(verdict.Gaps, func(gap api.Gap) bool { return gap.Kind == api.GapWaiting }) {
		return err
	}
	if len(verdict.Gaps) > 0 {
		d.Doubt = fmt.Sprintf("The gate cannot clear %s: %s.", last.Build, cmp.Or(verdict.Gaps[0].Summary, verdict.Gaps[0].Message))
	}
	return err
}
