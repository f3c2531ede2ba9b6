package testenv

import (
	"io"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
)

// OldNATS starts the system's nats-server, which on Debian 12 is 2.9, and returns its URL.
func OldNATS(t testing.TB) string {
	t.Helper()
	path := Need(t, "nats-server")
	if version, _ := exec.CommandContext(t.Context(), path, "--version").Output(); !strings.Contains(string(version), " v2.9.") {
		t.Skipf("this needs NATS 2.9, and the system has %s", version)
	}
	host, port := freeHostPort(t)
	program := exec.CommandContext(t.Context(), path, "--jetstream", "--store_dir", t.TempDir(), "--addr", host, "--port", strconv.Itoa(port))
	Check(t, program.Start())
	t.Cleanup(func() { _ = program.Wait() })
	url := "nats://" + net.JoinHostPort(host, strconv.Itoa(port))
	Eventually(t, "the old NATS to start", func() bool {
		conn, err := nats.Connect(url)
		conn.Close()
		return err == nil
	})
	return url
}

// AsVersion returns a DSN that reaches the same ClickHouse, through a relay that gives another version in the server's greeting.
func AsVersion(t testing.TB, dsn string, major, minor byte) string {
	t.Helper()
	address := parse(t, dsn)
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	t.Cleanup(func() { _ = relay.Close() })
	go func(upstream string) {
		for client, err := relay.Accept(); err == nil; client, err = relay.Accept() {
			go relayAsVersion(client, upstream, major, minor)
		}
	}(address.Host)
	address.Host = relay.Addr().String()
	return address.String()
}

func relayAsVersion(client net.Conn, upstream string, major, minor byte) {
	defer client.Close()
	server, err := net.Dial("tcp", upstream)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	// The greeting is its kind, the length of the server's name, the name, and the version.
	head := make([]byte, 2)
	_, _ = io.ReadFull(server, head)
	rest := make([]byte, int(head[1])+2)
	_, _ = io.ReadFull(server, rest)
	_, _ = client.Write(append(append(head, rest[:head[1]]...), major, minor)) //nolint:makezero // head has been filled.
	_, _ = io.Copy(client, server)
}
