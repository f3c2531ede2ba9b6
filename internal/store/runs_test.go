package store

import (
	"errors"
	"testing"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/runs/alias"
	"github.com/telemd/telemd/telemetry"
)

func idsOf(runs []model.Run) (ids []string) {
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	return ids
}

func wantKind(t testing.TB, err error, kind model.ErrorKind) {
	t.Helper()
	if refusal, ok := errors.AsType[*model.Error](err); !ok || refusal.Kind != kind {
		t.Errorf("got %v, want an error of kind %d", err, kind)
	}
}

func TestARecordComesBackWholeAndItsHighestVersionStays(t *testing.T) {
	f := newFixture(t)
	record := RunRecord{
		Run: model.Run{
			Run: telemetry.Run{
				ID: "r", Game: "keep", Build: "n1", BuildTime: day(0), Branch: "main", Commit: "9be", BuildConfig: "Test", Kind: "bench",
				Device: "deck", Machine: "deck-07", Hardware: telemetry.Hardware{CPU: "c", GPU: "g", Driver: "d", OS: "o"}, Scenario: "tour",
				Config: "low", TargetFPS: 30, Started: day(1), Match: "m", Role: "server", Source: "sdk", Sampled: true,
				Labels: map[string]string{"team": "ai"}, Settings: map[string]string{"r.Fog": ""},
			},
			State: model.RunLost, Frames: 9, MissingFrames: 2, DurationS: 0.3, FrameMS: analysis.Distribution{Count: 9, P95: 33.4}, BudgetMS: 33.3,
			Arrived: day(2), Updated: day(3).Add(time.Microsecond), Pinned: true, Excluded: true, Expired: true, Warnings: []string{"late"},
		},
		Ended: day(4), LastArrived: day(5), Partition: 15, Tracking: []byte(`{"a":1}`), Version: 2,
		Stats:   []telemetry.StatInfo{{Name: "plain"}, {Name: "Heat", Unit: "C", Better: "lower", Parent: "plain"}, {Name: "last"}},
		Renames: alias.Renames{"plain": {To: "cpu/ai", Scale: 0.5}},
	}
	f.put(record)
	f.put(nightly("r", "stale", 9))
	same(t, "the record", must(f.RunRecord(t.Context(), "r")), record)
	same(t, "the list", must(f.Runs(t.Context(), model.RunFilter{})), []model.Run{record.Run})
	same(t, "stat names", must(f.Distinct(t.Context(), "stat", model.RunFilter{})), []string{"cpu/ai", "frame_ms", "Heat", "last"})
	_, err := f.RunRecord(t.Context(), "none")
	wantKind(t, err, model.KindNotFound)
}

func TestRunFilters(t *testing.T) {
	f := newFixture(t)
	a, b, c := nightly("a", "n1", 1), nightly("b", "n2", 2), nightly("c", "n2", 3)
	b.Run.Run = telemetry.Run{
		ID: "b", Game: "2", Build: "3", Branch: "4", BuildConfig: "5", Kind: "6", Role: "7", Source: "8", Device: "9",
		Machine: "10", Scenario: "11", Config: "12", Match: "13", Started: day(2),
	}
	c.Run.State, c.Partition = model.RunLive, 3
	f.put(a, b, c)
	want := func(filter model.RunFilter, ids ...string) {
		t.Helper()
		same(t, "runs", idsOf(must(f.Runs(t.Context(), filter))), ids)
	}
	for _, filter := range []model.RunFilter{
		{ID: []string{"b", "none"}}, {Game: []string{"2"}}, {Build: []string{"3"}}, {Branch: []string{"4"}}, {BuildConfig: []string{"5"}},
		{Kind: []string{"6"}}, {Role: []string{"7"}}, {Source: []string{"8"}}, {Device: []string{"9"}}, {Traits: model.Traits{Machine: []string{"10"}}},
		{Scenario: []string{"11"}}, {Config: []string{"12"}}, {Match: []string{"13"}}, {Limit: 1, Offset: 1},
		{From: day(2).Add(time.Second), To: day(2).Add(2 * time.Second)},
	} {
		want(filter, "b")
	}
	want(model.RunFilter{}, "c", "b", "a")
	want(model.RunFilter{Offset: 1}, "b", "a")
	want(model.RunFilter{Game: []string{"keep"}, State: []string{model.RunEnded}}, "a")
	want(model.RunFilter{Traits: model.Traits{Machine: []string{""}}}, "c", "a")
	// A live run is still playing, however old its newest frame.
	want(model.RunFilter{From: day(5)}, "c")

	same(t, "devices", must(f.Distinct(t.Context(), "device", model.RunFilter{})), []string{"9", "pc"})
	same(t, "live in partition 3", len(must(f.LiveRunRecords(t.Context(), 3))), 1)
	same(t, "live in partition 0", len(must(f.LiveRunRecords(t.Context(), 0))), 0)
	_, err := f.Distinct(t.Context(), "tracking", model.RunFilter{})
	wantKind(t, err, model.KindInvalid)
}

func summaryOf(b *telemetry.Batch) analysis.Summary {
	var r analysis.Recording
	r.Append(b)
	return r.Summarize(analysis.SummaryOptions{})
}

func TestASummaryIsReplacedWhole(t *testing.T) {
	f := newFixture(t)
	b := batch("r", 10, 6, telemetry.Event{Frame: 13, Kind: "zone", Name: "crypt"})
	b.Zone, b.Stats = "hall", append(b.Stats, telemetry.Stat{Name: "Heat", Unit: "C", Better: "lower", Values: b.FrameMS})
	for _, summary := range []analysis.Summary{summaryOf(batch("r", 1, 2)), summaryOf(b)} {
		check(t, f.PutSummaries(t.Context(), map[string]analysis.Summary{"r": summary}))
		same(t, "the summary", must(f.Summaries(t.Context(), []string{"r", "none"})), map[string]analysis.Summary{"r": summary})
	}
	b.Stats = b.Stats[1:]
	same(t, "with one stat", must(f.Summaries(t.Context(), []string{"r"}, "HEAT"))["r"], summaryOf(b))
	b.Stats = nil
	same(t, "with none", must(f.Summaries(t.Context(), []string{"r"}, telemetry.FrameStat))["r"], summaryOf(b))
}
