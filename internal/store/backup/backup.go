// Package backup copies telemd's data to one file, and back.
package backup

import (
	"archive/zip"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/telemd/telemd/internal/lib/atomicfile"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/internal/store/engine"
)

// Options names a data folder and a backup's file.
type Options struct {
	DataDir, File string
	// DSN, if set, is the outside ClickHouse that holds the data in place of DataDir, and Cluster its shards.
	DSN, Cluster string
	// Binary is the official ClickHouse to run, if the daemon runs one.
	Binary string
	// Progress shows the engine's download, if it has to be fetched.
	Progress io.Writer
}

// Result describes a backup.
type Result struct {
	File  string `json:"file"`
	Bytes int64  `json:"bytes"`
	Runs  uint64 `json:"runs"`
}

// Create backs up a data folder or an outside database, whether or not a daemon is running on it.
func Create(ctx context.Context, opts Options) (result Result, err error) {
	if opts.DSN != "" {
		return createFromOutside(ctx, opts)
	}
	dir, err := filepath.Abs(engine.Folder(opts.DataDir))
	if err != nil {
		return result, err
	}
	if err := checkSource(dir, opts); err != nil {
		return result, err
	}
	db, closeAll, err := open(ctx, dir, opts)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, closeAll()) }()
	if result.Runs, _, err = db.CountRuns(ctx); err != nil {
		return result, fmt.Errorf("cannot read the runs in %s: %w", opts.DataDir, err)
	}
	// The engine may write nowhere else.
	staged := filepath.Join(engine.BackupFolder(dir), rand.Text())
	defer os.RemoveAll(staged)
	if err := db.BackUp(ctx, staged); err != nil {
		return result, fmt.Errorf("the backup failed: %w; check that there is room for a copy of the data in %s", err, opts.DataDir)
	}
	if err := atomicfile.Fill(opts.File, func(w io.Writer) error { return pack(ctx, w, os.DirFS(staged)) }); err != nil {
		return result, fmt.Errorf("cannot write the backup: %w", err)
	}
	return result, result.describe(opts.File)
}

// checkSource finds the mistakes that would otherwise show only after the long part.
func checkSource(dir string, opts Options) error {
	// The logins stay behind when the engine's folder is moved away.
	_, _, loginsErr := engine.Logins(dir)
	_, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(loginsErr, fs.ErrNotExist) {
		return fmt.Errorf("%s holds no data of the built-in ClickHouse; name the daemon's folder with --data, or its outside ClickHouse with --clickhouse", opts.DataDir)
	} else if loginsErr != nil {
		return fmt.Errorf("%w; run this as the daemon's user", loginsErr)
	}
	return checkTarget(opts.File)
}

func checkTarget(file string) error {
	if _, err := os.Lstat(file); err == nil {
		return fmt.Errorf("%s exists already; name a new file", file)
	}
	probe, err := os.CreateTemp(filepath.Dir(file), ".telemd-backup")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", filepath.Dir(file), errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// open uses the daemon's engine if one runs in dir, and otherwise starts one.
func open(ctx context.Context, dir string, opts Options) (db *store.Store, closeAll func() error, err error) {
	stop := func() error { return nil }
	if !engine.Running(dir) {
		own, err := engine.Start(ctx, engine.Options{Dir: dir, Binary: opts.Binary, Progress: opts.Progress})
		if err != nil {
			return nil, nil, err
		}
		stop = own.Stop
	}
	dsn, _, err := engine.Logins(dir)
	if err == nil {
		db, err = store.Open(ctx, store.Options{DSN: dsn})
	}
	if err != nil {
		return nil, nil, errors.Join(err, stop())
	}
	return db, func() error { return errors.Join(db.Close(), stop()) }, nil
}

// pack zips the engine's folder, which its own build cannot do. The files are
// compressed already, so they are only stored, with their checksums.
func pack(ctx context.Context, w io.Writer, staged fs.FS) error {
	archive := zip.NewWriter(w)
	err := fs.WalkDir(staged, ".", func(name string, entry fs.DirEntry, err error) error {
		err = errors.Join(err, ctx.Err())
		if err != nil || entry.IsDir() {
			return err
		}
		from, err := staged.Open(name)
		if err != nil {
			return err
		}
		defer from.Close()
		to, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err == nil {
			_, err = io.Copy(to, from)
		}
		return err
	})
	return errors.Join(err, archive.Close())
}

func (r *Result) describe(file string) error {
	info, err := os.Stat(file)
	if err == nil {
		r.File, r.Bytes = file, info.Size()
	}
	return err
}
