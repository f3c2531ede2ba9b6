package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
)

// startSensors gives the watched runs this machine's name, by which the readings find them. It returns the sampler's loop.
func (c *watchCmd) startSensors(e *env, daemon *client.Client) (sample func(context.Context) error, err error) {
	if strings.Contains(c.PathPattern, "{machine}") {
		return nil, errors.New("--sensors reads this machine, so it cannot go with {machine} in --path-pattern; run `telemd sample` on each machine instead")
	}
	machine, _, err := c.sensors(e.ctx)
	if err != nil {
		return nil, err
	}
	if c.Machine, err = machineName(c.Machine, !c.isPrivate(daemon), os.Hostname); err != nil {
		return nil, err
	}
	s := newSampler(e, daemon, machine, api.ReadingsTarget{Machine: c.Machine, Game: c.Game})
	s.Note = func(format string, args ...any) {
		// A watched log always names its machine.
		if fmt.Sprintf(format, args...) != api.NoteUnnamed {
			e.warn(format, args...)
		}
	}
	return s.Run, nil
}

// together runs loops until ctx is done or one of them fails.
func together(ctx context.Context, loops ...func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, loop := range loops {
		group.Go(func() error { return loop(ctx) })
	}
	return group.Wait()
}
