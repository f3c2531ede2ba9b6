package history

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/dev/madeup"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/internal/triage"
	"github.com/telemd/telemd/telemetry"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type (
	game  = madeup.Game
	added = map[string]float64
	like  = telemetry.Run
)

var (
	shadows = game{Add: added{"gpu/ShadowDepths": 1.5}}
	epoch   = time.Date(2026, 3, 1, 1, 0, 0, 0, time.UTC)
)

// studio stores made-up nightly runs in a real database, and asks a Service about them.
type studio struct {
	*Service
	t       testing.TB
	watcher *watcher
	random  *rand.Rand
	now     time.Time
	records map[string]model.Run
	// unsaved runs are stored in one go, before the next question.
	unsaved   []store.RunRecord
	summaries map[string]analysis.Summary
}

func newStudio(t testing.TB) *studio {
	db, err := store.Open(t.Context(), store.Options{DSN: testenv.ClickHouse(t)})
	if err == nil {
		t.Cleanup(func() { _ = db.Close() })
		err = db.Migrate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	s := &studio{t: t, random: rand.New(rand.NewPCG(1, 2)), now: epoch.AddDate(1, 0, 0), records: map[string]model.Run{}, summaries: map[string]analysis.Summary{}}
	s.restart(Options{Store: db, Idling: model.Idling{Days: 14}, Now: func() time.Time { return s.now }})
	return s
}

// restart forgets all that the service and its watcher hold in memory.
func (s *studio) restart(opts Options) {
	s.Service = New(opts)
	s.watcher = &watcher{Service: s.Service}
}

// round lets a second pass, and polls once.
func (s *studio) round() (more bool) {
	s.t.Helper()
	s.save()
	s.now = s.now.Add(time.Second)
	more, err := s.watcher.poll(s.t.Context(), s.now)
	s.check(err)
	return more
}

// catchUp polls until nothing is left to do.
func (s *studio) catchUp() {
	s.t.Helper()
	for s.round(); s.round(); {
		continue
	}
}

func (s *studio) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// play adds runs to the builds from one night up to another, and returns the last run's id.
func (s *studio) play(from, to, runs int, g game, sample like) (id string) {
	for night := from; night < to; night++ {
		for range runs {
			run := sample
			id = fmt.Sprintf("r%d", len(s.records))
			run.ID, run.Game, run.Commit = id, "keep", fmt.Sprintf("c%d", night)
			run.Build, run.Branch = cmp.Or(run.Build, fmt.Sprintf("n%d", night)), cmp.Or(run.Branch, "main")
			run.Kind, run.Device, run.Role = cmp.Or(run.Kind, telemetry.KindNightly), cmp.Or(run.Device, "pc"), telemetry.RoleClient
			run.BuildTime, run.Started = epoch.AddDate(0, 0, night), s.now
			s.records[id], s.summaries[id] = model.Run{Run: run, State: model.RunEnded}, g.Run(s.random)
			s.edit(id, func(*model.Run) {})
		}
	}
	return id
}

func (s *studio) edit(id string, change func(*model.Run)) {
	run := s.records[id]
	change(&run)
	s.now = s.now.Add(time.Second)
	run.Updated, run.Arrived = s.now, s.now
	s.records[id] = run
	s.unsaved = append(s.unsaved, store.RunRecord{Run: run, Ended: s.now, LastArrived: s.now, Version: uint64(s.now.Unix())})
}

func (s *studio) save() {
	s.t.Helper()
	s.check(s.opts.Store.PutSummaries(s.t.Context(), s.summaries))
	s.check(s.opts.Store.PutRuns(s.t.Context(), s.unsaved))
	s.unsaved, s.summaries = nil, map[string]analysis.Summary{}
}

// gate wants a verdict, and some words in its headline.
func (s *studio) gate(req api.GateRequest, want string, words ...string) api.Verdict {
	s.t.Helper()
	s.save()
	req.Game = "keep"
	v, err := s.Gate(s.t.Context(), req)
	s.check(err)
	s.wantVerdict(v, want, words...)
	return v
}

func (s *studio) wantVerdict(v api.Verdict, want string, words ...string) {
	s.t.Helper()
	for _, word := range append(words, "") {
		if v.Verdict != want || !strings.Contains(v.Headline, word) {
			s.t.Fatalf("%s is %s: %s; want %s with %q", v.After, v.Verdict, v.Headline, want, word)
		}
	}
}

func build(night int) api.GateRequest { return api.GateRequest{Build: fmt.Sprintf("n%d", night)} }

// findings lets the analysis catch up, and wants each finding's state and build, oldest first.
func (s *studio) findings(want string) []model.Finding {
	s.t.Helper()
	s.catchUp()
	found, err := s.opts.Store.Findings(s.t.Context(), model.FindingFilter{})
	s.check(err)
	var got []string
	for _, f := range found {
		got = append([]string{f.State + " " + f.Build}, got...)
	}
	if strings.Join(got, ", ") != want {
		s.t.Fatalf("findings are %q, want %q", got, want)
	}
	return found
}

// builds wants the first letter of each stored verdict, oldest first.
func (s *studio) builds(want string) {
	s.t.Helper()
	s.buildsOn("", want)
}

func (s *studio) buildsOn(branch, want string) {
	s.t.Helper()
	builds, err := s.Builds(s.t.Context(), model.BuildFilter{Branch: lists.Optional(branch), Limit: len(want) + 1})
	s.check(err)
	got := ""
	for _, b := range builds {
		got = b.Verdict[:1] + got
	}
	if got != want {
		s.t.Errorf("verdicts are %s, want %s", got, want)
	}
}

func (s *studio) expect(id string) {
	s.t.Helper()
	_, err := triage.New(s.opts.Store, func() time.Time { return s.now }).Triage(s.t.Context(), api.Triage{IDs: []string{id}, Status: api.TriageExpected})
	s.check(err)
}
