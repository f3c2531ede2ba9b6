package main

import (
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/store/backup"
)

type restoreCmd struct {
	whereFlags
	jsonFlag
	File string `arg:"" help:"A file that backup wrote."`
}

func (c *restoreCmd) Run(e *env) error {
	result, err := backup.Restore(e.ctx, c.options(e, c.File))
	if err != nil {
		return err
	}
	return c.print(e, result, func() error {
		if c.ClickHouse != "" {
			e.printf("Restored into the outside ClickHouse. Runs: %d. Start the daemon with the same --clickhouse.\n", result.Runs)
			return nil
		}
		e.printf("Restored into %s. Runs: %d. Start the daemon with `telemd serve --data %[1]s`.\n", plaintext.Line(c.Data), result.Runs)
		return nil
	})
}
