package doctor

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/telemd/telemd/internal/daemon/access"
)

const renewWithin = 14 * 24 * time.Hour

func (x *examination) access() {
	opts := x.Daemon.Access
	exposed := access.Exposed(x.Daemon.Listen) || x.Daemon.NATS == "" && access.Exposed(x.Daemon.NATSListen)
	file := filepath.Join(x.Daemon.DataDir, access.TokenFile)
	info, statErr := os.Stat(file)
	switch err := access.Check(x.Daemon.DataDir, opts.Tokens); {
	case !exposed && !opts.RequireTokens && len(opts.Tokens) == 0 && len(opts.Hosts) > 0:
		x.note("access", Warn, "whoever gets through the proxy at %s may do anything; add --require-tokens, unless it signs people in", opts.Hosts[0])
	case !exposed && !opts.RequireTokens && len(opts.Tokens) == 0:
		x.note("access", OK, "loopback only, so no tokens are needed")
	case err != nil:
		x.note("access", Fail, "%v", err)
	case statErr == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows":
		x.note("access", Warn, "other users may be able to read %s; run chmod 600 on it", file)
	case exposed && opts.CertFile == "":
		x.note("access", Warn, "tokens cross the network in the clear; outside a trusted one, give --tls-cert and --tls-key")
	default:
		x.note("access", OK, "tokens are required")
	}

	if opts.CertFile == "" && opts.KeyFile == "" {
		return
	}
	switch certificate, err := x.certificate(); {
	case err != nil:
		x.note("tls", Fail, "%v; give --tls-cert a PEM certificate, and --tls-key its key", err)
	case x.Now.After(certificate.NotAfter):
		x.note("tls", Fail, "the certificate expired on %s; renew it", certificate.NotAfter.Format(time.DateOnly))
	case certificate.NotAfter.Sub(x.Now) < renewWithin:
		x.note("tls", Warn, "the certificate expires on %s; renew it", certificate.NotAfter.Format(time.DateOnly))
	default:
		x.note("tls", OK, "the certificate is good until %s", certificate.NotAfter.Format(time.DateOnly))
	}
}

func (x *examination) certificate() (*x509.Certificate, error) {
	if x.Server != "" && x.Daemon.Access.KeyFile == "" {
		// Away from the daemon's machine, nobody has its key.
		text, err := os.ReadFile(x.Daemon.Access.CertFile)
		if err != nil {
			return nil, err
		}
		block, _ := pem.Decode(text)
		if block == nil {
			return nil, fmt.Errorf("%s is not PEM", x.Daemon.Access.CertFile)
		}
		return x509.ParseCertificate(block.Bytes)
	}
	pair, err := tls.LoadX509KeyPair(x.Daemon.Access.CertFile, x.Daemon.Access.KeyFile)
	return pair.Leaf, err
}

// trusting accepts the daemon's own certificate, which may be self-signed and seldom names its loopback
// address. Another, such as a proxy's, must be good by the usual rules.
func trusting(certificate *x509.Certificate, host string) *http.Client {
	return &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, TLSClientConfig: &tls.Config{
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if state.PeerCertificates[0].Equal(certificate) {
				return nil
			}
			usual := x509.VerifyOptions{DNSName: host, Intermediates: x509.NewCertPool()}
			for _, intermediate := range state.PeerCertificates[1:] {
				usual.Intermediates.AddCert(intermediate)
			}
			if _, err := state.PeerCertificates[0].Verify(usual); err != nil {
				return fmt.Errorf("its certificate is not the one in --tls-cert, and %w", err)
			}
			return nil
		},
	}}}
}
