package main

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/runs/importer"
)

type watchCmd struct {
	serverFlags
	jsonFlag
	Dir string `arg:"" help:"The folder that the game or the overlay logs to."`
	captureFlags
	PathPattern string        `placeholder:"PATTERN" help:"Label files by their paths, as in '{machine}/*.csv'."`
	Idle        time.Duration `default:"30s" placeholder:"TIME" help:"End the run of a log that has not grown for this long."`
	Sensors     bool          `help:"Add this machine's power, heat and clocks to the logs that grow, as sample does."`
	sysrootFlag
	runFlags
}

func (c *watchCmd) Run(e *env, daemon *client.Client) error {
	var loops []func(context.Context) error
	if c.Sensors {
		sample, err := c.startSensors(e, daemon)
		if err != nil {
			return err
		}
		loops = append(loops, sample)
	}
	opts := c.options(c.run())
	opts.PathPattern = c.PathPattern
	switch err := checkRun(opts.Run); {
	case err != nil:
		return err
	case c.ID != "":
		return errors.New("each file is a run of its own, so watch takes no --id")
	case c.Idle < time.Second:
		return errors.New("give --idle at least 1s")
	}
	into, err := importer.Remote(e.ctx, daemon, opts)
	if err != nil {
		return err
	}
	watcher := &importer.Watcher{
		Importer: into, Poll: 500 * time.Millisecond, Idle: c.Idle, Note: e.warn,
		Done: func(path string, imported api.Imported) {
			noteImported(e, path, imported)
			if c.JSON {
				_ = json.NewEncoder(e.stdout).Encode(imported)
			} else if !imported.Known {
				e.printf("%s: %d frames, %s/runs/%s\n", plaintext.Line(path), imported.Frames, daemon.URL(), imported.Run)
			}
		},
	}
	return together(e.ctx, append(loops, func(ctx context.Context) error { return watcher.Watch(ctx, c.Dir) })...)
}
