// Package attachments keeps the screenshots and ProfileGPU dumps of runs.
package attachments

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// maxPerRun bounds what one run can take: a long tour has a few in each of some hundred rooms.
const maxPerRun = 2000

// imageTypes leaves out SVG, which can hold scripts.
var imageTypes = []string{"image/png", "image/jpeg", "image/webp", "image/gif", "image/bmp"}

// Service is safe for concurrent use.
type Service struct {
	Store *store.Store
	// Flush waits for the batches that are queued, whose run may be the one named.
	Flush func(context.Context) error
	Now   func() time.Time
}

// Add stores an attachment. Its type is told from its content, never by its sender.
func (s *Service) Add(ctx context.Context, run string, request api.AttachRequest, content []byte) (model.Attachment, error) {
	for _, text := range []string{request.Name, request.Zone} {
		if request.Name == "" || len(text) > telemetry.MaxNameBytes || !utf8.ValidString(text) {
			return model.Attachment{}, model.Invalid("give a name, and perhaps a zone, each of up to %d bytes of UTF-8", telemetry.MaxNameBytes)
		}
	}
	id := sha256.Sum256(fmt.Appendf(nil, "%q%q", request.Zone, request.Name))
	a := model.Attachment{
		ID: "a-" + hex.EncodeToString(id[:8]), Run: run, Zone: request.Zone, Name: request.Name,
		Kind: api.AttachmentScreenshot, MediaType: http.DetectContentType(content), Added: s.Now().UTC().Truncate(time.Millisecond),
	}
	if !slices.Contains(imageTypes, a.MediaType) {
		var err error
		if content, err = capture.KeepDumps(ctx, content, api.MaxAttachmentBytes); err != nil {
			return model.Attachment{}, api.Errorf(http.StatusUnsupportedMediaType, "%.80q: %v", request.Name, err)
		}
		a.Kind, a.MediaType = api.AttachmentProfileGPU, "text/plain; charset=utf-8"
	}
	a.Size = uint64(len(content))

	held, err := s.List(ctx, run)
	if err != nil && s.Flush(ctx) == nil {
		held, err = s.List(ctx, run)
	}
	if err != nil {
		return model.Attachment{}, err
	}
	if len(held) >= maxPerRun && !slices.ContainsFunc(held, func(other model.Attachment) bool { return other.ID == a.ID }) {
		return model.Attachment{}, api.Errorf(http.StatusConflict, "run %s has %d attachments, the most that one can have", run, maxPerRun)
	}
	return a, s.Store.PutAttachment(ctx, a, content)
}

// List returns a run's attachments by zone and name.
func (s *Service) List(ctx context.Context, run string) ([]model.Attachment, error) {
	if _, err := s.Store.RunRecord(ctx, run); err != nil {
		return nil, err
	}
	return s.Store.Attachments(ctx, run)
}

// Content returns an attachment with its bytes.
func (s *Service) Content(ctx context.Context, run, id string) (model.Attachment, []byte, error) {
	return s.Store.Attachment(ctx, run, id)
}

// FileName is a name to save an attachment under, whose extension is true to its content.
func FileName(a model.Attachment) string {
	extension, isImage := strings.CutPrefix(a.MediaType, "image/")
	if !isImage {
		extension = "txt"
	}
	return strings.TrimSuffix(a.Name, path.Ext(a.Name)) + "." + extension
}
