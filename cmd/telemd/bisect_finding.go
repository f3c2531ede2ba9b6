package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/experiment/bisect/hunt"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/wait"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// namesOf returns what an end may be called: as the user said, or else by a build's commit or name.
func namesOf(given string, build *model.BuildRef) []string {
	if given != "" {
		return []string{given}
	}
	return slices.Compact(append(lists.Optional(build.Commit), build.Build))
}

// adoptFinding fills in whatever the flags leave open from a regression.
func (c *bisectCmd) adoptFinding(e *env, opts *hunt.Options) (model.Shift, error) {
	if c.Local {
		return model.Shift{}, errors.New("--finding needs the daemon; leave out --local, or name the ends with --good and --bad")
	}
	daemon, err := c.ProvideClient()
	if err != nil {
		return model.Shift{}, err
	}
	found, err := awaitRegression(e, daemon, c.Finding)
	shift, series := found.Shift, found.Series
	switch {
	case client.IsStatus(err, http.StatusNotFound):
		return shift, fmt.Errorf("there is no finding %q; `telemd findings --rule regression` lists those that can be bisected", c.Finding)
	case err != nil:
		return shift, err
	case !found.Worse || shift.LastGood == nil || shift.FirstBad == nil:
		return shift, fmt.Errorf("%s is no regression between two builds, so there is nothing to bisect", c.Finding)
	case shift.Kind == api.ShiftDrift:
		e.warn("this rise built up over several builds, so there may be no one culprit")
		shift.FirstBad = &found.Reached
	}
	c.Game = cmp.Or(c.Game, series.Game)
	c.Metric, c.Zone = cmp.Or(c.Metric, shift.Metric), cmp.Or(c.Zone, shift.MeasuredIn)
	opts.Series = telemetry.Run{Config: series.Config}
	if percent, _ := shift.Percent(); percent != 0 {
		opts.TolerancePct = min(opts.TolerancePct, math.Ceil(10*math.Abs(percent)/2)/10)
	}
	e.warn("%s", shift.Title)
	return shift, nil
}

var findingID = regexp.MustCompile(`^f-[0-9a-f]{16}$`)

// awaitRegression allows for the seconds between the gate naming a finding and the daemon storing it.
func awaitRegression(e *env, daemon *client.Client, id string) (model.ShiftRecord, error) {
	const tries, pause = 60, 500 * time.Millisecond
	for try := 1; ; try++ {
		found, err := daemon.Regression(e.ctx, id)
		if !client.IsStatus(err, http.StatusNotFound) || !findingID.MatchString(id) || try == tries {
			return found, err
		}
		if try == 1 {
			e.warn("waiting up to %s for the daemon to store the finding", tries*pause)
		}
		if err := wait.For(e.ctx, pause); err != nil {
			return found, err
		}
	}
}
