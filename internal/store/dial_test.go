package store_test

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/store"
)

func TestAHandshakeEndsWhenItsCallerLeaves(t *testing.T) {
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	testenv.Check(t, err)
	t.Cleanup(func() { _ = silent.Close() })
	ctx, leave := context.WithCancel(t.Context())
	go func() {
		defer leave()
		if conn, err := silent.Accept(); err == nil {
			_, _ = conn.Read(make([]byte, 1))
			leave()
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	_, err = store.Open(ctx, store.Options{DSN: "clickhouse://" + silent.Addr().String() + "?dial_timeout=1m"})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
