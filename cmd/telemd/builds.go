package main

import (
	"strconv"
	"time"

	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/model"
)

type buildsCmd struct {
	serverFlags
	jsonFlag
	limitFlag
	Game   []string `sep:"none" help:"Only this game's."`
	Branch []string `sep:"none" help:"Only this branch's."`
	Idle   bool     `help:"Also those of idle branches."`
	traitFlags
}

func (c *buildsCmd) Run(e *env, daemon *client.Client) error {
	limit, err := c.limit(c.JSON)
	if err != nil {
		return err
	}
	builds, err := client.Get[[]model.Build](e.ctx, daemon, "/builds", model.BuildFilter{
		Game: c.Game, Branch: c.Branch, Limit: limit, Idle: c.Idle, Traits: c.traits(),
	})
	if err != nil {
		return err
	}
	defer c.noteCut(e, len(builds), limit)
	return c.print(e, builds, func() error {
		none := c.noneOf("builds")
		return printList(e, none, []string{"GAME", "BRANCH", "BUILD", "DATE", "RUNS", "GATE", "DECK", "WHY"}, builds, func(b model.Build) []string {
			return []string{b.Game, b.Branch, b.Build, b.Time.Format(time.DateOnly), strconv.Itoa(b.Runs), b.Verdict, b.Deck, b.Headline}
		})
	})
}
