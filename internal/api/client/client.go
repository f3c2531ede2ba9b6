// Package client calls a daemon's HTTP API, for the command line and the Grafana plugin.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"

	"github.com/telemd/telemd/internal/api"
)

// Options says which daemon to call.
type Options struct {
	URL   string
	Token string
	// HTTP defaults to http.DefaultClient.
	HTTP *http.Client
}

// Client is safe for concurrent use. Its paths are relative to /api/v1, as in "/runs".
type Client struct {
	base  string
	token string
	http  *http.Client
}

// ErrUnreachable means that no answer came, so trying again may help.
var ErrUnreachable = errors.New("cannot reach telemd")

// New checks the address, and does not connect. A bare host:port means http.
func New(opts Options) (*Client, error) {
	address := opts.URL
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	address = strings.TrimRight(address, "/")
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.User != nil || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("bad server address; write it as http://HOST:7470, and give any token apart from it")
	}
	return &Client{base: address, token: strings.TrimSpace(opts.Token), http: cmp.Or(opts.HTTP, http.DefaultClient)}, nil
}

// URL is the daemon's address, with no slash at the end.
func (c *Client) URL() string { return c.base }

// Request is a call of any kind.
type Request struct {
	Method, Path string
	// Query is a request struct of package api, or nil.
	Query       any
	Body        io.Reader
	ContentType string
}

// Do returns the body of a successful response, which the caller closes. A
// refusal comes back as an *api.Error.
func (c *Client) Do(ctx context.Context, r Request) (io.ReadCloser, error) {
	address := c.base + "/api/v1" + r.Path
	if query := api.EncodeQuery(r.Query); len(query) > 0 {
		address += "?" + query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, address, r.Body)
	if err != nil {
		return nil, err
	}
	if r.ContentType != "" {
		request.Header.Set("Content-Type", r.ContentType)
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, fmt.Errorf("%w at %s (%w); %s", ErrUnreachable, c.base, rootCause(err), wayOut(err))
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	refusal := &api.Error{Status: response.StatusCode}
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(refusal) != nil || refusal.Message == "" {
		refusal.Message = fmt.Sprintf("%s answered %s, and not as telemd does; check the address", c.base, response.Status)
	}
	return nil, refusal
}

func wayOut(err error) string {
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "use a name that its certificate holds, and trust its authority, on Linux with SSL_CERT_FILE"
	case errors.Is(err, http.ErrSchemeMismatch):
		return "it does not use TLS, so start its address with http://"
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET):
		return "if it uses TLS, start its address with https://"
	}
	return "start it with `telemd serve`, or give its address with --server"
}

// rootCause drops the layers that repeat the address.
func rootCause(err error) error {
	if network := new(net.OpError); errors.As(err, &network) {
		return network.Err
	}
	if call := new(url.Error); errors.As(err, &call) {
		return call.Err
	}
	return err
}

// Call makes a request and decodes its JSON answer.
func Call[Response any](ctx context.Context, c *Client, r Request) (Response, error) {
	var response Response
	body, err := c.Do(ctx, r)
	if err != nil {
		return response, err
	}
	defer func() { _ = body.Close() }()
	decoder := json.NewDecoder(body)
	// Ids above 2^53 in SQL results would not survive as floats.
	decoder.UseNumber()
	if err := decoder.Decode(&response); err != nil {
		return response, fmt.Errorf("%s did not answer as telemd does (%w); check the address", c.base, err)
	}
	// Reading to the end lets the connection be used again.
	_, _ = io.Copy(io.Discard, body)
	return response, nil
}

// Get reads a route. The query is a request struct of package api, or nil.
func Get[Response any](ctx context.Context, c *Client, path string, query any) (Response, error) {
	return Call[Response](ctx, c, Request{Method: http.MethodGet, Path: path, Query: query})
}

// Post sends a body as JSON.
func Post[Response any](ctx context.Context, c *Client, path string, body any) (Response, error) {
	return sendJSON[Response](ctx, c, http.MethodPost, path, body)
}

func sendJSON[Response any](ctx context.Context, c *Client, method, path string, body any) (Response, error) {
	request, err := jsonRequest(method, path, body)
	if err != nil {
		var none Response
		return none, err
	}
	return Call[Response](ctx, c, request)
}

func jsonRequest(method, path string, body any) (Request, error) {
	text, err := json.Marshal(body)
	return Request{Method: method, Path: path, Body: bytes.NewReader(text), ContentType: "application/json"}, err
}

// IsStatus reports whether err is the daemon's refusal with that HTTP status.
func IsStatus(err error, status int) bool {
	var refusal *api.Error
	return errors.As(err, &refusal) && refusal.Status == status
}
