package sdk

import (
	"cmp"
	"os"
)

// withExperiment returns the options as the variables of `telemd ab`, `bisect`
// or `tune` change them, so that a game needs no code to take part.
func (o Options) withExperiment() Options {
	id := os.Getenv("TELEMD_RUN_ID")
	if id == "" {
		return o
	}
	o.Run.ID = id
	o.Run.Game = cmp.Or(os.Getenv("TELEMD_GAME"), o.Run.Game)
	o.Run.Build = cmp.Or(os.Getenv("TELEMD_BUILD"), o.Run.Build)
	o.Run.Config = cmp.Or(os.Getenv("TELEMD_CONFIG"), o.Run.Config)
	o.Run.Kind = cmp.Or(os.Getenv("TELEMD_KIND"), o.Run.Kind)
	if url := cmp.Or(os.Getenv("TELEMD_SERVER"), os.Getenv("TELEMD_NATS_URL"), o.URL); url != o.URL {
		o.URL, o.Token = url, "" // The game's own token is for its own daemon.
	}
	o.Token = cmp.Or(os.Getenv("TELEMD_TOKEN"), o.Token)
	return o
}
