package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/grafana/panelquery"
	"github.com/telemd/telemd/internal/grafana/provision"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

type grafanaCmd struct {
	Dir        string `arg:"" help:"The folder to write to. Files of the same names are replaced."`
	Server     string `env:"TELEMD_SERVER" default:"http://127.0.0.1:7470" placeholder:"URL" help:"Where the Grafana server reaches telemd."`
	PublicURL  string `name:"public-url" placeholder:"URL" help:"Where browsers reach telemd, for links, if that differs."`
	Root       string `placeholder:"DIR" help:"The folder's path on the Grafana server, if that differs."`
	Alerts     bool   `xor:"plugin" help:"Provision the example alert rules too."`
	ClickHouse string `xor:"plugin" name:"clickhouse" placeholder:"DSN" help:"Use Grafana's signed ClickHouse data source with this read-only login, in place of telemd's plugin. Its password is not written."`
	jsonFlag
}

func (c *grafanaCmd) Run(e *env) error {
	opts, err := c.options()
	if err != nil {
		return err
	}
	files, err := provision.Files(opts)
	if err != nil {
		return err
	}
	var written []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(c.Dir, filepath.FromSlash(name))
		// Grafana runs as another user, and the files hold no secret.
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, files[name], 0o644)); err != nil {
			return fmt.Errorf("cannot write the files: %w; name a folder that you can write to", err)
		}
		written = append(written, path)
	}
	needs := "telemd's plugin, GF_PLUGINS_ALLOW_LOADING_UNSIGNED_PLUGINS=" + panelquery.PluginID + " and TELEMD_READ_TOKEN"
	if opts.ClickHouse != nil {
		needs = "the plugin " + panelquery.ClickHousePluginID + " and TELEMD_READER_PASSWORD"
	}
	e.warn("copy what is in %s to Grafana's provisioning folder, and restart Grafana\nit needs %s", filepath.Join(c.Dir, "provisioning"), needs)
	return c.print(e, written, func() error {
		for _, path := range written {
			e.printf("%s\n", plaintext.Line(path))
		}
		return nil
	})
}

func (c *grafanaCmd) options() (opts provision.Options, err error) {
	opts = provision.Options{Root: c.Root, Alerts: c.Alerts}
	if opts.Root == "" {
		if opts.Root, err = filepath.Abs(c.Dir); err != nil {
			return opts, err
		}
	}
	if c.ClickHouse != "" {
		opts.ClickHouse, err = readerLogin(c.ClickHouse)
		return opts, err
	}
	if opts.URL, err = checkedAddress("--server", c.Server); err == nil && c.PublicURL != "" {
		opts.PublicURL, err = checkedAddress("--public-url", c.PublicURL)
	}
	return opts, err
}

func checkedAddress(flag, address string) (string, error) {
	checked, err := client.New(client.Options{URL: address})
	if err != nil {
		return "", fmt.Errorf("%s: %w", flag, err)
	}
	return checked.URL(), nil
}

func readerLogin(dsn string) (*provision.ClickHouse, error) {
	// The parser's own error would repeat the password.
	malformed := errors.New("--clickhouse: write it as clickhouse://USER@HOST:9000/DATABASE")
	login, err := url.Parse(dsn)
	if err != nil || login.Scheme != "clickhouse" || login.Hostname() == "" || login.User.Username() == "" {
		return nil, malformed
	}
	port, err := strconv.ParseUint(cmp.Or(login.Port(), "9000"), 10, 16)
	if err != nil {
		return nil, malformed
	}
	query := login.Query()
	return &provision.ClickHouse{
		Host: login.Hostname(), Port: int(port), User: login.User.Username(),
		Database: cmp.Or(strings.Trim(login.Path, "/"), "telemd"), Secure: query.Has("secure") && query.Get("secure") != "false",
	}, nil
}
