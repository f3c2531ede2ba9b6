package store

import (
	"context"
	"crypto/tls"
	"errors"
	"net"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// dialUntilCallerLeaves ends the driver's dial and handshake with its caller's context. Left
// alone, it waits out the dial timeout on a server that takes connections and answers none.
func dialUntilCallerLeaves(ctx context.Context, id int, login *clickhouse.Options, handshake clickhouse.Dial) (clickhouse.DialResult, error) {
	wanted, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() {
		// After the driver's own timeout, the DSN's next address still gets its turn.
		if !errors.Is(context.Cause(ctx), clickhouse.ErrAcquireConnTimeout) {
			giveUp()
		}
	})()
	return clickhouse.DefaultDialStrategy(wanted, id, login, func(ctx context.Context, addr string, login *clickhouse.Options) (clickhouse.DialResult, error) {
		conn, err := connect(ctx, addr, login)
		if err != nil {
			return clickhouse.DialResult{}, err
		}
		keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
		connected := *login
		connected.DialContext = func(context.Context, string) (net.Conn, error) { return conn, nil }
		result, err := handshake(ctx, addr, &connected)
		if !keep() {
			return clickhouse.DialResult{}, ctx.Err()
		}
		if err != nil {
			_ = conn.Close()
		}
		return result, err
	})
}

func connect(ctx context.Context, addr string, login *clickhouse.Options) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: login.DialTimeout}
	if login.TLS != nil {
		return (&tls.Dialer{NetDialer: dialer, Config: login.TLS}).DialContext(ctx, "tcp", addr)
	}
	return dialer.DialContext(ctx, "tcp", addr)
}
