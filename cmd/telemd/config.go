package main

import (
	"cmp"
	"errors"

	"github.com/telemd/telemd/internal/daemon/config"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

type configCmd struct {
	Check configCheckCmd `cmd:"" help:"Check a config file, without a daemon."`
}

type configCheckCmd struct {
	jsonFlag
	File   string `arg:"" optional:"" help:"The file."`
	Config string `env:"TELEMD_CONFIG" placeholder:"FILE" help:"The file, as serve takes it."`
}

func (c *configCheckCmd) Run(e *env) error {
	file := cmp.Or(c.File, c.Config)
	if file == "" {
		return errors.New("name the file to check")
	}
	if _, err := config.Load(file); err != nil {
		return err
	}
	return c.print(e, map[string]any{"file": file, "valid": true}, func() error {
		e.printf("%s is valid. Restart the daemon to use it; `telemd analyze` then replays stored runs under it.\n", plaintext.Line(file))
		return nil
	})
}
