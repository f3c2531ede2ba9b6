package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/ClickHouse/clickhouse-go/v2/lib/proto"
)

// oldestServer is the first ClickHouse with SHOW GRANTS FINAL, the newest feature that telemd uses.
var oldestServer = proto.Version{Major: 24, Minor: 11}

// ErrNoGrant marks the errors of a server that answers, but does not let the daemon's login do something.
var ErrNoGrant = errors.New("ClickHouse's login lacks a grant")

// Version is the server's, such as 26.7.2.
func (s *Store) Version() string { return s.version.String() }

func (s *Store) checkVersion(ctx context.Context, addrs []string) (version proto.Version, err error) {
	err = s.onNode(addrs, func(conn driver.Conn) error {
		// Unlike the call below, this one ends with ctx.
		if err := conn.Ping(ctx); err != nil {
			return err
		}
		server, err := conn.ServerVersion()
		if err == nil {
			version = server.Version
		}
		return err
	})
	at := strings.Join(addrs, ", ")
	if err != nil {
		return version, fmt.Errorf("cannot use ClickHouse at %s (%w); check that it is running, and the address and login given to --clickhouse", at, err)
	}
	if !proto.CheckMinVersion(oldestServer, version) {
		return version, fmt.Errorf("ClickHouse at %s is version %s, and telemd needs %d.%d or later; upgrade it, or leave out --clickhouse to use the built-in one",
			at, version, oldestServer.Major, oldestServer.Minor)
	}
	return version, nil
}

// ServerFaults lists what is wrong with how the server is set up, each with its way out.
func (s *Store) ServerFaults(ctx context.Context) (faults []error) {
	note := func(err error) {
		if err != nil {
			faults = append(faults, err)
		}
	}
	nodes, err := s.nodes(ctx)
	note(err)
	for _, n := range nodes {
		_, err := s.checkVersion(ctx, n.addrs)
		note(err)
	}
	note(s.onNode(s.login.Addr, func(conn driver.Conn) error {
		for _, table := range []string{"system.parts", "system.disks"} {
			note(s.explainGrant(conn.Exec(ctx, "SELECT count() FROM "+table+" WHERE 0"), "SELECT ON "+table))
		}
		if s.cluster == "" || len(nodes) == 0 {
			return nil
		}
		// This would also fail for the lack of a grant above.
		if len(faults) == 0 {
			note(s.explainGrant(conn.Exec(ctx, "SELECT count() FROM "+s.onEveryShard("system.disks")), clusterGrant))
		}
		return s.checkReplication(ctx, conn)
	}))
	return faults
}

// clusterGrant lets a login use Distributed tables and the cluster function.
const clusterGrant = "REMOTE, CREATE TEMPORARY TABLE ON *.*"

func (s *Store) onEveryShard(table string) string {
	if s.cluster == "" {
		return table
	}
	return "cluster(" + quote(s.cluster) + ", " + table + ")"
}

// checkReplication finds shards where both the Distributed table and the replicated one would copy each insert.
func (s *Store) checkReplication(ctx context.Context, conn driver.Conn) error {
	shards, err := collectFrom(ctx, conn, scanOne[string], `SELECT toString(shard_num) FROM system.clusters WHERE cluster = ?
		GROUP BY shard_num HAVING count() > 1 AND max(ifNull(internal_replication, 0)) = 0 ORDER BY shard_num`, s.cluster)
	if err != nil || len(shards) == 0 {
		return err
	}
	return fmt.Errorf("in the cluster %q, shard %s has replicas but no internal_replication, so every row is stored once for each replica; "+
		"set <internal_replication>true</internal_replication> there in remote_servers", s.cluster, strings.Join(shards, " and "))
}

// explainGrant names the grant that was needed, if err is a refusal for the lack of one.
func (s *Store) explainGrant(err error, grant string) error {
	if refusal, ok := errors.AsType[*clickhouse.Exception](err); ok && refusal.Code == codeAccessDenied {
		return fmt.Errorf("%w; run GRANT %s TO %s", ErrNoGrant, grant, cmp.Or(s.login.Auth.Username, "default"))
	}
	return err
}

// ReaderGrants lists what the login for users' SQL may do, as GRANT statements.
func (s *Store) ReaderGrants(ctx context.Context) ([]string, error) {
	return collectFrom(ctx, s.reader, scanOne[string], "SHOW GRANTS FINAL")
}
