package history

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/lib/digest"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// judgedBuilds is how far back a branch's stored verdicts are kept up to date.
const judgedBuilds = 4 * judge.Window

// analyse brings a branch's findings, and then its verdicts, up to date.
// upToDate says which series are so already.
func (s *Service) analyse(ctx context.Context, now time.Time, key branchKey, upToDate map[string]string) error {
	histories, err := s.histories(ctx, store.HistoryFilter{Builds: judgedBuilds + judge.Window, Runs: model.RunFilter{
		Game: []string{key.game}, Branch: []string{key.branch}, Kind: []string{telemetry.KindNightly},
	}})
	if err != nil {
		return err
	}
	b, err := s.gateContext(ctx, key.game)
	if err != nil {
		return err
	}
	var shifts []judge.TrackedShift
	current, started := map[string]string{}, map[string]time.Time{}
	for _, l := range histories {
		runs := judge.RunsOf(l.Recent())
		for _, run := range runs {
			started[run.Record.ID] = run.Record.Started
		}
		current[l.Series.ID] = digest.Of(evidenceOf(runs), fmt.Sprint(b.Retired))
		if current[l.Series.ID] != upToDate[l.Series.ID] {
			if err := s.withSummaries(ctx, runs, func() { shifts = append(shifts, b.Shifts(l, histories)...) }); err != nil {
				return err
			}
		}
	}
	for _, record := range b.Stored {
		if _, exists := current[record.Series.ID]; !exists && record.Series.Branch == key.branch {
			record.State = analysis.StateWithdrawn
			shifts = append(shifts, judge.TrackedShift{ShiftRecord: record})
		}
	}
	judge.LinkTwins(shifts, b.Stored)
	if err := s.saveShifts(ctx, now, shifts, b.Stored, started); err != nil {
		return err
	}
	maps.Copy(upToDate, current)
	if b.Stored, err = s.opts.Store.Shifts(ctx, key.game); err != nil {
		return err
	}
	return s.judgeBuilds(ctx, key, b, histories)
}

// evidenceOf changes when any of some runs does, other than by a live one's progress.
func evidenceOf(runs []*judge.Run) string {
	var parts []string
	for _, run := range runs {
		parts = append(parts, run.Record.ID, fmt.Sprint(run.Record.BuildTime.UnixMilli()))
		if run.Record.State != model.RunLive {
			parts = append(parts, fmt.Sprint(run.Record.Updated.UnixMicro()))
		}
	}
	return digest.Of(parts...)
}

// saveShifts writes only what changed, so that nothing downstream hears of a shift twice.
func (s *Service) saveShifts(ctx context.Context, now time.Time, shifts []judge.TrackedShift, stored []model.ShiftRecord, started map[string]time.Time) error {
	if len(shifts) == 0 {
		return nil
	}
	filter := model.FindingFilter{State: []string{analysis.StateOpen, analysis.StateClosed, analysis.StateWithdrawn}}
	for _, t := range shifts {
		filter.ID = append(filter.ID, t.Shift.Finding)
	}
	known, err := s.opts.Store.Findings(ctx, filter)
	if err != nil {
		return err
	}
	var records []model.ShiftRecord
	var findings []model.Finding
	for _, t := range shifts {
		if !slices.ContainsFunc(stored, func(r model.ShiftRecord) bool {
			return r.Shift.Finding == t.Shift.Finding && model.SameJSON(r, t.ShiftRecord)
		}) {
			records = append(records, t.ShiftRecord)
		}
		f := model.Finding{Finding: t.Finding(), Time: started[t.Shift.Run], Updated: now}
		i := slices.IndexFunc(known, func(old model.Finding) bool { return old.ID == f.ID })
		if i >= 0 && model.SameJSON(known[i].Finding, f.Finding) || i < 0 && t.State == analysis.StateWithdrawn {
			continue
		}
		if f.Time.IsZero() {
			f.Time = t.Shift.FirstBad.Time
		}
		f.EndTime = f.Time
		findings = append(findings, f)
	}
	// The record goes first: a finding without one would be raised again under a new id.
	if err := s.opts.Store.PutShifts(ctx, records); err != nil {
		return err
	}
	return s.opts.Store.PutFindings(ctx, findings)
}
