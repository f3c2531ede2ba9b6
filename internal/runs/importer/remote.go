package importer

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/runs/alias"
	"github.com/telemd/telemd/telemetry"
)

// Remote returns an importer into a daemon over HTTP, with that daemon's
// aliases. It sends until ctx is done.
func Remote(ctx context.Context, c *client.Client, opts capture.Options) (*Importer, error) {
	aliases, err := client.Get[alias.Config](ctx, c, "/aliases", nil)
	if err != nil {
		return nil, err
	}
	opts.Aliases = eventAliases(aliases)
	return &Importer{Daemon: remote{c, c.Sink(ctx)}, Options: opts}, nil
}

// eventAliases leaves out the stats, which the daemon renames as it stores them.
func eventAliases(config alias.Config) *alias.Map {
	return alias.New(alias.Config{Events: config.Events})
}

type remote struct {
	client *client.Client
	sink   *client.Sink
}

func (r remote) Runs(ctx context.Context, ids []string) (runs []model.Run, err error) {
	// Ids travel in the URL, so ask for a few at a time.
	for some := range slices.Chunk(ids, 100) {
		found, err := r.client.Runs(ctx, model.RunFilter{ID: some})
		switch {
		case client.IsStatus(err, http.StatusForbidden):
			// A token that may only send sends everything: a batch counts once anyway.
			return nil, nil
		case err != nil:
			return nil, err
		}
		runs = append(runs, found...)
	}
	return runs, nil
}

func (r remote) Values(ctx context.Context, request api.ValuesRequest) ([]string, error) {
	values, err := client.Get[[]string](ctx, r.client, "/values", request)
	// An older daemon does not know every field.
	if client.IsStatus(err, http.StatusForbidden) || client.IsStatus(err, http.StatusBadRequest) {
		return nil, nil
	}
	return values, err
}

func (r remote) Send(_ context.Context, b *telemetry.Batch) error { return r.sink.Send(b) }

func (r remote) Edit(ctx context.Context, id string, edit api.RunEdit) error {
	_, err := r.client.EditRun(ctx, id, edit)
	return err
}

func (r remote) Attach(ctx context.Context, run string, request api.AttachRequest, content []byte) error {
	_, err := client.Call[model.Attachment](ctx, r.client, client.Request{
		Method: http.MethodPost, Path: "/runs/" + run + "/attachments", Query: request,
		Body: bytes.NewReader(content), ContentType: "application/octet-stream",
	})
	return err
}

// isPassing reports whether the daemon failed in a way that waiting may fix.
func isPassing(err error) bool {
	var refusal *api.Error
	return errors.Is(err, client.ErrUnreachable) ||
		errors.As(err, &refusal) && (refusal.Status >= http.StatusInternalServerError || refusal.Status == http.StatusTooManyRequests)
}
