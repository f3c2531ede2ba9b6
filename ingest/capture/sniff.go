package capture

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/telemd/telemd/ingest/capture/internal/text"
)

// The formats, as Report.Format and the start of a run's source name them.
const (
	formatUnreal       = "unreal-csv"
	formatProfileGPU   = "profilegpu"
	formatMangoHud     = "mangohud"
	formatPresentMon   = "presentmon"
	formatOCAT         = "ocat"
	formatFrameView    = "frameview"
	formatCapFrameX    = "capframex"
	formatCapFrameXCSV = "capframex-csv"
)

const (
	// maxPreambleLines bounds the titles and metadata above a header.
	maxPreambleLines = 100
	sampleRows       = 200
)

// strangerError says why a file is no capture at all, which in a folder is no fault.
type strangerError string

func (e strangerError) Error() string { return string(e) }

const (
	errStranger strangerError = "not a capture that telemd knows: it reads Unreal CSV and ProfileGPU logs, " +
		"MangoHud, PresentMon, OCAT, FrameView and CapFrameX"
	errSummary  strangerError = "a summary, not a capture; the log beside it has the frames"
	errWorkbook strangerError = "a zip archive or a workbook, not a capture; unpack it, or save the sheet as CSV"
)

var (
	errEmpty = errors.New("the file is empty; if the game crashed, set csv.ContinuousWrites 1 in Unreal, " +
		"or use MangoHud 0.6.9 or later, so that rows are written as they come")
	errUnrealBinary = errors.New("this is Unreal's binary .csv.bin; convert it with the engine's CSVTools " +
		"(CsvConvert -in FILE.csv.bin -outFormat csv -o FILE.csv), then use the .csv")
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

func newHeader(d text.Dialect, line []byte) *header {
	h := &header{Dialect: d, names: d.Strings(line)}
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

// sniff tells a file's format from its content. The header is nil for formats that are not tables.
func sniff(ctx context.Context, in *input) (format string, h *header, err error) {
	start := bytes.TrimSpace(in.head)
	switch {
	case len(start) == 0:
		return "", nil, errEmpty
	case bytes.HasPrefix(start, []byte("\x06CSVBIN")):
		return "", nil, errUnrealBinary
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return "", nil, errWorkbook
	case start[0] == '{' && bytes.Contains(bytes.ToLower(start), []byte(`"capturedata"`)):
		return formatCapFrameX, nil, nil
	}
	if format, h, err = sniffTable(in); !errors.Is(err, errStranger) {
		return format, h, err
	}
	if bytes.IndexByte(start[:min(len(start), 512)], 0) >= 0 {
		return "", nil, errStranger
	}
	lines := in.lines(in.raw(ctx, 0))
	for line, ok := lines.Next(); ok; line, ok = lines.Next() {
		if opensDump(plainSpaces(line)) {
			return formatProfileGPU, nil, nil
		}
	}
	if err := lines.Err(); errors.Is(err, text.ErrTooLarge) || ctx.Err() != nil {
		return "", nil, err
	}
	return "", nil, errStranger
}

func sniffTable(in *input) (format string, h *header, err error) {
	lines := in.headLines()
	var preamble [][]byte
	for line, ok := lines.Next(); ok && len(preamble) < maxPreambleLines; line, ok = lines.Next() {
		h = newHeader(text.DialectOf(line), line)
		h.line, h.preamble = lines.Number, preamble
		if h.has("0.1% min fps") || h.has("log name") && h.has("timestamp") {
			return "", nil, errSummary
		}
		if format = h.format(); format != "" {
			return format, h, h.LearnDecimal(take(lines, sampleRows))
		}
		preamble = append(preamble, bytes.Clone(line))
	}
	if mangoSystemLine(preamble) >= 0 {
		return "", nil, errMangoNoFrameTimes
	}
	return "", nil, errStranger
}

func (h *header) format() string {
	presents := h.has("msbetweenpresents", "swapchainaddress") || h.has("application") && h.has("processid", "frametime", "cpubusy")
	switch {
	case presents && len(capFrameXInfo(h.preamble)) > 0:
		return formatCapFrameXCSV
	case presents && h.has("motherboard"):
		return formatOCAT
	case presents && h.has("gpu") && h.has("cpu"):
		return formatFrameView
	case presents:
		return formatPresentMon
	case h.has("frametime") && !h.has("events") && (h.has("elapsed") && h.has("fps") || mangoSystemLine(h.preamble) >= 0):
		return formatMangoHud
	case h.has("frametime"), h.find("events") == 0 && len(h.names) > 1:
		return formatUnreal
	}
	return ""
}

func take(lines *text.Lines, n int) [][]byte {
	var taken [][]byte
	for line, ok := lines.Next(); ok && len(taken) < n; line, ok = lines.Next() {
		taken = append(taken, bytes.Clone(line))
	}
	return taken
}
