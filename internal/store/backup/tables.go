package backup

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/telemd/telemd/internal/store"
)

// indexFile marks a backup that holds each table's rows, where the other kind holds the engine's own files.
// Rows can be read from and written to any server, since they cross the connection.
const indexFile = "telemd.json"

type index struct {
	// Format is the newest migration that the tables have had.
	Format uint32            `json:"format"`
	Rows   map[string]uint64 `json:"rows"`
}

func tableFile(table string) string { return table + ".native.zst" }

func holdsRows(archive fs.FS) bool {
	_, err := fs.Stat(archive, indexFile)
	return err == nil
}

func dumpTables(ctx context.Context, db *store.Store, w io.Writer) error {
	format, tables, err := db.Tables(ctx)
	if err != nil {
		return err
	}
	archive, contents := zip.NewWriter(w), index{Format: format, Rows: map[string]uint64{}}
	for _, table := range tables {
		if contents.Rows[table.Name], err = dumpTable(ctx, db, table, archive); err != nil {
			return fmt.Errorf("%s: %w", table.Name, err)
		}
	}
	entry, err := archive.Create(indexFile)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(entry).Encode(contents), archive.Close())
}

func dumpTable(ctx context.Context, db *store.Store, table store.Table, archive *zip.Writer) (rows uint64, err error) {
	entry, err := archive.CreateHeader(&zip.FileHeader{Name: tableFile(table.Name), Method: zip.Store})
	if err != nil {
		return 0, err
	}
	packed, err := zstd.NewWriter(entry)
	if err != nil {
		return 0, err
	}
	rows, err = db.Dump(ctx, table, packed)
	return rows, errors.Join(err, packed.Close())
}

func loadTables(ctx context.Context, db *store.Store, archive fs.FS) error {
	var contents index
	text, err := fs.ReadFile(archive, indexFile)
	if err != nil || json.Unmarshal(text, &contents) != nil || contents.Format == 0 {
		return fmt.Errorf("its %s is not one that `telemd backup` wrote", indexFile)
	}
	return db.Fill(ctx, contents.Format, func() error {
		for _, table := range slices.Sorted(maps.Keys(contents.Rows)) {
			rows, err := loadTable(ctx, db, table, archive)
			if err != nil {
				return err
			}
			if rows != contents.Rows[table] {
				return fmt.Errorf("it has %d rows of %s, and should have %d; use another copy", rows, table, contents.Rows[table])
			}
		}
		return nil
	})
}

func loadTable(ctx context.Context, db *store.Store, table string, archive fs.FS) (rows uint64, err error) {
	entry, err := archive.Open(tableFile(table))
	if err != nil {
		return 0, err
	}
	defer entry.Close()
	unpacked, err := zstd.NewReader(entry)
	if err != nil {
		return 0, err
	}
	defer unpacked.Close()
	return db.Load(ctx, table, unpacked)
}
