package sqlformat

import (
	"encoding/csv"
	"io"
	"reflect"

	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

type csvWriter struct {
	out      *csv.Writer
	spellers []speller
	cells    []string
}

func newCSVWriter(out io.Writer) *csvWriter { return &csvWriter{out: csv.NewWriter(out)} }

func (w *csvWriter) Begin(columns []model.SQLColumn, _ []reflect.Type) error {
	w.spellers = spellersOf(columns)
	for _, column := range columns {
		w.cells = append(w.cells, plaintext.CSVCell(column.Name))
	}
	return w.out.Write(w.cells)
}

func (w *csvWriter) Row(values []any) error {
	for i, value := range values {
		w.cells[i] = plaintext.CSVCell(w.spellers[i].text(value))
	}
	return w.out.Write(w.cells)
}

func (w *csvWriter) Totals(values []any) error { return w.Row(values) }

func (w *csvWriter) Close() error {
	w.out.Flush()
	return w.out.Error()
}
