package web

import (
	"errors"
	"io"
	"mime"
	"net"
	"net/http"
	"reflect"
	"time"

	"github.com/gofiber/fiber/v2"

	"github.com/telemd/telemd/internal/api"
)

func (s *server) exportRoute() route {
	return route{
		method: http.MethodGet, path: "/runs/:id/export", summary: "A run as a trace that Perfetto opens, or as CSV", role: roleRead,
		query: reflect.TypeFor[api.ExportRequest](), responseTypes: []string{"application/json", "text/csv"}, handler: s.getExport,
	}
}

// getExport streams the file. A failure halfway breaks the connection off, so that a part never passes for the whole.
func (s *server) getExport(c *fiber.Ctx) error {
	var request api.ExportRequest
	if err := readQuery(c, &request); err != nil {
		return err
	}
	run := c.Params("id")
	export, err := s.Query.Export(c.UserContext(), run, request)
	if err != nil {
		return err
	}
	c.Set(fiber.HeaderContentType, export.MediaType)
	c.Set(fiber.HeaderXContentTypeOptions, "nosniff")
	c.Set(fiber.HeaderContentDisposition, mime.FormatMediaType("attachment", map[string]string{"filename": export.FileName}))
	// The connection's write deadline must not outlive the stream.
	c.Context().SetConnectionClose()
	body, into := io.Pipe()
	go func() {
		err := export.Write(s.closing, into)
		if err != nil && !errors.Is(err, io.ErrClosedPipe) {
			s.Log.Error("an export stopped halfway", "run", run, "error", err)
		}
		_ = into.CloseWithError(err)
	}()
	c.Context().SetBodyStream(impatientBody{body, c.Context().Conn()}, -1)
	return nil
}

// impatientBody drops a client that takes no data, since it holds a part of the run in memory.
type impatientBody struct {
	io.ReadCloser
	conn net.Conn
}

func (b impatientBody) Read(into []byte) (int, error) {
	// A pager or a browser's Save dialog may rightly keep it waiting.
	const patience = 10 * time.Minute
	n, err := b.ReadCloser.Read(into)
	_ = b.conn.SetWriteDeadline(time.Now().Add(patience))
	return n, err
}
