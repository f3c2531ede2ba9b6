package main

import (
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/store/backup"
)

type restoreCmd struct {
	dataFlag
	binaryFlag
	jsonFlag
	File string `arg:"" help:"A file that backup wrote."`
}

func (c *restoreCmd) Run(e *env) error {
	result, err := backup.Restore(e.ctx, backup.Options{DataDir: c.Data, File: c.File, Binary: c.ClickHouseBinary, Progress: e.stderr})
	if err != nil {
		return err
	}
	return c.print(e, result, func() error {
		e.printf("Restored into %s. Runs: %d. Start the daemon with `telemd serve --data %[1]s`.\n", plaintext.Line(c.Data), result.Runs)
		return nil
	})
}
