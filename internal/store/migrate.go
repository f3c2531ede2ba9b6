package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// A migration is a file NNN_name.sql of statements that end in a semicolon at
// the end of a line. Each statement must be safe to repeat, since a crash can
// fall between two. A released file never changes.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

var sqlComment = regexp.MustCompile(`(?m)^\s*--.*$`)

type migration struct {
	version    uint32
	name       string
	statements []string
}

func loadMigrations() ([]migration, error) {
	names, err := fs.Glob(migrationFiles, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	migrations := make([]migration, len(names))
	for i, name := range names {
		m := &migrations[i]
		m.name = path.Base(name)
		version, err := strconv.ParseUint(m.name[:3], 10, 32)
		if err != nil {
			return nil, err
		}
		m.version = uint32(version)
		text, err := migrationFiles.ReadFile(name)
		if err != nil {
			return nil, err
		}
		for statement := range strings.SplitSeq(sqlComment.ReplaceAllString(string(text), ""), ";\n") {
			statement = strings.TrimSpace(statement)
			if statement != "" {
				m.statements = append(m.statements, statement)
			}
		}
	}
	return migrations, nil
}

// NeedsMigration reports whether Migrate has anything to do. It fails if the
// data was written by a newer telemd.
func (s *Store) NeedsMigration(ctx context.Context) (bool, error) {
	plan, err := s.planMigration(ctx)
	return len(plan) > 0, err
}

// Migrate creates the database, or brings it up to date. It leaves data from
// a newer telemd untouched, and says so.
func (s *Store) Migrate(ctx context.Context) error { return s.migrateTo(ctx, math.MaxUint32) }

func (s *Store) migrateTo(ctx context.Context, format uint32) error {
	plan, err := s.planMigration(ctx)
	if err != nil {
		return err
	}
	for _, step := range plan {
		step.pending = slices.DeleteFunc(step.pending, func(m migration) bool { return m.version > format })
		if err := s.migrateNode(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

type nodeMigration struct {
	node
	hasDatabase bool
	pending     []migration
}

func (s *Store) planMigration(ctx context.Context) ([]nodeMigration, error) {
	known, err := loadMigrations()
	if err != nil {
		return nil, err
	}
	nodes, err := s.nodes(ctx)
	if err != nil {
		return nil, err
	}
	var plan []nodeMigration
	for _, n := range nodes {
		step := nodeMigration{node: n}
		var applied []uint32
		err := s.onNode(n.addrs, func(conn driver.Conn) (err error) {
			step.hasDatabase, applied, err = s.appliedVersions(ctx, conn)
			return err
		})
		if err != nil {
			return nil, err
		}
		if err := checkFormat(known, slices.Max(append(applied, 0))); err != nil {
			return nil, err
		}
		step.pending = slices.DeleteFunc(slices.Clone(known), func(m migration) bool { return slices.Contains(applied, m.version) })
		if len(step.pending) > 0 {
			plan = append(plan, step)
		}
	}
	return plan, nil
}

func checkFormat(known []migration, format uint32) error {
	if newest := known[len(known)-1].version; format > newest {
		return fmt.Errorf("the data is in format %d, from a newer telemd, and this one reads up to %d; upgrade telemd (nothing was changed)", format, newest)
	}
	return nil
}

func (s *Store) appliedVersions(ctx context.Context, conn driver.Conn) (hasDatabase bool, applied []uint32, err error) {
	var tables []string
	err = conn.QueryRow(ctx, `SELECT toBool((SELECT count() FROM system.databases WHERE name = $1) > 0), groupArray(name)
		FROM system.tables WHERE database = $1`, s.login.Auth.Database).Scan(&hasDatabase, &tables)
	if err != nil || !slices.Contains(tables, "schema_migrations") {
		return hasDatabase, nil, err
	}
	if sharded := slices.Contains(tables, "run_records"+localSuffix); slices.Contains(tables, "run_records") && sharded != (s.cluster != "") {
		return true, nil, fmt.Errorf("the database %q was made %s --clickhouse-cluster; start telemd the same way, or name a new database",
			s.login.Auth.Database, map[bool]string{true: "with", false: "without"}[sharded])
	}
	err = conn.QueryRow(ctx, "SELECT groupUniqArray(version) FROM "+s.quotedDatabase()+".schema_migrations").Scan(&applied)
	return true, applied, err
}

func (s *Store) quotedDatabase() string {
	return "`" + strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(s.login.Auth.Database) + "`"
}

func (s *Store) migrateNode(ctx context.Context, step nodeMigration) error {
	if !step.hasDatabase {
		err := s.onNode(step.addrs, func(conn driver.Conn) error {
			return conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS "+s.quotedDatabase())
		})
		if err != nil {
			return fmt.Errorf("cannot create the database %q (%w); create it, or grant the login that right", s.login.Auth.Database, err)
		}
	}
	return s.inDatabase(step.addrs, func(conn driver.Conn) error {
		err := conn.Exec(ctx, `CREATE TABLE IF NOT EXISTS schema_migrations (version UInt32, name String, applied DateTime('UTC') DEFAULT now())
			ENGINE = MergeTree ORDER BY version`)
		if err != nil {
			return err
		}
		for _, m := range step.pending {
			var statements []string
			for _, statement := range m.statements {
				statements = append(statements, s.forNode(step.node, statement)...)
			}
			statements = append(statements, fmt.Sprintf("INSERT INTO schema_migrations (version, name) SELECT %d, %s", m.version, quote(m.name)))
			for _, statement := range statements {
				if err := conn.Exec(ctx, statement); err != nil {
					return fmt.Errorf("migration %s: %w", m.name, err)
				}
			}
		}
		return nil
	})
}
