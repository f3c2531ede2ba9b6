package web

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"reflect"

	"github.com/gofiber/fiber/v2"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/runs/alias"
	"github.com/telemd/telemd/internal/runs/attachments"
)

func (s *server) importRoutes() []route {
	anyFile := []string{"application/octet-stream"}
	return []route{
		{
			method: http.MethodPost, path: "/imports", summary: "Import a capture file or an archive of them, which is the whole body", role: roleSend,
			query: reflect.TypeFor[api.ImportRequest](), bodyTypes: anyFile, response: reflect.TypeFor[api.Uploaded](), handler: s.postImport,
		},
		get("/aliases", "The aliases that whoever imports a capture applies to its events", func(context.Context, none) (alias.Config, error) {
			return s.Config.Aliases, nil
		}).as(roleSend),
		{
			method: http.MethodPost, path: "/runs/:id/attachments", summary: "Attach a screenshot or a ProfileGPU dump", role: roleSend,
			query: reflect.TypeFor[api.AttachRequest](), bodyTypes: anyFile, response: reflect.TypeFor[model.Attachment](), handler: s.postAttachment,
		},
		get("/runs/:id/attachments", "List a run's screenshots and ProfileGPU dumps", byID(s.Attachments.List)),
		{
			method: http.MethodGet, path: "/runs/:id/attachments/:attachment", summary: "An attachment's content", role: roleRead,
			responseTypes: []string{"image/*", "text/plain"}, handler: s.getAttachment,
		},
	}
}

func (s *server) postImport(c *fiber.Ctx) error {
	var request api.ImportRequest
	body := &wholeBody{from: bodyStream(c), left: int64(c.Request().Header.ContentLength())}
	// A sender that is still writing would see a reset, and never the reason.
	defer func() { _, _ = io.CopyN(io.Discard, body, 64<<20) }()
	if err := readQuery(c, &request); err != nil {
		return err
	}
	if len(c.Request().Header.MultipartFormBoundary()) > 0 {
		return model.Invalid("send the file itself as the body, not a form: curl --data-binary @FILE")
	}
	imported, err := s.Uploads.Import(c.UserContext(), request, body, !callerRole(c).Covers(roleAdmin))
	if err != nil {
		return err
	}
	return c.JSON(imported)
}

// wholeBody fails if a body ends before its declared length, since half an
// upload would pass for the capture of a game that crashed.
type wholeBody struct {
	from  io.Reader
	left  int64
	ended error
}

func (b *wholeBody) Read(p []byte) (n int, err error) {
	if b.ended != nil {
		return 0, b.ended
	}
	n, b.ended = b.from.Read(p)
	b.left -= int64(n)
	if errors.Is(b.ended, io.EOF) && b.left > 0 {
		b.ended = io.ErrUnexpectedEOF
	}
	return n, b.ended
}

func (s *server) postAttachment(c *fiber.Ctx) error {
	content, err := readBody(c, api.MaxAttachmentBytes, "save the screenshot as a JPEG")
	if err != nil {
		return err
	}
	var request api.AttachRequest
	if err := readQuery(c, &request); err != nil {
		return err
	}
	attachment, err := s.Attachments.Add(c.UserContext(), c.Params("id"), request, content)
	if err != nil {
		return err
	}
	return c.JSON(attachment)
}

// getAttachment serves what a sender chose, so a browser must never run it.
func (s *server) getAttachment(c *fiber.Ctx) error {
	attachment, content, err := s.Attachments.Content(c.UserContext(), c.Params("id"), c.Params("attachment"))
	if err != nil {
		return err
	}
	c.Set(fiber.HeaderContentType, attachment.MediaType)
	c.Set(fiber.HeaderXContentTypeOptions, "nosniff")
	c.Set(fiber.HeaderContentSecurityPolicy, "default-src 'none'; sandbox")
	c.Set(fiber.HeaderContentDisposition, mime.FormatMediaType("inline", map[string]string{"filename": attachments.FileName(attachment)}))
	if !s.Access.Locked() {
		c.Set(fiber.HeaderCacheControl, "private, max-age=60")
	}
	return c.Send(content)
}
