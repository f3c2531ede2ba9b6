package command

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/telemetry"
)

// sendTokenVariable holds a daemon's send token, for a caller whose own token cannot fetch it.
const sendTokenVariable = "TELEMD_SEND_TOKEN"

// secrets would let a game do more than send.
var secrets = []string{
	"TELEMD_TOKEN", "TELEMD_READ_TOKEN", "TELEMD_ADMIN_TOKEN", "TELEMD_CLICKHOUSE", "TELEMD_CLICKHOUSE_READER", "TELEMD_NATS", "TELEMD_NATS_CREDS",
}

func withoutSecrets(env []string) []string {
	return slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(secrets, strings.ToUpper(name))
	})
}

// connect asks the daemon how a game is to reach it.
func (r *Runner) connect(ctx context.Context) (err error) {
	r.sending, err = client.Get[api.Sending](ctx, r.opts.Daemon, "/sending", nil)
	switch {
	case client.IsStatus(err, http.StatusForbidden):
		return errors.New("an experiment reads its runs back, which the send token may not do; give the admin token, and the command gets the send token alone")
	case client.IsStatus(err, http.StatusNotFound):
		return errors.New("the daemon at " + r.opts.Daemon.URL() + " is too old for experiments; upgrade it, or give --local")
	case err != nil:
		return err
	}
	r.sending.Token = cmp.Or(r.sending.Token, strings.TrimSpace(os.Getenv(sendTokenVariable)))
	if r.sending.TokensOn && r.sending.Token == "" {
		return errors.New("the command needs a token that can only send; give telemd the admin token, or set " + sendTokenVariable + " as well")
	}
	r.sending.NATSURL = reachable(r.sending.NATSURL, r.opts.Daemon.URL())
	return nil
}

// reachable gives a NATS server that listens on every address the name by which its daemon was reached.
func reachable(natsURL, server string) string {
	nats, err := url.Parse(natsURL)
	daemon, daemonErr := url.Parse(server)
	if err != nil || daemonErr != nil || nats.Port() == "" {
		return natsURL
	}
	if address, err := netip.ParseAddr(nats.Hostname()); nats.Hostname() == "" || err == nil && address.IsUnspecified() {
		nats.Host = net.JoinHostPort(daemon.Hostname(), nats.Port())
	}
	return nats.String()
}

// variables tell a command what to report as, and where.
func (r *Runner) variables(run telemetry.Run, captureDir string) []string {
	env := []string{
		"TELEMD_SERVER=" + r.opts.Server, "TELEMD_RUN_ID=" + run.ID, "TELEMD_GAME=" + cmp.Or(run.Game, capture.UnknownGame),
		"TELEMD_BUILD=" + run.Build, "TELEMD_CONFIG=" + cmp.Or(run.Config, "default"), "TELEMD_KIND=" + run.Kind, "TELEMD_CAPTURE_DIR=" + captureDir,
	}
	if r.sending.NATSURL != "" {
		env = append(env, "TELEMD_NATS_URL="+r.sending.NATSURL)
	}
	if r.sending.Token != "" {
		env = append(env, "TELEMD_TOKEN="+r.sending.Token)
	}
	return env
}
