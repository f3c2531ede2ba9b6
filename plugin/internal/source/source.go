// Package source answers Grafana's calls from telemd's HTTP API. It computes
// no figure of its own, so Grafana agrees with the pages and the command line.
package source

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/backend/httpclient"
	"github.com/grafana/grafana-plugin-sdk-go/backend/instancemgmt"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/model"
)

// Source is one configured data source.
type Source struct {
	uid       string
	publicURL string
	client    *client.Client
	http      *http.Client
	// unusable says what is wrong with the settings, if anything is.
	unusable error
	now      func() time.Time
}

// New accepts bad settings too, and reports them from each call. If it
// failed, Grafana would only say that the health check could not be made.
func New(ctx context.Context, settings backend.DataSourceInstanceSettings) (instancemgmt.Instance, error) {
	s := &Source{uid: settings.UID, now: time.Now}
	if err := s.configure(ctx, settings); err != nil {
		s.unusable = model.Invalid("the data source's settings: %v", err)
	}
	return s, nil
}

func (s *Source) configure(ctx context.Context, settings backend.DataSourceInstanceSettings) error {
	if settings.URL == "" {
		return errors.New("the URL is empty; give telemd's address, such as http://127.0.0.1:7470")
	}
	var own struct {
		PublicURL string `json:"publicUrl"`
	}
	if len(settings.JSONData) > 0 {
		if err := json.Unmarshal(settings.JSONData, &own); err != nil {
			return err
		}
	}
	// These carry Grafana's own time-outs, proxy and TLS settings.
	opts, err := settings.HTTPClientOptions(ctx)
	if err != nil {
		return err
	}
	if authority := settings.DecryptedSecureJSONData["tlsCACert"]; authority != "" {
		opts.TLS = cmp.Or(opts.TLS, &httpclient.TLSOptions{})
		opts.TLS.CACertificate = authority
	}
	if s.http, err = httpclient.New(opts); err != nil {
		return err
	}
	s.client, err = client.New(client.Options{URL: settings.URL, Token: settings.DecryptedSecureJSONData["token"], HTTP: s.http})
	if err != nil {
		return err
	}
	s.publicURL = strings.TrimRight(cmp.Or(own.PublicURL, s.client.URL()), "/")
	if !strings.HasPrefix(s.publicURL, "http://") && !strings.HasPrefix(s.publicURL, "https://") {
		return fmt.Errorf("the URL for links is %q; start it with http:// or https://", own.PublicURL)
	}
	return nil
}

// Dispose is called when the settings change.
func (s *Source) Dispose() {
	if s.http != nil {
		s.http.CloseIdleConnections()
	}
}

// CheckHealth says what is wrong, with the settings or with telemd.
func (s *Source) CheckHealth(ctx context.Context, _ *backend.CheckHealthRequest) (*backend.CheckHealthResult, error) {
	status, err := get[api.Status](ctx, s, "/status", nil)
	result := &backend.CheckHealthResult{Status: backend.HealthStatusError}
	switch {
	case err != nil:
		result.Message = err.Error()
	case status.Started.IsZero():
		result.Message = s.client.URL() + " answered, but not as telemd does; check the URL"
	case len(status.Problems) > 0:
		result.Message = "connected, but telemd reports: " + strings.Join(status.Problems, "; ")
	case status.Runs == 0:
		result.Status, result.Message = backend.HealthStatusOk, "Connected to telemd "+status.Version+". It holds no runs yet; try `telemd sim`."
	default:
		result.Status = backend.HealthStatusOk
		result.Message = fmt.Sprintf("Connected to telemd %s. Runs: %d, of which %d live.", status.Version, status.Runs, status.LiveRuns)
	}
	return result, nil
}

func get[Response any](ctx context.Context, s *Source, path string, query any) (response Response, err error) {
	if s.unusable != nil {
		return response, s.unusable
	}
	response, err = client.Get[Response](ctx, s.client, path, query)
	return response, s.explain(err)
}

func (s *Source) runSQL(ctx context.Context, query string) (api.SQLResult, error) {
	if s.unusable != nil {
		return api.SQLResult{}, s.unusable
	}
	result, err := s.client.SQL(ctx, query)
	return result, s.explain(err)
}

// explain gives the way out in Grafana's terms, where the client's names a flag.
func (s *Source) explain(err error) error {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the certificate of %s is not trusted (%w); give its CA certificate in the data source's settings", s.client.URL(), untrusted.Err)
	}
	switch {
	case errors.Is(err, client.ErrUnreachable):
		cause, _, _ := strings.Cut(err.Error(), "); ")
		return fmt.Errorf("%s); check that telemd runs, and that the URL is right from where the Grafana server runs", cause)
	case client.IsStatus(err, http.StatusUnauthorized):
		// The status is dropped, as Grafana's pages take a 401 to mean that their own session has ended.
		return errors.New("telemd did not accept the token; give the read token, which `telemd tokens` prints, in the data source's settings")
	}
	return err
}
