// Package triagetest writes runs and findings straight into a real store, on a
// clock that the test moves, for tests of triage and alerts.
package triagetest

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/internal/store/storetest"
	"github.com/telemd/telemd/internal/triage"
	"github.com/telemd/telemd/telemetry"
)

// Fixture is an empty database with its clock.
type Fixture struct {
	*triage.Service
	Store *store.Store
	Now   time.Time

	t    *testing.T
	runs int
}

// New needs testenv.Main.
func New(t *testing.T) *Fixture {
	t.Helper()
	db := storetest.Open(t)
	s := &Fixture{Store: db, Now: time.Now().UTC().Truncate(time.Second), t: t}
	s.Service = triage.New(db, func() time.Time { return s.Now })
	return s
}

// Must fails the test on an error.
func (s *Fixture) Must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Wait moves the clock.
func (s *Fixture) Wait(d time.Duration) { s.Now = s.Now.Add(d) }

// Play stores a minute's run, a millisecond from now. By default it is a playtest of keep on a Deck.
func (s *Fixture) Play(run telemetry.Run) telemetry.Run {
	s.t.Helper()
	s.Wait(time.Millisecond)
	s.runs++
	run.ID, run.Game, run.Device = fmt.Sprint("r-", s.runs), cmp.Or(run.Game, "keep"), cmp.Or(run.Device, "deck")
	run.Kind, run.Role, run.Started = cmp.Or(run.Kind, telemetry.KindPlaytest), cmp.Or(run.Role, telemetry.RoleClient), cmp.Or(run.Started, s.Now)
	arrived := slices.MinFunc([]time.Time{run.Started, s.Now}, time.Time.Compare)
	s.Must(s.Store.PutRuns(s.t.Context(), []store.RunRecord{{
		Run:   model.Run{Run: run, State: model.RunEnded, Arrived: arrived, Updated: s.Now},
		Ended: run.Started.Add(time.Minute), LastArrived: arrived,
	}}))
	return run
}

// Find stores a finding of a run. By default it is a warning of a hitch in the crypt, and closed.
func (s *Fixture) Find(run telemetry.Run, f analysis.Finding) model.Finding {
	s.t.Helper()
	f.Run, f.Game, f.Build, f.Device = run.ID, run.Game, run.Build, run.Device
	f.Rule, f.Zone = cmp.Or(f.Rule, "hitch"), cmp.Or(f.Zone, "crypt")
	f.Severity, f.State = cmp.Or(f.Severity, analysis.SeverityWarning), cmp.Or(f.State, analysis.StateClosed)
	f.Title = cmp.Or(f.Title, f.Rule+" in "+f.Zone)
	f.Identify()
	at := func(ms float64) time.Time { return run.Started.Add(time.Duration(ms) * time.Millisecond) }
	stored := model.Finding{Finding: f, Time: at(f.StartMS), EndTime: at(f.EndMS)}
	s.Become(stored, f.State)
	return stored
}

// Hitch plays a run of a build, with the default finding.
func (s *Fixture) Hitch(build string) model.Finding {
	s.t.Helper()
	return s.Find(s.Play(telemetry.Run{Build: build}), analysis.Finding{})
}

// Burst plays a run of a build, with a burst of spawns in one zone.
func (s *Fixture) Burst(build, zone string) model.Finding {
	s.t.Helper()
	return s.Find(s.Play(telemetry.Run{Build: build}), analysis.Finding{Rule: "spawn-burst", Subject: "spawn", Zone: zone})
}

// Stall plays a run of a build in which agents stay awake, which causes a critical overrun in each zone.
func (s *Fixture) Stall(build string, zones ...string) (cause model.Finding, overruns []model.Finding) {
	s.t.Helper()
	run := s.Play(telemetry.Run{Build: build})
	cause = s.Find(run, analysis.Finding{Rule: "hibernation-stalled", Subject: "enemy"})
	for _, zone := range zones {
		overruns = append(overruns, s.Find(run, analysis.Finding{Rule: "frame-overrun", Zone: zone, Severity: analysis.SeverityCritical, CausedBy: cause.ID}))
	}
	return cause, overruns
}

// Regress plays a nightly run of a build, with a regression that stands.
func (s *Fixture) Regress(build string) model.Finding {
	s.t.Helper()
	run := s.Play(telemetry.Run{Build: build, Kind: telemetry.KindNightly})
	return s.Find(run, analysis.Finding{Rule: "regression", Subject: "gpu/Water", State: analysis.StateOpen})
}

// Become stores a finding again, in another state.
func (s *Fixture) Become(f model.Finding, state string) {
	s.t.Helper()
	f.State, f.Updated = state, s.Now
	s.Must(s.Store.PutFindings(s.t.Context(), []model.Finding{f}))
}

// Mark gives problems or findings a status.
func (s *Fixture) Mark(status string, ids ...string) {
	s.t.Helper()
	_, err := s.Triage(s.t.Context(), api.Triage{IDs: ids, Status: status})
	s.Must(err)
}
