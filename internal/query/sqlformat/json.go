package sqlformat

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"

	"github.com/telemd/telemd/internal/model"
)

// jsonWriter streams an api.SQLResult.
type jsonWriter struct {
	out       io.Writer
	spellers  []speller
	separator string
	totals    []any
}

func (w *jsonWriter) Begin(columns []model.SQLColumn, _ []reflect.Type) error {
	w.spellers = spellersOf(columns)
	return writeJSON(w.out, `{"columns":`, columns, `,"rows":[`)
}

func (w *jsonWriter) Row(values []any) error {
	for i, value := range values {
		values[i] = w.spellers[i].plain(value)
	}
	err := writeJSON(w.out, w.separator, values, "")
	w.separator = ","
	return err
}

func (w *jsonWriter) Totals(values []any) error {
	for i, value := range values {
		w.totals = append(w.totals, w.spellers[i].plain(value))
	}
	return nil
}

func (w *jsonWriter) Close() error {
	if w.totals != nil {
		return writeJSON(w.out, `],"totals":`, w.totals, "}\n")
	}
	_, err := io.WriteString(w.out, "]}\n")
	return err
}

// objectsWriter streams an array with an object for each row, its keys in the query's order.
type objectsWriter struct {
	out       io.Writer
	columns   []model.SQLColumn
	spellers  []speller
	separator string
}

func (w *objectsWriter) Begin(columns []model.SQLColumn, _ []reflect.Type) error {
	w.columns, w.spellers, w.separator = columns, spellersOf(columns), "\n{"
	_, err := io.WriteString(w.out, "[")
	return err
}

func (w *objectsWriter) Row(values []any) error {
	for i, value := range values {
		if err := writeJSON(w.out, w.separator, w.columns[i].Name, ":"); err != nil {
			return err
		}
		if err := writeJSON(w.out, "", w.spellers[i].plain(value), ""); err != nil {
			return err
		}
		w.separator = ","
	}
	w.separator = ",\n{"
	_, err := io.WriteString(w.out, "}")
	return err
}

func (w *objectsWriter) Totals(values []any) error { return w.Row(values) }

func (w *objectsWriter) Close() error {
	_, err := io.WriteString(w.out, "\n]\n")
	return err
}

func writeJSON(out io.Writer, before string, value any, after string) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = fmt.Fprintf(out, "%s%s%s", before, text, after)
	}
	return err
}
