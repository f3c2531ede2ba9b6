package main

import (
	"os"
	"path/filepath"
	"time"

	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/store/backup"
)

type backupCmd struct {
	dataFlag
	binaryFlag
	jsonFlag
	File string `arg:"" optional:"" default:"." help:"The zip file to write, or a folder to put a dated one in."`
}

func (c *backupCmd) Run(e *env) error {
	file := c.File
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		file = filepath.Join(file, time.Now().UTC().Format("telemd-20060102-150405.zip"))
	}
	result, err := backup.Create(e.ctx, backup.Options{DataDir: c.Data, File: file, Binary: c.ClickHouseBinary, Progress: e.stderr})
	if err != nil {
		return err
	}
	return c.print(e, result, func() error {
		e.printf("Wrote %s (%.1f MB). Runs: %d.\n", plaintext.Line(result.File), float64(result.Bytes)/(1<<20), result.Runs)
		return nil
	})
}
