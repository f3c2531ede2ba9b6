package history

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/lib/digest"
	"github.com/telemd/telemd/internal/model"
)

// findShifts brings the shifts and findings of the fresh branches up to date.
func (s *Service) findShifts(ctx context.Context, now time.Time, branches []*branch) error {
	branches = slices.DeleteFunc(slices.Clone(branches), func(b *branch) bool { return !b.fresh })
	current := make([]map[string]string, len(branches))
	var needed []*judge.Run
	for i, b := range branches {
		current[i] = map[string]string{}
		for _, l := range b.histories {
			runs := judge.RunsOf(l.Recent())
			current[i][l.Series.ID] = digest.Of(evidenceOf(runs), fmt.Sprint(b.gate.Retired, b.idle))
			if current[i][l.Series.ID] != b.upToDate[l.Series.ID] {
				needed = append(needed, runs...)
			}
		}
	}
	if err := s.readAhead(ctx, needed); err != nil {
		return err
	}
	var records []model.ShiftRecord
	var findings []model.Finding
	for i, b := range branches {
		shifts, err := s.shiftsOf(ctx, b, current[i])
		if err != nil {
			return err
		}
		for _, t := range shifts {
			if !slices.ContainsFunc(b.gate.Stored, func(r model.ShiftRecord) bool {
				return r.Shift.Finding == t.Shift.Finding && model.SameJSON(r, t.ShiftRecord)
			}) {
				records = append(records, t.ShiftRecord)
			}
			findings = append(findings, b.findingOf(t, now))
		}
	}
	// The record goes first: a finding without one would be raised again under a new id.
	if err := s.opts.Store.PutShifts(ctx, records); err != nil {
		return err
	}
	if err := s.saveFindings(ctx, findings); err != nil {
		return err
	}
	for i, b := range branches {
		b.upToDate = current[i]
	}
	if len(records) == 0 {
		return nil
	}
	return s.readShifts(ctx, branches)
}

// shiftsOf returns those of the series that are not up to date, and withdraws those of series that are gone.
func (s *Service) shiftsOf(ctx context.Context, b *branch, current map[string]string) (shifts []judge.TrackedShift, err error) {
	for _, l := range b.histories {
		if current[l.Series.ID] == b.upToDate[l.Series.ID] {
			continue
		}
		if err := s.withEvidence(ctx, judge.RunsOf(l.Recent()), func() { shifts = append(shifts, b.gate.Shifts(l, b.histories)...) }); err != nil {
			return nil, err
		}
	}
	for _, record := range b.gate.Stored {
		if _, exists := current[record.Series.ID]; !exists {
			record.State = analysis.StateWithdrawn
			shifts = append(shifts, judge.TrackedShift{ShiftRecord: record})
		}
	}
	judge.LinkTwins(shifts, b.gate.Stored)
	return shifts, nil
}

func (b *branch) findingOf(t judge.TrackedShift, now time.Time) model.Finding {
	f := model.Finding{Finding: t.Finding(), Time: t.Shift.FirstBad.Time, Updated: now}
	for _, l := range b.histories {
		if l.Series.ID != t.Series.ID {
			continue
		}
		for _, run := range judge.RunsOf(l.Recent()) {
			if run.Record.ID == t.Shift.Run && !run.Record.Started.IsZero() {
				f.Time = run.Record.Started
			}
		}
	}
	f.EndTime = f.Time
	// The shift itself stays open, so that it still fails the branch's next build.
	if b.idle && f.State == analysis.StateOpen {
		f.State, f.Detail = analysis.StateClosed, f.Detail+" It was not fixed, but its branch is idle."
	}
	return f
}

// saveFindings writes only what changed, so that nothing downstream hears of a shift twice.
func (s *Service) saveFindings(ctx context.Context, findings []model.Finding) error {
	if len(findings) == 0 {
		return nil
	}
	filter := model.FindingFilter{State: []string{analysis.StateOpen, analysis.StateClosed, analysis.StateWithdrawn}}
	for _, f := range findings {
		filter.ID = append(filter.ID, f.ID)
	}
	known, err := s.opts.Store.Findings(ctx, filter)
	if err != nil {
		return err
	}
	return s.opts.Store.PutFindings(ctx, slices.DeleteFunc(findings, func(f model.Finding) bool {
		i := slices.IndexFunc(known, func(old model.Finding) bool { return old.ID == f.ID })
		return i >= 0 && model.SameJSON(known[i].Finding, f.Finding) || i < 0 && f.State == analysis.StateWithdrawn
	}))
}
