package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/telemd/telemd/internal/daemon/access"
	"github.com/telemd/telemd/internal/store/engine"
)

// dataFlag is that of every command that works on the daemon's own folder.
type dataFlag struct {
	Data string `env:"TELEMD_DATA" default:"telemd-data" placeholder:"DIR" help:"The daemon's data folder."`
}

// accessFlags say who may use a daemon.
type accessFlags struct {
	RequireTokens bool     `group:"Access" env:"TELEMD_REQUIRE_TOKENS" help:"Ask for tokens on loopback too. They are generated, unless TELEMD_SEND_TOKEN, TELEMD_READ_TOKEN and TELEMD_ADMIN_TOKEN set them."`
	AllowHost     []string `group:"Access" env:"TELEMD_ALLOW_HOST" placeholder:"NAME" help:"A name by which a proxy passes browsers on to the daemon."`
	AllowOrigin   []string `group:"Access" env:"TELEMD_ALLOW_ORIGIN" placeholder:"ORIGIN" help:"Let a browser game at this origin, such as http://localhost:5173, post batches and do nothing else."`
	TLSCert       string   `group:"Access" env:"TELEMD_TLS_CERT" name:"tls-cert" placeholder:"FILE" help:"Serve HTTP and the built-in NATS over TLS, with this PEM certificate."`
	TLSKey        string   `group:"Access" env:"TELEMD_TLS_KEY" name:"tls-key" placeholder:"FILE" help:"The certificate's key."`
}

func (f accessFlags) access() access.Options {
	return access.Options{Tokens: access.FromEnv(), RequireTokens: f.RequireTokens, Hosts: f.AllowHost, Origins: f.AllowOrigin, CertFile: f.TLSCert, KeyFile: f.TLSKey}
}

type tokensCmd struct {
	dataFlag
	jsonFlag
	Which  string `arg:"" optional:"" enum:",send,read,admin,sql" default:"" help:"Print only send, read or admin; or sql, the read-only login to the built-in ClickHouse."`
	Rotate bool   `help:"Replace that token with a new one."`
}

func (c *tokensCmd) Run(e *env) error {
	switch {
	case c.Rotate && (c.Which == "" || c.Which == "sql"):
		return errors.New("say which token to rotate: send, read or admin")
	case c.Which == "sql":
		_, reader, err := engine.Logins(engine.Folder(c.Data))
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("the built-in ClickHouse has not run in %s; name the daemon's folder with --data", c.Data)
		} else if err != nil {
			return err
		}
		return c.printOne(e, reader)
	case c.Rotate:
		if err := access.Rotate(c.Data, access.Role(c.Which)); err != nil {
			return err
		}
		e.warn("the old token works until the daemon is restarted")
	}

	tokens, err := access.Saved(c.Data)
	if err != nil {
		return err
	}
	if len(tokens) == 0 {
		return fmt.Errorf("no tokens were generated in %s; name the daemon's folder with --data. It makes them when it first listens beyond loopback, unless its environment sets them", c.Data)
	}
	if role := access.Role(c.Which); role != "" {
		if tokens[role] == "" {
			return fmt.Errorf("the daemon takes its %s token from %s", role, role.Env())
		}
		return c.printOne(e, tokens[role])
	}
	return c.print(e, tokens, func() error {
		for _, role := range access.Roles() {
			token := tokens[role]
			if token == "" {
				token = "(set by " + role.Env() + ")"
			}
			e.printf("%-6s %s\n", role, token)
		}
		return nil
	})
}

func (c *tokensCmd) printOne(e *env, secret string) error {
	return c.print(e, map[string]string{c.Which: secret}, func() error {
		e.printf("%s\n", secret)
		return nil
	})
}
