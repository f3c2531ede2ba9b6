package capture

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"github.com/telemd/telemd/internal/lib/text"
)

const (
	// headBytes holds the widest header and some rows below it.
	headBytes    = 1 << 20
	rawReadBytes = 256 << 10
)

// input is a file as it stood when it was opened, to be read in several passes.
type input struct {
	path  string
	data  io.ReaderAt
	size  int64
	limit int64

	// head is the start of the decoded text, in whole lines.
	head   []byte
	ending byte
	plain  bool
}

// pathReader opens its file for each read, so that a tour of hundreds of
// files holds none open, and Windows lets the game go on writing.
type pathReader string

func (p pathReader) ReadAt(into []byte, offset int64) (int, error) {
	f, err := os.Open(string(p))
	if err != nil {
		return 0, err
	}
	defer f.Close()
	return f.ReadAt(into, offset)
}

func openInput(path string, limit int64) (*input, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, errors.Unwrap(err)
	case info.IsDir():
		return nil, errors.New("it is a folder; name a file in it")
	case !info.Mode().IsRegular():
		return nil, errors.New("it is a pipe or a device, and a capture is read more than once; save it to a file first")
	}
	in := &input{path: path, data: pathReader(path), size: info.Size(), limit: limit}
	return in, in.readHead()
}

func (in *input) readHead() error {
	decoded, plain, err := text.Decode(io.NewSectionReader(in.data, 0, in.size), in.limit)
	if err != nil {
		return err
	}
	head, err := io.ReadAll(io.LimitReader(decoded, headBytes))
	if err != nil && (len(head) == 0 || errors.Is(err, text.ErrTooLarge)) {
		return err
	}
	in.ending, in.plain = text.Ending(head), plain
	if end := bytes.LastIndexByte(head, in.ending); len(head) == headBytes && end >= 0 {
		head = head[:end+1]
	}
	in.head = head
	return nil
}

// raw returns the file's bytes from an offset, until ctx ends.
func (in *input) raw(ctx context.Context, from int64) io.Reader {
	section := io.NewSectionReader(in.data, from, in.size-from)
	return readerFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		return section.Read(p)
	})
}

func (in *input) decode(raw io.Reader) io.Reader {
	decoded, _, err := text.Decode(bufio.NewReaderSize(raw, rawReadBytes), in.limit)
	if err != nil {
		return readerFunc(func([]byte) (int, error) { return 0, err })
	}
	return decoded
}

func (in *input) lines(raw io.Reader) *text.Lines { return text.NewLines(in.decode(raw), in.ending) }

func (in *input) headLines() *text.Lines { return text.NewLines(bytes.NewReader(in.head), in.ending) }

func (in *input) isBinary() bool { return bytes.IndexByte(in.head[:min(len(in.head), 512)], 0) >= 0 }

// headTable walks the first rows below a header.
func (in *input) headTable(h *header) *table { return &table{header: h, lines: in.headLines()} }

// lastLines returns up to the two last lines. It seeks if the encoding allows.
func (in *input) lastLines(ctx context.Context) (before, last []byte, err error) {
	var lines *text.Lines
	if from := in.size - 2*headBytes; in.plain && from > 0 {
		lines = text.NewLines(in.raw(ctx, from), in.ending)
		lines.Next()
	} else {
		lines = in.lines(in.raw(ctx, 0))
	}
	for line, ok := lines.Next(); ok; line, ok = lines.Next() {
		before, last = last, append(before[:0], line...)
	}
	return before, last, unlessCutShort(lines.Err())
}

// unlessCutShort forgives a gzip stream that ends early, as one does after a crash.
func unlessCutShort(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
