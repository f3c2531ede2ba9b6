package store

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// In a cluster, every table is a Distributed table over one named with this
// suffix on each node. Statements that change tables go to each node in turn,
// because ON CLUSTER would need a Keeper even where nothing is replicated.
const localSuffix = "_local"

// node is one ClickHouse server.
type node struct {
	addrs      []string
	shard      uint32
	replicated bool
}

func (s *Store) nodes(ctx context.Context) ([]node, error) {
	if s.cluster == "" {
		return []node{{addrs: s.login.Addr}}, nil
	}
	var members []struct {
		Host     string `ch:"host_name"`
		Port     uint16 `ch:"port"`
		Shard    uint32 `ch:"shard_num"`
		Replicas uint64 `ch:"replicas"`
	}
	err := s.onNode(s.login.Addr, func(conn driver.Conn) error {
		return conn.Select(ctx, &members, `SELECT host_name, port, shard_num, count() OVER (PARTITION BY shard_num) AS replicas
			FROM system.clusters WHERE cluster = ? ORDER BY shard_num, replica_num`, s.cluster)
	})
	if err != nil {
		return nil, s.explainGrant(err, "SELECT ON system.clusters")
	}
	if len(members) == 0 {
		return nil, fmt.Errorf("ClickHouse knows no cluster %q; give --clickhouse-cluster a name from its remote_servers", s.cluster)
	}
	nodes := make([]node, len(members))
	for i, m := range members {
		nodes[i] = node{addrs: []string{net.JoinHostPort(m.Host, strconv.Itoa(int(m.Port)))}, shard: m.Shard, replicated: m.Replicas > 1}
	}
	return nodes, nil
}

// onNode lends a connection that does not need telemd's database to exist.
func (s *Store) onNode(addrs []string, use func(driver.Conn) error) error {
	login := *s.login
	login.Addr, login.Auth.Database = addrs, ""
	return withConn(&login, use)
}

// inDatabase lends a connection to telemd's database on one node.
func (s *Store) inDatabase(addrs []string, use func(driver.Conn) error) error {
	login := *s.login
	login.Addr = addrs
	return withConn(&login, use)
}

func withConn(login *clickhouse.Options, use func(driver.Conn) error) error {
	conn, err := clickhouse.Open(login)
	if err != nil {
		return err
	}
	return errors.Join(use(conn), conn.Close())
}

// alter runs a statement that changes stored rows, such as a DELETE, wherever
// the table's rows are. The statement names the table as {table}.
func (s *Store) alter(ctx context.Context, table, statement string) error {
	if s.cluster == "" {
		return s.conn.Exec(ctx, strings.Replace(statement, "{table}", table, 1))
	}
	nodes, err := s.nodes(ctx)
	if err != nil {
		return err
	}
	statement = strings.Replace(statement, "{table}", table+localSuffix, 1)
	for _, n := range nodes {
		if err := s.inDatabase(n.addrs, func(conn driver.Conn) error { return conn.Exec(ctx, statement) }); err != nil {
			return err
		}
	}
	return nil
}

var (
	createTable = regexp.MustCompile(`^CREATE TABLE IF NOT EXISTS (\w+) \(\s*(\w+)`)
	alterTable  = regexp.MustCompile(`^ALTER TABLE (\w+) `)
	tableEngine = regexp.MustCompile(`ENGINE = (\w*MergeTree)(?:\(([^)]*)\))?`)
)

// forNode turns a migration's statement into what one node must run.
func (s *Store) forNode(n node, statement string) []string {
	if s.cluster == "" {
		return []string{statement}
	}
	if m := alterTable.FindStringSubmatch(statement); m != nil {
		local := strings.Replace(statement, m[1], m[1]+localSuffix, 1)
		if strings.Contains(statement, " ADD COLUMN ") {
			return []string{local, statement}
		}
		return []string{local}
	}
	m := createTable.FindStringSubmatch(statement)
	if m == nil {
		return []string{statement}
	}
	table, key, database := m[1], m[2], s.login.Auth.Database
	local := strings.Replace(statement, table+" (", table+localSuffix+" (", 1)
	if e := tableEngine.FindStringSubmatch(local); n.replicated && e != nil {
		path := fmt.Sprintf("/clickhouse/tables/%s/%d/%s", database, n.shard, table)
		args := strings.TrimSuffix(quote(path)+", "+quote(n.addrs[0])+", "+e[2], ", ")
		local = strings.Replace(local, e[0], "ENGINE = Replicated"+e[1]+"("+args+")", 1)
	}
	return []string{local, fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s AS %s ENGINE = Distributed(%s, %s, %s, cityHash64(%s))",
		table, table+localSuffix, quote(s.cluster), quote(database), quote(table+localSuffix), key)}
}
