package client

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/wait"
	"github.com/telemd/telemd/telemetry"
)

// Sink sends batches over HTTP, and blocks until each is acknowledged. It is
// an sdk.Sink, and safe for concurrent use.
type Sink struct {
	ctx     context.Context
	client  *Client
	reached atomic.Bool
}

// Sink returns a sink that gives up when ctx is done.
func (c *Client) Sink(ctx context.Context) *Sink { return &Sink{ctx: ctx, client: c} }

// Send rides out a restart or a full queue for a while. If the daemon has
// never answered it fails at once, as the address is probably wrong.
func (s *Sink) Send(b *telemetry.Batch) error {
	body, err := b.Marshal()
	if err != nil {
		return err
	}
	return retry(s.ctx, s.reached.Load(), func() error {
		_, err := Call[api.Accepted](s.ctx, s.client, Request{
			Method: http.MethodPost, Path: "/batches", Body: bytes.NewReader(body), ContentType: "application/x-protobuf",
		})
		if err == nil {
			s.reached.Store(true)
		}
		return err
	})
}

// retryFor is how long a call is repeated while the daemon is away or busy.
const retryFor = 2 * time.Minute

// retry repeats a call that the daemon was too busy for or, if it has been
// reached before, did not answer.
func retry(ctx context.Context, reached bool, call func() error) error {
	for began, pause := time.Now(), 100*time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		err := call()
		transient := IsStatus(err, http.StatusServiceUnavailable) || reached && errors.Is(err, ErrUnreachable)
		if !transient || time.Since(began) > retryFor {
			return err
		}
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
	}
}
