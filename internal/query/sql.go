package query

import (
	"bytes"
	"context"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/query/sqlformat"
)

// maxResultBytes bounds a result, which is held whole so that a query that
// fails halfway is an error and never a short file.
const maxResultBytes = 256 << 20

// SQL runs a read-only query, and returns its result in the format asked for.
func (s *Service) SQL(ctx context.Context, request api.SQLRequest) (result []byte, mediaType string, err error) {
	var held boundedBuffer
	writer, mediaType, err := sqlformat.New(request.Format, &held)
	if err != nil {
		return nil, "", err
	}
	err = s.Store.Query(ctx, request.Query, s.SQLLimits, writer)
	if err == nil {
		err = writer.Close()
	}
	return held.buffer.Bytes(), mediaType, err
}

type boundedBuffer struct{ buffer bytes.Buffer }

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if b.buffer.Len()+len(data) > maxResultBytes {
		return 0, model.Errorf(model.KindOverLimit,
			"the result is over %d MB; select fewer rows or columns, or use the parquet format", maxResultBytes>>20)
	}
	return b.buffer.Write(data)
}
