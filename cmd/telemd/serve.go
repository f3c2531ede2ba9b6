package main

import (
	"log/slog"
	"os"
	"runtime/debug"
	"strings"

	"github.com/telemd/telemd/internal/daemon"
	"github.com/telemd/telemd/internal/daemon/config"
	"github.com/telemd/telemd/internal/lib/version"
)

// binaryFlag is that of every command that may start ClickHouse.
type binaryFlag struct {
	ClickHouseBinary string `env:"TELEMD_CLICKHOUSE_BINARY" name:"clickhouse-binary" placeholder:"PATH" help:"Run this official clickhouse program in place of the built-in engine."`
}

// daemonFlags are those of every command that runs a daemon.
type daemonFlags struct {
	Listen     string `env:"TELEMD_LISTEN" default:"127.0.0.1:7470" placeholder:"ADDR" help:"Where to serve the pages and the API."`
	NATSListen string `env:"TELEMD_NATS_LISTEN" name:"nats-listen" default:"127.0.0.1:4222" placeholder:"ADDR" help:"Where the built-in NATS listens."`
	Config     string `env:"TELEMD_CONFIG" placeholder:"FILE" help:"A YAML config file."`
	Fsync      bool   `env:"TELEMD_FSYNC" help:"Put each batch on the disk before acknowledging it, so that a power cut loses none."`
	LogLevel   string `env:"TELEMD_LOG_LEVEL" enum:"debug,info,warn,error" default:"info" placeholder:"LEVEL" help:"debug, info, warn or error."`
	LogFormat  string `env:"TELEMD_LOG_FORMAT" enum:"text,json" default:"text" placeholder:"FORMAT" help:"text or json."`
	binaryFlag

	NATS              string `group:"Outside servers" env:"TELEMD_NATS" name:"nats" placeholder:"URL" help:"Use this NATS, or a comma-separated cluster."`
	NATSCreds         string `group:"Outside servers" env:"TELEMD_NATS_CREDS" name:"nats-creds" placeholder:"FILE" help:"A credentials file for that NATS."`
	NATSCA            string `group:"Outside servers" env:"TELEMD_NATS_CA" name:"nats-ca" placeholder:"FILE" help:"The authority that signed its certificate."`
	NATSReplicas      int    `group:"Outside servers" env:"TELEMD_NATS_REPLICAS" name:"nats-replicas" placeholder:"N" help:"Copies of the queue in a NATS cluster."`
	ClickHouse        string `group:"Outside servers" env:"TELEMD_CLICKHOUSE" name:"clickhouse" placeholder:"DSN" help:"Use this ClickHouse. The variable keeps its password out of the process list."`
	ClickHouseReader  string `group:"Outside servers" env:"TELEMD_CLICKHOUSE_READER" name:"clickhouse-reader" placeholder:"DSN" help:"A read-only login there, for users' SQL."`
	ClickHouseCluster string `group:"Outside servers" env:"TELEMD_CLICKHOUSE_CLUSTER" name:"clickhouse-cluster" placeholder:"NAME" help:"Shard over this cluster of its remote_servers."`

	accessFlags
}

func (f daemonFlags) options(e *env, dataDir string) (daemon.Options, error) {
	cfg, err := config.Load(f.Config)
	return daemon.Options{
		DataDir: dataDir, Listen: f.Listen, NATSListen: f.NATSListen, NATS: f.NATS, NATSReplicas: f.NATSReplicas,
		ClickHouse: f.ClickHouse, ClickHouseReader: f.ClickHouseReader, ClickHouseCluster: f.ClickHouseCluster, ClickHouseBinary: f.ClickHouseBinary,
		NATSCredentials: f.NATSCreds, NATSCA: f.NATSCA, Access: f.access(),
		Fsync: f.Fsync, Config: cfg, Log: f.logger(e), Progress: e.stderr,
	}, err
}

func (f daemonFlags) logger(e *env) *slog.Logger {
	var level slog.Level
	// The flag's enum has checked it.
	_ = level.UnmarshalText([]byte(f.LogLevel))
	if f.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(e.stderr, &slog.HandlerOptions{Level: level}))
	}
	return slog.New(slog.NewTextHandler(e.stderr, &slog.HandlerOptions{Level: level}))
}

type serveCmd struct {
	dataFlag
	daemonFlags
}

func (c *serveCmd) Run(e *env) error {
	opts, err := c.options(e, c.Data)
	if err != nil {
		return err
	}
	for variable, login := range map[string]string{"TELEMD_NATS": c.NATS, "TELEMD_CLICKHOUSE": c.ClickHouse, "TELEMD_CLICKHOUSE_READER": c.ClickHouseReader} {
		if (strings.Contains(login, "@") || strings.Contains(login, "password=")) && login != os.Getenv(variable) {
			opts.Log.Warn("other users of this machine can read a login that is given as a flag", "use_instead", variable)
		}
	}
	if os.Getenv("GOGC") == "" {
		paceCollector(false)
		opts.OnBurst = paceCollector
	}
	d, err := daemon.Start(e.ctx, opts)
	if err != nil {
		return err
	}
	opts.Log.Info("serving", "url", d.URL(), "nats", d.NATSURL(), "data", c.Data, "version", version.String())
	if err := d.Wait(e.ctx); err != nil {
		return err
	}
	opts.Log.Info("stopped")
	return nil
}

// paceCollector sets how far the heap may grow between collections.
func paceCollector(burst bool) {
	if burst {
		// NATS takes three collections to let go of each block that it writes, and a burst writes many.
		debug.SetGCPercent(25)
		return
	}
	// Nearly all that ingest allocates is garbage within a second, so collecting half as often costs little memory.
	debug.SetGCPercent(200)
}
