package history

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// judgedBuilds is how far back a branch's stored verdicts are kept up to date.
const judgedBuilds = 4 * window

// analyse brings a branch's findings, and then its verdicts, up to date.
// surveyed says which series are so already.
func (s *Service) analyse(ctx context.Context, now time.Time, key branchKey, surveyed map[string]string) error {
	lines, err := s.lines(ctx, store.HistoryFilter{Builds: judgedBuilds + window, Runs: api.RunFilter{
		Game: []string{key.game}, Branch: []string{key.branch}, Kind: []string{telemetry.KindNightly},
	}})
	if err != nil {
		return err
	}
	b, err := s.bench(ctx, key.game)
	if err != nil {
		return err
	}
	var shifts []tracked
	current, started := map[string]string{}, map[string]time.Time{}
	for _, l := range lines {
		runs := runsOf(l.recent())
		for _, run := range runs {
			started[run.Record.ID] = run.Record.Started
		}
		if current[l.series.ID] = model.Digest(evidenceOf(runs), fmt.Sprint(b.retired)); current[l.series.ID] != surveyed[l.series.ID] {
			if err := s.withSummaries(ctx, runs, func() { shifts = append(shifts, b.survey(l, lines)...) }); err != nil {
				return err
			}
		}
	}
	for _, record := range b.stored {
		if _, exists := current[record.Series.ID]; !exists && record.Series.Branch == key.branch {
			record.State = analysis.StateWithdrawn
			shifts = append(shifts, tracked{ShiftRecord: record})
		}
	}
	linkTwins(shifts, b.stored)
	if err := s.saveShifts(ctx, now, shifts, b.stored, started); err != nil {
		return err
	}
	maps.Copy(surveyed, current)
	if b.stored, err = s.opts.Store.Shifts(ctx, key.game); err != nil {
		return err
	}
	return s.judgeBuilds(ctx, key, b, lines)
}

// linkTwins ties each new regression to one that the same build made, with the
// same cause, on another device or config, so that one change alerts once.
func linkTwins(shifts []tracked, stored []model.ShiftRecord) {
	known := slices.Clone(stored)
	for i := range shifts {
		t := &shifts[i]
		if slices.ContainsFunc(stored, func(r model.ShiftRecord) bool { return r.Shift.Finding == t.Shift.Finding }) {
			continue
		}
		for _, r := range known {
			// Either series may lack some builds, so it is enough that the suspects overlap.
			sameBuild := r.Series.Branch == t.Series.Branch &&
				model.CompareBuilds(*r.Shift.LastGood, *t.Shift.FirstBad) < 0 && model.CompareBuilds(*t.Shift.LastGood, *r.Shift.FirstBad) < 0
			if t.Worse && r.Worse && r.State == t.State && r.Twin == "" && sameBuild && r.Series.ID != t.Series.ID && shareCause(r.Shift, t.Shift) {
				t.Twin = r.Shift.Finding
			}
		}
		known = append(known, t.ShiftRecord)
	}
}

// shareCause allows the two largest causes to swap places between devices.
func shareCause(a, b api.Shift) bool {
	return subjectOf(a) == subjectOf(b) || len(a.Causes) > 1 && a.Causes[1].Name == subjectOf(b)
}

// evidenceOf changes when any of some runs does, other than by a live one's progress.
func evidenceOf(runs []*Run) string {
	var parts []string
	for _, run := range runs {
		if parts = append(parts, run.Record.ID, fmt.Sprint(run.Record.BuildTime.UnixMilli())); run.Record.State != api.RunLive {
			parts = append(parts, fmt.Sprint(run.Record.Updated.UnixMicro()))
		}
	}
	return model.Digest(parts...)
}

// saveShifts writes only what changed, so that nothing downstream hears of a shift twice.
func (s *Service) saveShifts(ctx context.Context, now time.Time, shifts []tracked, stored []model.ShiftRecord, started map[string]time.Time) error {
	if len(shifts) == 0 {
		return nil
	}
	filter := api.FindingFilter{State: []string{analysis.StateOpen, analysis.StateClosed, analysis.StateWithdrawn}}
	for _, t := range shifts {
		filter.ID = append(filter.ID, t.Shift.Finding)
	}
	known, err := s.opts.Store.Findings(ctx, filter)
	if err != nil {
		return err
	}
	var records []model.ShiftRecord
	var findings []api.Finding
	for _, t := range shifts {
		if !slices.ContainsFunc(stored, func(r model.ShiftRecord) bool {
			return r.Shift.Finding == t.Shift.Finding && sameJSON(r, t.ShiftRecord)
		}) {
			records = append(records, t.ShiftRecord)
		}
		f := api.Finding{Finding: t.finding(), Time: started[t.Shift.Run], Updated: now}
		i := slices.IndexFunc(known, func(old api.Finding) bool { return old.ID == f.ID })
		if i >= 0 && sameJSON(known[i].Finding, f.Finding) || i < 0 && t.State == analysis.StateWithdrawn {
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

func sameJSON(a, b any) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}
