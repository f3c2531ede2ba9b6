// Package doctor checks that a daemon can run, or that a running one is well. It changes nothing.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"runtime"
	"time"

	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon"
	"github.com/telemd/telemd/internal/daemon/access"
	"github.com/telemd/telemd/internal/lib/npmpkg"
	"github.com/telemd/telemd/internal/lib/version"
)

// Result is how a check came out.
type Result string

// Only Fail keeps the daemon from its job.
const (
	OK   Result = "ok"
	Warn Result = "warn"
	Fail Result = "fail"
)

// Check is one thing that was looked at. Unless it is OK, Detail names the way out.
type Check struct {
	Name   string `json:"name"`
	Result Result `json:"result"`
	Detail string `json:"detail"`
}

// Options describes the daemon to examine.
type Options struct {
	Daemon daemon.Options
	// ConfigErr is what loading ConfigFile said.
	ConfigFile string
	ConfigErr  error
	// Server and Token default to what Daemon implies.
	Server, Token string
	Now           time.Time
}

// callTimeout bounds each call to a server.
const callTimeout = 15 * time.Second

type examination struct {
	Options
	checks []Check
}

func (x *examination) note(name string, result Result, format string, args ...any) {
	x.checks = append(x.checks, Check{Name: name, Result: result, Detail: fmt.Sprintf(format, args...)})
}

// Examine runs every check that applies.
func Examine(ctx context.Context, opts Options) []Check {
	x := &examination{Options: opts}
	x.note("telemd", OK, "%s on %s/%s", version.String(), runtime.GOOS, runtime.GOARCH)
	x.config()
	x.engine(ctx)
	x.fetchable("charts", npmpkg.UPlot(), Warn)
	x.dataFolder()
	x.access()
	x.outsideNATS(ctx)
	x.outsideClickHouse(ctx)
	if !x.daemon(ctx) {
		x.ports()
	}
	return x.checks
}

// daemon reports on the daemon, and whether one is running.
func (x *examination) daemon(ctx context.Context) (running bool) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	c, err := client.New(x.login())
	if err != nil {
		x.note("daemon", Fail, "%v", err)
		return false
	}
	status, err := c.Status(ctx)
	switch {
	case errors.Is(err, client.ErrUnreachable) && x.Server == "":
		x.note("daemon", Warn, "%v", err)
		return false
	case err != nil:
		x.note("daemon", Fail, "%v", err)
		return x.Server != "" || client.IsStatus(err, http.StatusUnauthorized)
	}
	x.note("daemon", OK, "%s at %s; runs: %d, live: %d, queued batches: %d", status.Version, c.URL(), status.Runs, status.LiveRuns, status.Queue.Batches)
	if status.Version != version.String() {
		x.note("daemon", Warn, "it is version %s, and this command is %s; restart it after an upgrade", status.Version, version.String())
	}
	for _, problem := range status.Problems {
		x.note("daemon", Fail, "%s", problem)
	}
	if len(status.Refused) > 0 && x.Now.Sub(status.Refused[0].Time) < 24*time.Hour {
		newest := status.Refused[0]
		x.note("senders", Warn, "%s was refused: %s; `telemd status` lists more", cmp.Or(newest.Sender, newest.Subject), newest.Reason)
	}
	return true
}

func (x *examination) login() client.Options {
	if x.Server != "" {
		// The folder's tokens are not for an address that may be another daemon's.
		login := client.Options{URL: x.Server, Token: x.Token}
		certificate, err := x.certificate()
		if address, _ := url.Parse(x.Server); err == nil && address != nil && address.Scheme == "https" {
			login.HTTP = trusting(certificate, address.Hostname())
		}
		return login
	}
	host, port, _ := net.SplitHostPort(x.Daemon.Listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	saved, _ := access.Saved(x.Daemon.DataDir) // The access check reports it.
	login := client.Options{URL: net.JoinHostPort(host, port), Token: cmp.Or(x.Token, x.Daemon.Access.Tokens[access.Read], saved[access.Read])}
	if certificate, err := x.certificate(); err == nil {
		login.URL, login.HTTP = "https://"+login.URL, trusting(certificate, host)
	}
	return login
}
