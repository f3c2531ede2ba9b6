package main

import (
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/daemon/doctor"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

// doctorCmd takes the flags of serve, and checks the daemon that they describe.
type doctorCmd struct {
	dataFlag
	daemonFlags
	jsonFlag
	Server string `env:"TELEMD_SERVER" placeholder:"URL" help:"The daemon's address, if it is not that of --listen."`
	Token  string `env:"TELEMD_TOKEN" help:"A token, if the data folder has none."`
}

func (c *doctorCmd) Run(e *env) error {
	opts, configErr := c.options(e, c.Data)
	checks := doctor.Examine(e.ctx, doctor.Options{
		Daemon: opts, ConfigFile: c.Config, ConfigErr: configErr, Server: c.Server, Token: c.Token, Now: time.Now(),
	})
	err := c.print(e, checks, func() error {
		for _, check := range checks {
			e.printf("%-4s  %-10s  %s\n", strings.ToUpper(string(check.Result)), check.Name, plaintext.Line(check.Detail))
		}
		return nil
	})
	if err == nil && slices.ContainsFunc(checks, func(check doctor.Check) bool { return check.Result == doctor.Fail }) {
		return exitError
	}
	return err
}
