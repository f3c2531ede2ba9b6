package daemon_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// Every story has the builds cl-0 to cl-7, of which the last two are 20% slower.
const clockBuilds, firstSlowBuild = 8, 6

// clockStory is a game whose runs say wrong or old things of their dates.
type clockStory struct {
	game string
	// arrival lists the builds as they are sent, if that is not in order.
	arrival []int
	date    func(run *telemetry.Run, build int)
	// wrong is a run that must carry a warning, if any must.
	wrong string
}

func (s clockStory) play(d *daemontest.Daemon) (ids []string) {
	if s.arrival == nil {
		s.arrival = []int{0, 1, 2, 3, 4, 5, 6, 7}
	}
	var batches []*telemetry.Batch
	for _, build := range s.arrival {
		for i, device := range []string{"pc", "pc", "pc", "xbox", "xbox", "xbox"} {
			run := telemetry.Run{
				ID: fmt.Sprintf("%s-%d-%d", s.game, build, i), Game: s.game, Build: fmt.Sprint("cl-", build),
				Kind: telemetry.KindNightly, Device: device, TargetFPS: 30,
			}
			s.date(&run, build)
			ms := 20 + 0.02*float32((3*build+i*i)%5)
			if build >= firstSlowBuild {
				ms *= 1.2
			}
			batches, ids = append(batches, &telemetry.Batch{Run: run, Last: true, FrameMS: slices.Repeat([]float32{ms}, 60)}), append(ids, run.ID)
		}
	}
	d.Send(batches...)
	return ids
}

func (s clockStory) check(t *testing.T, d *daemontest.Daemon) {
	ctx := t.Context()
	builds := must(d.Query.Values(ctx, api.ValuesRequest{Field: "build", RunFilter: model.RunFilter{Game: []string{s.game}}}))
	if got := strings.Join(builds, " "); got != "cl-7 cl-6 cl-5 cl-4 cl-3 cl-2 cl-1 cl-0" {
		t.Fatalf("the builds are %s", got)
	}
	v := must(d.History.Gate(ctx, api.GateRequest{Game: s.game, Build: "cl-7"}))
	if v.Verdict != api.VerdictRegressed || v.Regressions[0].FirstBad.Build != "cl-6" || len(v.Improvements) > 0 {
		t.Errorf("the gate says %s: %s", v.Verdict, v.Headline)
	}
	warns := func(texts []string) bool { return strings.Contains(strings.Join(texts, ""), model.WrongDatePrefix) }
	if warns(v.Notes) != (s.wrong != "") {
		t.Errorf("the gate's notes are %q", v.Notes)
	}
	if s.wrong != "" && !warns(must(d.Client.Run(ctx, s.game+s.wrong)).Run.Warnings) {
		t.Errorf("run %s has no warning", s.wrong)
	}
	testenv.Eventually(t, "an open regression at cl-6 on each device, and no other", func() bool {
		found := d.Findings(model.FindingFilter{Game: []string{s.game}, Rule: []string{"regression"}})
		return len(found) == 2 && !slices.ContainsFunc(found, func(f model.Finding) bool { return f.State != "open" || f.Build != "cl-6" })
	})
}

func TestWrongClocksHideNoRegression(t *testing.T) {
	now, y2000 := time.Now(), time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	night := func(build int) time.Time { return now.AddDate(0, 0, build-clockBuilds) }
	// dated gives some runs a date, and leaves the rest to be dated as they arrive.
	dated := func(date time.Time, build int, suffix string) func(*telemetry.Run, int) {
		return func(run *telemetry.Run, b int) {
			if b == build && strings.HasSuffix(run.ID, suffix) {
				run.Started = date
			}
		}
	}
	stories := []clockStory{
		{game: "one-run-in-2000", date: dated(y2000, 7, "-4"), wrong: "-7-4"},
		{game: "a-build-in-2000", date: dated(y2000, 6, ""), wrong: "-6-0"},
		{game: "a-year-ahead", date: dated(now.AddDate(1, 0, 0), 3, ""), wrong: "-3-0"},
		{game: "a-slow-device", wrong: "-7-3", date: func(run *telemetry.Run, _ int) {
			if run.Device == "xbox" {
				run.Started = now.AddDate(0, 0, -3)
			}
		}},
		{game: "backfilled-and-ahead", wrong: "-0-0", date: func(run *telemetry.Run, build int) {
			run.Started = night(build)
			dated(now.AddDate(1, 0, 0), 0, "")(run, build)
		}},
		{game: "a-wrong-build-time", wrong: "-2-0", date: func(run *telemetry.Run, build int) {
			run.BuildTime, run.Started = night(build), night(build).Add(time.Hour)
			if build == 2 {
				run.BuildTime = now.AddDate(1, 0, 0)
			}
		}},
		{game: "old-captures", arrival: []int{7, 2, 5, 0, 6, 3, 1, 4}, date: func(run *telemetry.Run, build int) {
			run.Source, run.Started = "mangohud:frametime", now.AddDate(0, 4*(build-clockBuilds), 0)
		}},
	}
	d := daemontest.Start(t)
	for _, s := range stories {
		d.WaitFinal(s.play(d)...)
	}
	for _, s := range stories {
		t.Run(s.game, func(t *testing.T) { s.check(t, d) })
	}

	t.Run("relabelled", func(t *testing.T) {
		s := stories[0]
		id := s.game + s.wrong
		wantSQL(t, d, "SELECT length(warnings) FROM runs WHERE run_id = '"+id+"'", "[[1]]")
		arrived := must(d.Client.Run(t.Context(), id)).Run.Arrived
		must(d.Client.EditRun(t.Context(), id, api.RunEdit{Relabel: &telemetry.Run{Started: arrived}}))
		if warnings := d.WaitFinal(id)[0].Warnings; len(warnings) > 0 {
			t.Errorf("the corrected run still warns: %q", warnings)
		}
		s.wrong = ""
		s.check(t, d)
	})
}
