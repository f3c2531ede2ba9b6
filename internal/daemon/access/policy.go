package access

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Options is what a daemon is told about access.
type Options struct {
	// Tokens are used in place of generated ones. Giving any makes all required.
	Tokens Tokens
	// RequireTokens asks for them on loopback too.
	RequireTokens bool
	// Hosts are names by which a proxy passes browsers on to the daemon.
	Hosts []string
	// Origins are the sites whose pages may post batches.
	Origins []string
	// CertFile and KeyFile, in PEM, turn on TLS.
	CertFile, KeyFile string
}

// Policy is who may use a daemon. Its zero value serves loopback, without tokens.
type Policy struct {
	// Tokens is empty if none are asked for.
	Tokens Tokens
	// TLS is nil for plain connections.
	TLS            *tls.Config
	hosts, origins []string
}

// NewPolicy requires tokens if any of the addresses can be reached from another machine.
func NewPolicy(dataDir string, opts Options, listening ...string) (policy Policy, err error) {
	if (opts.CertFile == "") != (opts.KeyFile == "") {
		return policy, errors.New("--tls-cert and --tls-key go together")
	}
	if opts.CertFile != "" {
		if policy.TLS, err = serverTLS(opts.CertFile, opts.KeyFile); err != nil {
			return policy, err
		}
	}
	for _, host := range opts.Hosts {
		if u, err := url.Parse(host); err == nil && u.Host != "" {
			host = u.Host
		}
		host = hostName(strings.TrimSpace(host))
		if host != "" {
			policy.hosts = append(policy.hosts, host)
		}
	}
	for _, address := range opts.Origins {
		origin, err := ParseOrigin(address)
		if err != nil {
			return policy, fmt.Errorf("--allow-origin: %w", err)
		}
		policy.origins = append(policy.origins, origin)
	}
	if opts.RequireTokens || len(opts.Tokens) > 0 || slices.ContainsFunc(listening, Exposed) {
		policy.Tokens, err = Complete(dataDir, opts.Tokens)
	}
	return policy, err
}

// Exposed reports whether listening on the address lets in other machines.
func Exposed(address string) bool {
	addr, err := net.ResolveTCPAddr("tcp", address)
	return err != nil || !addr.IP.IsLoopback()
}

// Locked reports whether callers need a token.
func (p Policy) Locked() bool { return len(p.Tokens) > 0 }

// WhyRefused says why a caller was turned away who showed an unknown token, or none.
func WhyRefused(showedToken bool) string {
	if showedToken {
		return "this daemon does not know that token"
	}
	return "this daemon needs a token"
}

// AllowsHost stops a web page whose own name has been pointed at loopback. With
// tokens any name will do, as such a page has neither token nor cookie.
func (p Policy) AllowsHost(host string) bool {
	name := hostName(host)
	if ip, err := netip.ParseAddr(name); err == nil && ip.IsLoopback() {
		return true
	}
	return p.Locked() || name == "localhost" || strings.HasSuffix(name, ".localhost") || slices.Contains(p.hosts, name)
}

// AllowsOrigin reports whether a request to host came from one of the daemon's
// own pages, or from no page. Another port on the same machine is foreign.
func (p Policy) AllowsOrigin(origin, host string) bool {
	if origin == "" {
		return true
	}
	u, err := url.Parse(origin)
	if err != nil || u.Host == "" {
		return false
	}
	return strings.EqualFold(u.Host, host) || slices.Contains(p.hosts, hostName(u.Host))
}

func hostName(hostPort string) string {
	name := (&url.URL{Host: hostPort}).Hostname()
	return strings.TrimSuffix(strings.ToLower(name), ".")
}
