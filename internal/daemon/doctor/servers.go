package doctor

import (
	"context"
	"regexp"

	"github.com/telemd/telemd/internal/bus"
	"github.com/telemd/telemd/internal/store"
)

// readingGrant is the right to read or list one database, or a part of it.
var readingGrant = regexp.MustCompile(`^(REVOKE |GRANT ((SELECT(\(.*\))?|SHOW[A-Z ]*),? )+ON [^*])`)

func (x *examination) outsideNATS(ctx context.Context) {
	if x.Daemon.NATS == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	server, err := bus.Probe(ctx, bus.Options{URL: x.Daemon.NATS, Credentials: x.Daemon.NATSCredentials, CAFile: x.Daemon.NATSCA})
	if err != nil {
		x.note("nats", Fail, "%v", err)
		return
	}
	x.note("nats", OK, "%s, with JetStream", server)
}

func (x *examination) outsideClickHouse(ctx context.Context) {
	if x.Daemon.ClickHouse == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	db, err := store.Open(ctx, store.Options{DSN: x.Daemon.ClickHouse, ReaderDSN: x.Daemon.ClickHouseReader, Cluster: x.Daemon.ClickHouseCluster})
	if err != nil {
		x.note("clickhouse", Fail, "%v", err)
		return
	}
	defer db.Close()
	faults := db.ServerFaults(ctx)
	for _, fault := range faults {
		x.note("clickhouse", Fail, "%v", fault)
	}
	switch pending, err := db.NeedsMigration(ctx); {
	case len(faults) > 0:
	case err != nil:
		x.note("clickhouse", Fail, "%v", err)
		return
	case pending:
		x.note("clickhouse", OK, "version %s answers; the daemon will create or upgrade its tables", db.Version())
	default:
		x.note("clickhouse", OK, "version %s answers, and the tables are current", db.Version())
	}
	x.sqlLogin(ctx, db)
}

func (x *examination) sqlLogin(ctx context.Context, db *store.Store) {
	const advice = "give --clickhouse-reader a login with only SELECT on telemd's database"
	if x.Daemon.ClickHouseReader == "" {
		x.note("sql", Warn, "users' SQL is screened, then runs read-only under the daemon's own login; %s", advice)
		return
	}
	grants, err := db.ReaderGrants(ctx)
	if err != nil {
		x.note("sql", Fail, "the reader's login does not work: %v", err)
		return
	}
	for _, grant := range grants {
		if !readingGrant.MatchString(grant) {
			x.note("sql", Warn, "the reader's login has more than it needs (%.200s); %s", grant, advice)
			return
		}
	}
	x.note("sql", OK, "the reader's login can only read")
}
