package main

import (
	"os"
	"path/filepath"
	"time"

	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/store/backup"
)

// whereFlags say where a daemon's data is.
type whereFlags struct {
	dataFlag
	binaryFlag
	ClickHouse        string `env:"TELEMD_CLICKHOUSE" name:"clickhouse" placeholder:"DSN" help:"Use this outside ClickHouse in place of the data folder."`
	ClickHouseCluster string `env:"TELEMD_CLICKHOUSE_CLUSTER" name:"clickhouse-cluster" placeholder:"NAME" help:"The cluster that the daemon shards over."`
}

func (f whereFlags) options(e *env, file string) backup.Options {
	return backup.Options{DataDir: f.Data, File: file, DSN: f.ClickHouse, Cluster: f.ClickHouseCluster, Binary: f.ClickHouseBinary, Progress: e.stderr}
}

type backupCmd struct {
	whereFlags
	jsonFlag
	File string `arg:"" optional:"" default:"." help:"The zip file to write, or a folder to put a dated one in."`
}

func (c *backupCmd) Run(e *env) error {
	file := c.File
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		file = filepath.Join(file, time.Now().UTC().Format("telemd-20060102-150405.zip"))
	}
	result, err := backup.Create(e.ctx, c.options(e, file))
	if err != nil {
		return err
	}
	return c.print(e, result, func() error {
		e.printf("Wrote %s (%.1f MB). Runs: %d.\n", plaintext.Line(result.File), float64(result.Bytes)/(1<<20), result.Runs)
		return nil
	})
}
