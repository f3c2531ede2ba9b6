package access

import (
	"crypto/tls"
	"fmt"
	"os"
	"sync"
	"time"
)

// certificate is read again when its file changes, so a renewal needs no restart.
type certificate struct {
	certFile, keyFile string

	mu       sync.Mutex // guards what follows
	pair     *tls.Certificate
	modified time.Time
}

func serverTLS(certFile, keyFile string) (*tls.Config, error) {
	c := &certificate{certFile: certFile, keyFile: keyFile}
	if err := c.refresh(); err != nil {
		return nil, fmt.Errorf("cannot use --tls-cert and --tls-key: %w; give a PEM certificate and its unencrypted key", err)
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: c.get}, nil
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.refresh() // Halfway through a renewal, the old pair serves on.
	return c.pair, nil
}

func (c *certificate) refresh() error {
	info, err := os.Stat(c.certFile)
	if err != nil || c.pair != nil && info.ModTime().Equal(c.modified) {
		return err
	}
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err == nil {
		c.pair, c.modified = &pair, info.ModTime()
	}
	return err
}
