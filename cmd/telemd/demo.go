package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon"
	"github.com/telemd/telemd/internal/demo"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/sim"
)

// playtestRound is how long one game of the demo's playtest lasts.
const playtestRound = 10 * time.Minute

type demoCmd struct {
	// Neither reads the environment, which may point at a team's real data.
	Server string `placeholder:"URL" help:"Play into this daemon, rather than start one."`
	Data   string `placeholder:"DIR" help:"Where to keep the data. The default is telemd/demo in your cache folder."`

	Token    string        `env:"TELEMD_TOKEN" help:"A token, for a daemon that asks for one."`
	Playtest time.Duration `default:"1h" placeholder:"DURATION" help:"How long the live playtest goes on; 0 plays none. The default is 1h."`
	Small    bool          `help:"Load a shorter history of shorter runs."`
	daemonFlags
}

func (c *demoCmd) Run(e *env) error {
	if c.Playtest != 0 && c.Playtest < time.Second {
		return fmt.Errorf("--playtest is %v; give 0, or at least 1s", c.Playtest)
	}
	if c.Server != "" {
		return c.play(e.ctx, e, c.Server)
	}
	if c.Data == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("there is no cache folder (%w); name a folder with --data", err)
		}
		c.Data = filepath.Join(cache, "telemd", "demo")
	}
	opts, err := c.options(e, c.Data)
	if err != nil {
		return err
	}
	d, err := daemon.Start(e.ctx, opts)
	if err != nil {
		return err
	}
	e.warn("the demo's data is in %s; Ctrl-C stops it", c.Data)

	// The daemon outlasts the games, so that they can end their runs.
	serving, stopServing := context.WithCancel(context.WithoutCancel(e.ctx))
	group, ctx := errgroup.WithContext(e.ctx)
	group.Go(func() error { return d.Wait(serving) })
	group.Go(func() error {
		defer stopServing()
		err := c.play(ctx, e, d.URL())
		if err == nil {
			<-ctx.Done()
		}
		return err
	})
	return group.Wait()
}

// play loads the history and plays the playtest, side by side. Being interrupted is no error.
func (c *demoCmd) play(ctx context.Context, e *env, url string) error {
	server, err := client.New(client.Options{URL: url, Token: c.Token})
	if err != nil {
		return err
	}
	stored, err := server.Runs(ctx, model.RunFilter{Game: []string{demo.Game}, Kind: []string{"nightly"}})
	if err != nil {
		return err
	}
	schedule := demo.Full(time.Now())
	if c.Small {
		schedule = demo.Small(time.Now())
	}
	schedule, missing := schedule.Resume(stored)
	e.printf("The demo is at %s. All its runs are simulated.\n", server.URL())

	group, playing := errgroup.WithContext(ctx)
	group.Go(func() error { return c.playtest(playing, server, schedule) })
	group.Go(func() error {
		began := time.Now()
		if err := loadHistory(playing, server, missing); err != nil {
			return err
		}
		e.warn("%d nights of history are ready (%d runs added in %.0f s): %s/builds?game=%s",
			schedule.Nights, len(missing), time.Since(began).Seconds(), server.URL(), demo.Game)
		if err := loadFleet(playing, server, schedule); err != nil {
			return err
		}
		e.warn("a playtest on mixed hardware is ready: %s/fleet?game=%s&build=%s", server.URL(), demo.Game, schedule.FleetBuild())
		return nil
	})
	if err := group.Wait(); ctx.Err() == nil || !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func (c *demoCmd) playtest(ctx context.Context, server *client.Client, schedule demo.Schedule) error {
	for left := c.Playtest; left >= time.Second; left -= playtestRound {
		games := schedule.Playtest(time.Now(), min(left, playtestRound).Seconds())
		for i := range games {
			games[i].Realtime = true
		}
		if _, err := playGames(ctx, server, games); err != nil {
			return err
		}
	}
	return nil
}

// loadFleet sends the runs of the open playtest that the daemon lacks.
func loadFleet(ctx context.Context, server *client.Client, schedule demo.Schedule) error {
	stored, err := server.Runs(ctx, model.RunFilter{Game: []string{demo.Game}, Build: []string{schedule.FleetBuild()}})
	if err != nil {
		return err
	}
	var ids []string
	sink := server.Sink(ctx)
	for _, b := range schedule.Fleet() {
		if !slices.ContainsFunc(stored, func(run model.Run) bool { return run.ID == b.Run.ID }) {
			if err := sink.Send(b); err != nil {
				return err
			}
			ids = append(ids, b.Run.ID)
		}
	}
	if len(ids) > 0 {
		_, err = server.WaitFinal(ctx, ids...)
	}
	return err
}

// loadHistory sends a few nights at a time, so that the live playtest never waits behind a long queue.
func loadHistory(ctx context.Context, server *client.Client, games []sim.Options) error {
	const runsAtOnce = 18
	sink := server.Sink(ctx)
	for some := range slices.Chunk(games, runsAtOnce) {
		ids := make([]string, len(some))
		for i, game := range some {
			ids[i] = game.Run.ID
		}
		if err := demo.Send(ctx, some, sink); err != nil {
			return err
		}
		if _, err := server.WaitFinal(ctx, ids...); err != nil {
			return err
		}
	}
	return nil
}
