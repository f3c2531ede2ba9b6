package capture

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/telemd/telemd/internal/lib/text"
)

const (
	// maxPreambleLines bounds the titles and metadata above a header.
	maxPreambleLines = 100
	// maxPreambleCells saves trying every row of a wide table as its header.
	maxPreambleCells = 4000
	sampleRows       = 200
)

// header is the line that names a table's columns, and what stands above it.
type header struct {
	text.Dialect
	line  int
	names []string
	// keys holds each name folded.
	keys     []string
	preamble [][]byte
}

func newHeader(d text.Dialect, line []byte) *header { return headerOf(d, d.Strings(line)) }

func headerOf(d text.Dialect, names []string) *header {
	h := &header{Dialect: d, names: names}
	for _, name := range h.names {
		h.keys = append(h.keys, fold(name))
	}
	return h
}

// fold gives the one spelling of FrameTime, frametime and Frame Time.
func fold(name string) string {
	return strings.Map(func(c rune) rune {
		if c == '_' || unicode.IsSpace(c) {
			return -1
		}
		return unicode.ToLower(c)
	}, name)
}

// find returns the index of the first of the names that is a column, or -1.
func (h *header) find(names ...string) int {
	for _, name := range names {
		if i := slices.Index(h.keys, fold(name)); i >= 0 {
			return i
		}
	}
	return -1
}

func (h *header) has(names ...string) bool { return h.find(names...) >= 0 }

// isRowIndex reports whether a column is the row numbers that pandas adds.
func (h *header) isRowIndex(i int) bool {
	return i == 0 && (h.keys[0] == "" || h.keys[0] == "unnamed:0")
}

// headerCandidates reads each of a file's first lines as if it were the header.
func headerCandidates(in *input) []*header {
	var candidates []*header
	var preamble [][]byte
	var cells int
	lines := in.headLines()
	for line, ok := lines.Next(); ok && len(preamble) < maxPreambleLines; line, ok = lines.Next() {
		h := newHeader(text.DialectOf(line), line)
		h.line, h.preamble = lines.Number, preamble
		candidates, preamble = append(candidates, h), append(preamble, bytes.Clone(line))
		cells += len(h.names)
		if cells > maxPreambleCells && len(candidates) >= 4 {
			break
		}
	}
	return candidates
}

// learnDecimal sets the decimal mark from the first rows below the header, if there is one.
func (h *header) learnDecimal(in *input) error {
	if h == nil {
		return nil
	}
	var sample [][]byte
	lines := in.headLines()
	for line, ok := lines.Next(); ok && len(sample) < sampleRows; line, ok = lines.Next() {
		if lines.Number > h.line {
			sample = append(sample, bytes.Clone(line))
		}
	}
	return h.LearnDecimal(sample)
}
