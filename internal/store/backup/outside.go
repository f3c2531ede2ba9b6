package backup

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/telemd/telemd/internal/lib/atomicfile"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/internal/store/engine"
)

func createFromOutside(ctx context.Context, opts Options) (result Result, err error) {
	if err := checkTarget(opts.File); err != nil {
		return result, err
	}
	db, err := store.Open(ctx, store.Options{DSN: opts.DSN, Cluster: opts.Cluster})
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	// This refuses a newer telemd's data, some of whose tables would be left out.
	if _, err := db.NeedsMigration(ctx); err != nil {
		return result, err
	}
	if format, _, err := db.Tables(ctx); err != nil {
		return result, err
	} else if format == 0 {
		return result, errors.New("that database holds no tables of telemd's; give --clickhouse the daemon's DSN")
	}
	if result.Runs, _, err = db.CountRuns(ctx); err != nil {
		return result, err
	}
	if err := atomicfile.Fill(opts.File, func(w io.Writer) error { return dumpTables(ctx, db, w) }); err != nil {
		return result, fmt.Errorf("the backup failed: %w", err)
	}
	return result, result.describe(opts.File)
}

func restoreToOutside(ctx context.Context, opts Options) (result Result, err error) {
	if err := verify(opts.File); err != nil {
		return result, err
	}
	db, err := store.Open(ctx, store.Options{DSN: opts.DSN, Cluster: opts.Cluster})
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := loadOutside(ctx, db, opts); err != nil {
		return result, fmt.Errorf("cannot restore %s: %w", opts.File, err)
	}
	if result.Runs, _, err = db.CountRuns(ctx); err != nil {
		return result, err
	}
	return result, result.describe(opts.File)
}

func loadOutside(ctx context.Context, db *store.Store, opts Options) error {
	archive, err := zip.OpenReader(opts.File)
	if err != nil {
		return err
	}
	defer archive.Close()
	if holdsRows(archive) {
		return loadTables(ctx, db, archive)
	}
	// Only an engine can read an engine's files, so one turns them into rows, beside the backup.
	scratch, err := os.MkdirTemp(filepath.Dir(opts.File), "restoring-")
	if err == nil {
		defer os.RemoveAll(scratch)
		scratch, err = filepath.Abs(scratch)
	}
	if err != nil {
		return err
	}
	rows := filepath.Join(scratch, "rows.zip")
	err = load(ctx, engine.Folder(scratch), opts, func(own *store.Store) error {
		return atomicfile.Fill(rows, func(w io.Writer) error { return dumpTables(ctx, own, w) })
	})
	if err != nil {
		return err
	}
	opts.File = rows
	return loadOutside(ctx, db, opts)
}
