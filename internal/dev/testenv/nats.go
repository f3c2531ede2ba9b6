package testenv

import (
	"net"
	"net/url"
	"slices"
	"strconv"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
)

// NATSServer is a stock NATS server with JetStream, as a team would run its own.
type NATSServer struct {
	t      testing.TB
	opts   *server.Options
	server *server.Server
}

// NATS starts a server for this test, and returns its URL.
func NATS(t testing.TB) string {
	t.Helper()
	return StartNATS(t).URL()
}

// StartNATS starts a server that the test can take away and bring back.
func StartNATS(t testing.TB) *NATSServer {
	t.Helper()
	s := newNATS(t)
	s.Start()
	return s
}

// NATSCluster starts servers that form one cluster, and waits until it has a leader.
func NATSCluster(t testing.TB, size int) []*NATSServer {
	t.Helper()
	servers := make([]*NATSServer, size)
	var routes []*url.URL
	for i := range servers {
		servers[i] = newNATS(t)
		host, port := freeHostPort(t)
		servers[i].opts.ServerName = "nats-" + strconv.Itoa(i)
		servers[i].opts.Cluster = server.ClusterOpts{Name: "test", Host: host, Port: port}
		routes = append(routes, &url.URL{Scheme: "nats", Host: net.JoinHostPort(host, strconv.Itoa(port))})
	}
	for _, s := range servers {
		s.opts.Routes = routes
		s.Start()
	}
	Eventually(t, "the NATS cluster to form", func() bool {
		return slices.ContainsFunc(servers, func(s *NATSServer) bool {
			return s.server.JetStreamIsLeader() && len(s.server.JetStreamClusterPeers()) == size
		})
	})
	return servers
}

func newNATS(t testing.TB) *NATSServer {
	t.Helper()
	host, port := freeHostPort(t)
	s := &NATSServer{t: t, opts: &server.Options{
		Host: host, Port: port, NoSigs: true, NoLog: true,
		JetStream: true, StoreDir: t.TempDir(), JetStreamMaxStore: 1 << 40, JetStreamMaxMemory: 1 << 30,
	}}
	t.Cleanup(s.Stop)
	return s
}

// URL stays the same when the server is started again.
func (s *NATSServer) URL() string {
	return "nats://" + net.JoinHostPort(s.opts.Host, strconv.Itoa(s.opts.Port))
}

// Start brings a stopped server back with its data.
func (s *NATSServer) Start() {
	s.t.Helper()
	var err error
	if s.server, err = server.NewServer(s.opts.Clone()); err != nil {
		s.t.Fatal(err)
	}
	s.server.Start()
	if !s.server.ReadyForConnections(Patience) {
		s.t.Fatal("NATS did not start")
	}
}

// StartEmpty brings a stopped server back without its data.
func (s *NATSServer) StartEmpty() {
	s.t.Helper()
	s.opts.StoreDir = s.t.TempDir()
	s.t.Cleanup(s.Stop) // Before the new folder is removed.
	s.Start()
}

// Stop takes the server away.
func (s *NATSServer) Stop() {
	if s.server != nil {
		s.server.Shutdown()
		s.server.WaitForShutdown()
		s.server = nil
	}
}

func freeHostPort(t testing.TB) (host string, port int) {
	t.Helper()
	addr, err := net.ResolveTCPAddr("tcp", FreeAddr(t))
	if err != nil {
		t.Fatal(err)
	}
	return addr.IP.String(), addr.Port
}
