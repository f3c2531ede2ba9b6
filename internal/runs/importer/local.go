package importer

import (
	"context"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// local is the daemon that this process is.
type local struct {
	*Uploads
	onlySends bool
}

func (l local) Runs(ctx context.Context, ids []string) ([]model.Run, error) {
	if l.onlySends {
		return nil, nil
	}
	return l.Intake.Store.Runs(ctx, model.RunFilter{ID: ids})
}

func (l local) Values(ctx context.Context, request api.ValuesRequest) ([]string, error) {
	if l.onlySends {
		return nil, nil
	}
	return l.Intake.Store.Distinct(ctx, request.Field, request.RunFilter)
}

func (l local) Send(ctx context.Context, b *telemetry.Batch) error {
	err := l.Intake.Send(ctx, b)
	// A large file can fill the queue faster than it drains.
	if isPassing(err) && l.Intake.Flush(ctx) == nil {
		return l.Intake.Send(ctx, b)
	}
	return err
}

func (l local) Edit(ctx context.Context, id string, edit api.RunEdit) error {
	return l.Control.Edit(ctx, id, edit)
}

func (l local) Attach(ctx context.Context, run string, request api.AttachRequest, content []byte) error {
	_, err := l.Attachments.Add(ctx, run, request, content)
	return err
}
