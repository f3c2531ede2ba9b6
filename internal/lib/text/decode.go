// Package text reads delimited files as people really save them: gzipped,
// in UTF-16, with any line ending, delimiter or decimal mark.
package text

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// ErrTooLarge means that a file unpacks to more than the limit given to Decode.
var ErrTooLarge = errors.New("the file is too large")

// Unpack unwraps gzip, if that is what raw holds. A limit above 0 bounds the unpacked bytes.
func Unpack(raw io.Reader, limit int64) (unpacked io.Reader, isGzip bool, err error) {
	in := bufio.NewReader(raw)
	start, _ := in.Peek(2)
	unpacked, isGzip = in, string(start) == "\x1f\x8b"
	if isGzip {
		if unpacked, err = gzip.NewReader(in); err != nil {
			return nil, true, fmt.Errorf("its gzip header is damaged (%w); copy the file again", err)
		}
	}
	if limit > 0 {
		unpacked = &limited{unpacked, limit}
	}
	return unpacked, isGzip, nil
}

// Decode is Unpack that also decodes UTF-16, and drops a byte order mark. Plain
// means that offsets in raw hold in the result.
func Decode(raw io.Reader, limit int64) (decoded io.Reader, plain bool, err error) {
	unpacked, isGzip, err := Unpack(raw, limit)
	if err != nil {
		return nil, false, err
	}
	in := bufio.NewReader(unpacked)
	start, _ := in.Peek(4)
	switch {
	case bytes.HasPrefix(start, []byte("\xef\xbb\xbf")):
		_, _ = in.Discard(3)
	case bytes.HasPrefix(start, []byte("\xff\xfe")), len(start) == 4 && start[0] != 0 && start[1] == 0 && start[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(in), false, nil
	case bytes.HasPrefix(start, []byte("\xfe\xff")), len(start) == 4 && start[1] != 0 && start[0] == 0 && start[2] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Reader(in), false, nil
	}
	return in, !isGzip, nil
}

type limited struct {
	from io.Reader
	left int64
}

func (l *limited) Read(p []byte) (int, error) {
	if l.left < 0 {
		return 0, ErrTooLarge
	}
	n, err := l.from.Read(p)
	l.left -= int64(n)
	if l.left < 0 {
		return n, ErrTooLarge
	}
	return n, err
}

// String returns a cell as trimmed UTF-8. Text that is not UTF-8 is taken for
// Windows-1252, which is what spreadsheets and 8-bit writers produce.
func String(cell []byte) string {
	if !utf8.Valid(cell) {
		cell, _ = charmap.Windows1252.NewDecoder().Bytes(cell)
	}
	return strings.TrimSpace(string(cell))
}

// Clip cuts a text to at most limit bytes, between characters.
func Clip(s string, limit int) string {
	if len(s) > limit {
		s = s[:limit]
	}
	return strings.ToValidUTF8(s, "")
}
