package backup

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/internal/store/engine"
)

// Restore makes a backup the data of a folder, or an outside database, that has none. In a
// folder it works beside the final place and then renames, so a failure leaves nothing behind.
func Restore(ctx context.Context, opts Options) (result Result, err error) {
	if opts.DSN != "" {
		return restoreToOutside(ctx, opts)
	}
	dir := engine.Folder(opts.DataDir)
	if _, err := os.Lstat(dir); err == nil {
		return result, fmt.Errorf("%s holds data already; restore into a new folder, or stop the daemon and move %s away", opts.DataDir, dir)
	}
	if err := verify(opts.File); err != nil {
		return result, err
	}
	if err := os.MkdirAll(opts.DataDir, 0o700); err != nil {
		return result, err
	}
	scratch, err := os.MkdirTemp(opts.DataDir, "restoring-")
	if err == nil {
		defer os.RemoveAll(scratch)
		scratch, err = filepath.Abs(scratch)
	}
	if err != nil {
		return result, err
	}
	err = load(ctx, engine.Folder(scratch), opts, func(db *store.Store) (err error) {
		result.Runs, _, err = db.CountRuns(ctx)
		return err
	})
	if err != nil {
		return result, fmt.Errorf("cannot restore %s: %w", opts.File, err)
	}
	if err := engine.Move(engine.Folder(scratch), dir); err != nil {
		return result, err
	}
	return result, result.describe(opts.File)
}

// verify reads the whole file against its checksums, so that damage shows now
// and not in some query months later.
func verify(file string) error {
	archive, err := zip.OpenReader(file)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return err
	} else if err != nil {
		return fmt.Errorf("%s is not a telemd backup, or is cut short; give a file that `telemd backup` wrote, as it wrote it", file)
	}
	defer archive.Close()
	if _, err := fs.Stat(archive, ".backup"); err != nil && !holdsRows(archive) {
		return fmt.Errorf("%s is a zip file, but not a telemd backup", file)
	}
	for _, entry := range archive.File {
		content, err := entry.Open()
		if err == nil {
			_, err = io.Copy(io.Discard, content)
			_ = content.Close()
		}
		if err != nil {
			return fmt.Errorf("%s is damaged (%s: %w); use another copy", file, entry.Name, err)
		}
	}
	return nil
}

// load restores the backup into a new engine in dir, and lends that to use.
func load(ctx context.Context, dir string, opts Options, use func(*store.Store) error) (err error) {
	db, closeAll, err := open(ctx, dir, opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeAll()) }()
	archive, err := zip.OpenReader(opts.File)
	if err != nil {
		return err
	}
	defer archive.Close()
	if holdsRows(archive) {
		err = loadTables(ctx, db, archive)
	} else {
		err = loadFiles(ctx, db, archive, filepath.Join(engine.BackupFolder(dir), "restore"))
	}
	if err != nil {
		return err
	}
	return use(db)
}

func loadFiles(ctx context.Context, db *store.Store, archive fs.FS, unpacked string) error {
	defer os.RemoveAll(unpacked)
	if err := os.CopyFS(unpacked, archive); err != nil {
		return err
	}
	if err := db.Restore(ctx, unpacked); err != nil {
		return err
	}
	// This refuses a newer telemd's data. The daemon brings an older one's up to date.
	_, err := db.NeedsMigration(ctx)
	return err
}
