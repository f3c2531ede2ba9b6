package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/lib/sysfs"
	"github.com/telemd/telemd/internal/lib/wait"
	"github.com/telemd/telemd/internal/sampler"
	"github.com/telemd/telemd/telemetry"
)

type sampleCmd struct {
	serverFlags
	jsonFlag
	List    bool   `help:"Print what the sensors read now, and stop. Needs no daemon."`
	RunID   string `name:"run" aliases:"id,run-id" env:"TELEMD_RUN_ID" placeholder:"ID" help:"Add them to this run alone, whichever machine it names."`
	Machine string `help:"Add them to the runs that name this machine. The default is the host's name."`
	Game    string `help:"Only to runs of this game."`
	Unnamed bool   `help:"Also to a live run that names no machine, if there is only one. Always on with a daemon on loopback that needs no token."`
	sysrootFlag
}

// sysrootFlag is that of every command that reads sensors.
type sysrootFlag struct {
	Sysroot string `default:"/" placeholder:"DIR" help:"The folder that holds the sensors' sys and proc, as in a container."`
}

// sensors fails if the machine has none that can be read.
func (f sysrootFlag) sensors(ctx context.Context) (*sysfs.Machine, map[string]float64, error) {
	machine := sysfs.Open(cmp.Or(f.Sysroot, "/"))
	// A rate needs two looks.
	machine.Read(time.Now())
	if err := wait.For(ctx, 100*time.Millisecond); err != nil {
		return nil, nil, err
	}
	values := machine.Read(time.Now())
	if len(values) == 0 {
		return nil, nil, fmt.Errorf("no sensors can be read in sys and proc under %s; they need Linux, and in a container, --sysroot with the host's", f.Sysroot)
	}
	return machine, values, nil
}

func (c *sampleCmd) Run(e *env, daemon *client.Client) error {
	machine, values, err := c.sensors(e.ctx)
	if err != nil {
		return err
	}
	stats := slices.Sorted(maps.Keys(values))
	if c.List {
		return c.print(e, values, func() error {
			return printList(e, "", []string{"STAT", "VALUE", "UNIT"}, stats, func(stat string) []string {
				return []string{stat, plaintext.Number(values[stat]), telemetry.Describe(stat).Unit}
			})
		})
	}
	if err := checkRun(telemetry.Run{ID: c.RunID, Game: c.Game, Machine: c.Machine}); err != nil {
		return err
	}
	target := api.ReadingsTarget{Run: c.RunID, Game: c.Game, Unnamed: c.Unnamed || c.isPrivate(daemon)}
	if target.Machine, err = machineName(c.Machine, c.RunID == "" && !c.isPrivate(daemon), os.Hostname); err != nil {
		return err
	}
	awaited := "run " + c.RunID
	if c.RunID == "" {
		awaited = fmt.Sprintf("runs whose machine is %q", target.Machine)
		if target.Unnamed {
			awaited += ", or a lone run that names none"
		}
	}
	e.warn("reading %s\nwaiting for %s; Ctrl-C stops", strings.Join(stats, ", "), awaited)
	s := newSampler(e, daemon, machine, target)
	s.Joined = func(run api.JoinedRun) {
		if c.JSON {
			_ = json.NewEncoder(e.stdout).Encode(run)
		} else {
			e.printf("adding sensors to %s/runs/%s\n", daemon.URL(), plaintext.Line(run.ID))
		}
	}
	return s.Run(e.ctx)
}

func newSampler(e *env, daemon *client.Client, machine *sysfs.Machine, target api.ReadingsTarget) *sampler.Sampler {
	return &sampler.Sampler{
		Read: machine.Read, Target: target, Note: e.warn,
		Joined: func(run api.JoinedRun) { e.warn("adding sensors to run %s", run.ID) },
		Send: func(ctx context.Context, readings api.Readings) (api.ReadingsJoined, error) {
			return client.Post[api.ReadingsJoined](ctx, daemon, "/readings", readings)
		},
	}
}

// machineName defaults to the host's name. Where other machines' runs may be found by it, a name that many have is refused.
func machineName(given string, amongOthers bool, hostname func() (string, error)) (string, error) {
	if given != "" {
		return given, nil
	}
	name, err := hostname()
	if amongOthers && slices.Contains([]string{"steamdeck", "localhost", "localhost.localdomain"}, name) {
		return "", fmt.Errorf("this host is named %[1]s, as many are out of the box, so another's runs could get its readings; "+
			"give it a name of its own, or give --machine with the name that its runs have (%[1]s, if no other that reports here has it)", name)
	}
	return name, err
}

// isPrivate reports whether only this machine can reach the daemon. One that others can reach asks for a token on loopback too.
func (f serverFlags) isPrivate(daemon *client.Client) bool {
	parsed, err := url.Parse(daemon.URL())
	if err != nil || f.Token != "" {
		return false
	}
	ip, _ := netip.ParseAddr(parsed.Hostname())
	return ip.IsLoopback() || parsed.Hostname() == "localhost"
}
