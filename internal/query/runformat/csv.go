package runformat

import (
	"bufio"
	"encoding/csv"
	"io"
	"strconv"

	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/telemetry"
)

// csvWriter writes a row for each frame, and a column for each stat.
type csvWriter struct {
	out   *csv.Writer
	cells []string
}

func newCSVWriter(out io.Writer, header Header) Writer {
	w := &csvWriter{out: csv.NewWriter(bufio.NewWriterSize(out, bufferBytes)), cells: []string{"frame", "time_ms", "zone", "phase", telemetry.FrameStat}}
	if header.Run.Sampled {
		w.cells[0] = "sample"
	}
	for _, stat := range header.Stats {
		w.cells = append(w.cells, plaintext.CSVCell(stat.Name))
	}
	// A failure comes back from every later write.
	_ = w.out.Write(w.cells)
	return w
}

func (w *csvWriter) Write(f *Frame) error {
	w.cells = append(w.cells[:0], strconv.FormatUint(f.Number, 10), strconv.FormatFloat(f.TimeMS, 'f', 3, 64),
		plaintext.CSVCell(f.Zone), plaintext.CSVCell(f.Phase), csvNumber(f.MS))
	for _, value := range f.Values {
		w.cells = append(w.cells, csvNumber(value))
	}
	return w.out.Write(w.cells)
}

func csvNumber(value float32) string {
	if telemetry.IsAbsent(value) {
		return ""
	}
	return strconv.FormatFloat(float64(value), 'f', -1, 32)
}

func (w *csvWriter) Close() error {
	w.out.Flush()
	return w.out.Error()
}
