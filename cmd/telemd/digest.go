package main

import (
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/present/report"
)

type digestCmd struct {
	serverFlags
	jsonFlag
	Game  string `help:"The game. It may be left out if there is only one."`
	Since moment `placeholder:"TIME" help:"When the period starts, such as 7d or 2026-03-02. The default is a week before its end."`
	Until moment `placeholder:"TIME" help:"When it ends. The default is now."`
	traitFlags
}

func (c *digestCmd) Run(e *env, daemon *client.Client) error {
	digest, err := client.Get[api.Digest](e.ctx, daemon, "/digest", api.DigestRequest{
		Game: c.Game, Since: c.Since.Time, Until: c.Until.Time, Traits: c.traits(),
	})
	if err != nil {
		return err
	}
	return c.print(e, digest, func() error {
		e.printf("%s", report.DigestMarkdown(digest, daemon.URL()))
		return nil
	})
}
