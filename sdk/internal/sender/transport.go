package sender

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	batchesPath    = "/api/v1/batches"
	maxAnswerBytes = 4 << 10
	// messageTooLarge is JetStream's code for a message over the stream's limit.
	messageTooLarge jetstream.ErrorCode = 10054
)

// Any other failure of a Transport is worth another try.
var (
	// ErrRefused means that these bytes can never be accepted.
	ErrRefused = errors.New("the batch was refused")
	// ErrDenied lasts until somebody changes the daemon's tokens.
	ErrDenied = errors.New("the token was not accepted")
)

// Transport delivers a run's batches, one at a time.
type Transport interface {
	// Deliver returns nil only once the batch is acknowledged.
	Deliver(ctx context.Context, body []byte) error
	Close()
}

// Target is where a run's batches go.
type Target struct {
	URL, Token, Subject string
	TLS                 *tls.Config
}

// Transport picks the transport by the URL's scheme. It connects when first used.
func (t Target) Transport() (Transport, error) {
	first, _, _ := strings.Cut(t.URL, ",")
	if address, err := url.Parse(first); err == nil && address.Host != "" {
		switch address.Scheme {
		case "nats", "tls":
			return &natsTransport{target: t}, nil
		case "http", "https":
			address.Path = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), batchesPath) + batchesPath
			return &httpTransport{url: address.String(), token: t.Token, client: &http.Client{
				Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: t.TLS},
				// A redirect would turn the POST into a GET.
				CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			}}, nil
		}
	}
	return nil, errors.New("the URL needs a host after http://, https://, nats:// or tls://, as in http://127.0.0.1:7470")
}

type httpTransport struct {
	url, token string
	client     *http.Client
}

func (t *httpTransport) Deliver(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-protobuf")
	if t.token != "" {
		request.Header.Set("Authorization", "Bearer "+t.token)
	}
	response, err := t.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	var answer struct {
		Run   string `json:"run"`
		Error string `json:"error"`
	}
	// A proxy's answer need not be JSON, and the status then says enough.
	_ = json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(&answer)
	reason := strings.TrimSuffix(response.Status+": "+answer.Error, ": ")
	switch response.StatusCode {
	case http.StatusOK, http.StatusCreated, http.StatusAccepted:
		if answer.Run == "" {
			return fmt.Errorf("the answer (%s) is not telemd's; check the URL", reason)
		}
		return nil
	case http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity:
		return fmt.Errorf("%w: %s", ErrRefused, reason)
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%w: %s", ErrDenied, reason)
	}
	return fmt.Errorf("the server answered %s", reason)
}

func (t *httpTransport) Close() { t.client.CloseIdleConnections() }

// natsTransport makes a new connection after any failure. The Sender already
// buffers and backs off, so the client's own reconnecting is switched off.
type natsTransport struct {
	target Target
	conn   *nats.Conn
	stream jetstream.JetStream
}

func (t *natsTransport) Deliver(ctx context.Context, body []byte) error {
	err := t.connect()
	if err == nil {
		if _, err = t.stream.Publish(ctx, t.target.Subject, body, jetstream.WithRetryAttempts(0)); err == nil {
			return nil
		}
		if denial := t.conn.LastError(); errors.Is(denial, nats.ErrPermissionViolation) {
			err = denial
		}
	}
	t.Close()
	answer, answered := errors.AsType[*jetstream.APIError](err)
	switch {
	case errors.Is(err, nats.ErrMaxPayload), answered && answer.ErrorCode == messageTooLarge:
		return fmt.Errorf("%w: %w", ErrRefused, err)
	case errors.Is(err, nats.ErrAuthorization), errors.Is(err, nats.ErrPermissionViolation):
		return fmt.Errorf("%w: %w", ErrDenied, err)
	}
	return err
}

func (t *natsTransport) connect() error {
	if t.conn != nil && t.conn.IsConnected() {
		return nil
	}
	t.Close()
	options := []nats.Option{
		nats.Name("telemd sdk"), nats.NoReconnect(), nats.Token(t.target.Token), nats.FlusherTimeout(attemptTimeout),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}), // the default prints
	}
	if t.target.TLS != nil {
		options = append(options, nats.Secure(t.target.TLS))
	}
	var err error
	if t.conn, err = nats.Connect(t.target.URL, options...); err != nil {
		return err
	}
	t.stream, err = jetstream.New(t.conn)
	return err
}

func (t *natsTransport) Close() {
	if t.conn != nil {
		t.conn.Close()
		t.conn = nil
	}
}
