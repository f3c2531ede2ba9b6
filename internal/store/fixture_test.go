package store

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// day is a moment in the made-up past of these tests.
func day(n int) time.Time { return time.Date(2026, 3, 1+n, 3, 0, 0, 0, time.UTC) }

// fixture is a migrated database of a test's own.
type fixture struct {
	*Store
	t testing.TB
}

func newFixture(t testing.TB) fixture {
	t.Helper()
	return fixtureAt(t, testenv.ClickHouse(t))
}

func fixtureAt(t testing.TB, dsn string) fixture {
	t.Helper()
	s, err := Open(t.Context(), Options{DSN: dsn})
	check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	check(t, s.Migrate(t.Context()))
	return fixture{s, t}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must unwraps a result that is not expected to fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateNaNs()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// nightly is the record of a run that was played, and arrived, on a day.
func nightly(id, build string, n int) RunRecord {
	return RunRecord{Ended: day(n).Add(time.Minute), LastArrived: day(n), Version: 1, Run: model.Run{
		Run:   telemetry.Run{ID: id, Game: "keep", Build: build, Branch: "main", Kind: telemetry.KindNightly, Device: "pc", Started: day(n)},
		State: model.RunEnded, Arrived: day(n), Updated: day(n),
	}}
}

func (f fixture) put(records ...RunRecord) {
	f.t.Helper()
	check(f.t, f.PutRuns(f.t.Context(), records))
}
