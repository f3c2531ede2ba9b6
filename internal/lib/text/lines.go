package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

const (
	readBytes    = 64 << 10
	maxLineBytes = 8 << 20
)

// Lines yields the lines of a text that are not blank.
type Lines struct {
	// Number counts from 1, blank lines included.
	Number int
	// Terminated is false for a last line with no line ending, which may have been cut short.
	Terminated bool

	scanner  *bufio.Scanner
	ending   byte
	searched int
}

// Ending returns the byte that ends lines in a text that starts with head.
func Ending(head []byte) byte {
	if bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0 {
		return '\r'
	}
	return '\n'
}

// NewLines reads lines that end in the given byte.
func NewLines(from io.Reader, ending byte) *Lines {
	l := &Lines{scanner: bufio.NewScanner(from), ending: ending}
	l.scanner.Buffer(make([]byte, readBytes), maxLineBytes)
	l.scanner.Split(l.split)
	return l
}

// Next returns a line that is valid until the next call, or false at the end.
func (l *Lines) Next() ([]byte, bool) {
	for l.scanner.Scan() {
		l.Number++
		// A power cut leaves NULs at the end, and a spreadsheet saves an empty row as delimiters.
		line := bytes.TrimRight(l.scanner.Bytes(), "\r\x00\x1a")
		if len(bytes.TrimLeft(line, " \t,;\"")) > 0 {
			return line, true
		}
	}
	return nil, false
}

// Err returns what stopped Next, if not the end of the text.
func (l *Lines) Err() error {
	if errors.Is(l.scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is over %d MB long, so this is not a capture", l.Number+1, maxLineBytes>>20)
	}
	return l.scanner.Err()
}

func (l *Lines) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexByte(data[l.searched:], l.ending); i >= 0 {
		end := l.searched + i
		l.searched, l.Terminated = 0, true
		return end + 1, data[:end], nil
	}
	if atEOF && len(data) > 0 {
		l.searched, l.Terminated = 0, false
		return len(data), data, nil
	}
	l.searched = len(data)
	return 0, nil, nil
}
