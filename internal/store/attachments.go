package store

import (
	"context"

	"github.com/telemd/telemd/internal/model"
)

const attachmentColumns = "run_id, attachment_id, zone, name, kind, media_type, size, added"

func attachmentFields(a *model.Attachment) []any {
	return []any{&a.Run, &a.ID, &a.Zone, &a.Name, &a.Kind, &a.MediaType, &a.Size, &a.Added}
}

// PutAttachment stores an attachment, replacing any older one with its run and id.
func (s *Store) PutAttachment(ctx context.Context, a model.Attachment, content []byte) error {
	row := append(rowsOf(attachmentFields, a)[0], content)
	return s.insert(ctx, "attachment_rows", attachmentColumns+", content", [][]any{row})
}

// Attachments lists a run's attachments by zone and name.
func (s *Store) Attachments(ctx context.Context, run string) ([]model.Attachment, error) {
	return collect(ctx, s, scanFields(attachmentFields), "SELECT "+attachmentColumns+" FROM attachment_rows FINAL WHERE run_id = ? ORDER BY zone, name", run)
}

// Attachment returns one attachment with its content.
func (s *Store) Attachment(ctx context.Context, run, id string) (model.Attachment, []byte, error) {
	var content []byte
	found, err := collect(ctx, s, scanFields(func(a *model.Attachment) []any { return append(attachmentFields(a), &content) }),
		"SELECT "+attachmentColumns+", content FROM attachment_rows FINAL WHERE run_id = ? AND attachment_id = ?", run, id)
	switch {
	case err != nil:
		return model.Attachment{}, nil, err
	case len(found) == 0:
		return model.Attachment{}, nil, model.NotFound("run %.80q has no attachment %.80q", run, id)
	}
	return found[0], content, nil
}
