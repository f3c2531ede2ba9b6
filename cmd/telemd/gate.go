package main

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/lib/wait"
	"github.com/telemd/telemd/internal/present/report"
)

const (
	defaultGateWait = 10 * time.Minute
	longestFlush    = 30 * time.Second
)

type gateCmd struct {
	serverFlags
	verdictFlags
	Game       string         `required:"" help:"The game."`
	Build      string         `required:"" help:"The build to judge."`
	Branch     string         `help:"The build's branch, if it was run on several."`
	Kind       string         `enum:"nightly,bench" default:"nightly" help:"The kind of runs to judge: nightly or bench."`
	Baseline   string         `placeholder:"BUILD" help:"Judge against this build alone."`
	Against    string         `placeholder:"BRANCH" help:"Judge against this branch's history, such as main."`
	ExpectRuns int            `placeholder:"N" help:"Wait until the build has this many runs in all."`
	Wait       *time.Duration `placeholder:"DURATION" help:"How long to wait for runs, such as 30m. The default is 10m, and then only for live or expected ones."`
}

func (c *gateCmd) Run(e *env, daemon *client.Client) error {
	verdict, err := c.await(e, daemon)
	if err != nil {
		return err
	}
	return c.deliver(e, verdict, report.Options{Server: daemon.URL()})
}

// await asks until nothing more is to come, or the time is up.
func (c *gateCmd) await(e *env, daemon *client.Client) (api.Verdict, error) {
	const firstPause, longestPause = 250 * time.Millisecond, 10 * time.Second
	deadline, said := time.Now().Add(defaultGateWait), ""
	if c.Wait != nil {
		deadline = time.Now().Add(*c.Wait)
	}
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		v, err := c.ask(e.ctx, daemon)
		reason := c.awaited(v)
		// A daemon that restarts during a long wait must not fail the night's job.
		if said != "" && (errors.Is(err, client.ErrUnreachable) || client.IsStatus(err, http.StatusServiceUnavailable)) {
			reason = err.Error()
		}
		if reason == "" || !time.Now().Before(deadline) {
			return v, err
		}
		if reason != said {
			e.warn("waiting: %s", reason)
			said = reason
		}
		if err := wait.For(e.ctx, min(pause, time.Until(deadline))); err != nil {
			return v, err
		}
	}
}

func (c *gateCmd) ask(ctx context.Context, daemon *client.Client) (api.Verdict, error) {
	// A run whose batches are all still in the queue would otherwise be overlooked.
	flushing, cancel := context.WithTimeout(ctx, longestFlush)
	defer cancel()
	behind := daemon.Flush(flushing)
	if behind != nil && flushing.Err() == nil {
		return api.Verdict{}, behind
	}
	v, err := client.Get[api.Verdict](ctx, daemon, "/gate", api.GateRequest{
		Game: c.Game, Build: c.Build, Branch: c.Branch, Kind: c.Kind, Baseline: c.Baseline, Against: c.Against, ExpectRuns: c.ExpectRuns,
	})
	if err == nil && behind != nil {
		gap := api.Gap{Kind: api.GapWaiting, Message: "the daemon is behind with its queue, which may hold more runs of this build"}
		v.Gaps = append(v.Gaps, gap)
		if v.Verdict == api.VerdictPass {
			v.Verdict, v.Headline = api.VerdictInconclusive, gap.Message
		}
	}
	return v, err
}

// awaited says what is worth waiting for. Runs that are merely missing are,
// if the user gave a time to wait and did not say how many runs to expect.
func (c *gateCmd) awaited(v api.Verdict) string {
	i := slices.IndexFunc(v.Gaps, func(gap api.Gap) bool {
		return gap.Kind == api.GapWaiting || gap.Kind == api.GapMissing && gap.Zone == "" && c.Wait != nil && c.ExpectRuns == 0
	})
	if i < 0 {
		return ""
	}
	return v.Gaps[i].Message
}
