package main

import (
	"cmp"
	"fmt"
	"math"
	"os"

	"github.com/alecthomas/kong"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/model"
)

type levelCmd struct {
	List   levelListCmd   `cmd:"" default:"withargs" help:"List the levels that have a picture."`
	Set    levelSetCmd    `cmd:"" help:"Give the map a level's picture and its world bounds."`
	Delete levelDeleteCmd `cmd:"" help:"Take a level's picture away."`
}

type levelListCmd struct {
	serverFlags
	jsonFlag
	Game []string `sep:"none" help:"Only this game's."`
}

func (c *levelListCmd) Run(e *env, daemon *client.Client) error {
	levels, err := client.Get[[]model.Level](e.ctx, daemon, "/levels", api.LevelFilter{Game: c.Game})
	if err != nil {
		return err
	}
	return c.print(e, levels, func() error { return printLevels(e, levels...) })
}

// levelFlags name one level.
type levelFlags struct {
	serverFlags
	jsonFlag
	Game     string `required:"" help:"The game."`
	Scenario string `help:"Only for the maps of this scenario."`
	Zone     string `help:"Only for the maps of this zone, in a game whose zones are levels of their own."`
}

func (f levelFlags) key() model.LevelKey {
	return model.LevelKey{Game: f.Game, Scenario: f.Scenario, Zone: f.Zone}
}

// numbers is a flag's value that may start with a minus sign.
type numbers string

func (n *numbers) Decode(ctx *kong.DecodeContext) error {
	if token := ctx.Scan.Pop(); !token.IsEOL() {
		*n = numbers(token.String())
	}
	return nil
}

type levelSetCmd struct {
	levelFlags
	Picture string  `arg:"" help:"A PNG or JPEG of the level from above, with x growing to the right."`
	Bounds  numbers `required:"" placeholder:"MIN_X,MIN_Y,MAX_X,MAX_Y" help:"Where its edges lie, in pos/x and pos/y."`
	YDown   bool    `name:"y-down" help:"y grows from the picture's top to its bottom."`
}

func (c *levelSetCmd) Run(e *env, daemon *client.Client) error {
	picture, err := os.ReadFile(c.Picture)
	if err != nil {
		return err
	}
	level, err := daemon.SetLevel(e.ctx, api.LevelRequest{LevelKey: c.key(), Bounds: string(c.Bounds), YDown: c.YDown}, picture)
	if err != nil {
		return err
	}
	const mostStretch = 0.05
	if width, height := level.MaxX-level.MinX, level.MaxY-level.MinY; math.Abs(math.Log(width/height*float64(level.Height)/float64(level.Width))) > mostStretch {
		e.warn("the picture is %d by %d pixels and its bounds are %g by %g, so it will be stretched; check their order", level.Width, level.Height, width, height)
	}
	return c.print(e, level, func() error {
		err := printLevels(e, level)
		e.printf("\n%s/map?%s\n", daemon.URL(), api.EncodeQuery(level.LevelKey).Encode())
		return err
	})
}

type levelDeleteCmd struct{ levelFlags }

func (c *levelDeleteCmd) Run(e *env, daemon *client.Client) error {
	level, err := daemon.DeleteLevel(e.ctx, c.key())
	if err != nil {
		return err
	}
	return c.print(e, level, func() error {
		e.printf("Deleted the picture.\n")
		return nil
	})
}

func printLevels(e *env, levels ...model.Level) error {
	const none = "No level has a picture. `telemd level set` gives it one."
	return printList(e, none, []string{"GAME", "SCENARIO", "ZONE", "PIXELS", "BOUNDS", "Y GROWS"}, levels, func(l model.Level) []string {
		return []string{
			l.Game, cmp.Or(l.Scenario, "(any)"), cmp.Or(l.Zone, "(any)"), fmt.Sprintf("%dx%d", l.Width, l.Height),
			fmt.Sprintf("%g,%g,%g,%g", l.MinX, l.MinY, l.MaxX, l.MaxY), map[bool]string{true: "down", false: "up"}[l.YDown],
		}
	})
}
