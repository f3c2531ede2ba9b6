// Package storetest opens a real store inside a test. The test's package calls
// testenv.Main from TestMain.
package storetest

import (
	"testing"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/store"
)

// Open returns a store with its tables, in a database of its own.
func Open(t testing.TB) *store.Store {
	t.Helper()
	return OpenAt(t, testenv.ClickHouse(t))
}

// OpenAt is Open for a database that the test chose.
func OpenAt(t testing.TB, dsn string) *store.Store {
	t.Helper()
	db, err := store.Open(t.Context(), store.Options{DSN: dsn})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	if err := db.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	return db
}
