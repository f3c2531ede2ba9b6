// Package sqlformat writes a query's rows as JSON, CSV or Parquet.
package sqlformat

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"reflect"
	"time"

	"github.com/telemd/telemd/internal/model"
)

// Writer takes a result's columns, then each row, and is then closed.
type Writer interface {
	Begin(columns []model.SQLColumn, types []reflect.Type) error
	Row(values []any) error
	io.Closer
}

// New returns a writer for the named format, and its media type.
func New(format string, out io.Writer) (Writer, string, error) {
	switch format {
	case "", "json":
		return &jsonWriter{out: out}, "application/json", nil
	case "objects":
		return &objectsWriter{out: out}, "application/json", nil
	case "csv":
		return newCSVWriter(out), "text/csv; charset=utf-8", nil
	case "parquet":
		return &parquetWriter{out: out}, "application/vnd.apache.parquet", nil
	}
	return nil, "", model.Invalid("unknown format %.40q; use json, objects, csv or parquet", format)
}

// plain turns a value from the driver into one that JSON can hold.
func plain(value any) any {
	switch v := value.(type) {
	case nil, string, bool, uint64, int64, uint8:
		return v
	case time.Time:
		return v.UTC().Format(time.RFC3339Nano)
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.Pointer && v.IsNil():
		return nil
	case v.Kind() == reflect.Pointer && v.Elem().Type() == reflect.TypeFor[time.Time]():
		return plain(v.Elem().Interface())
	case v.CanFloat():
		if math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0) {
			return nil
		}
		return value
	default:
		return plainComposite(v)
	}
}

func plainComposite(v reflect.Value) any {
	// Decimals, big integers, UUIDs and addresses all spell themselves.
	addressable := reflect.New(v.Type())
	addressable.Elem().Set(v)
	if spelled, ok := addressable.Interface().(fmt.Stringer); ok {
		return spelled.String()
	}
	switch v.Kind() {
	case reflect.Pointer:
		return plain(v.Elem().Interface())
	case reflect.Slice, reflect.Array:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = plain(v.Index(i).Interface())
		}
		return items
	case reflect.Map:
		entries := make(map[string]any, v.Len())
		for key, entry := range v.Seq2() {
			entries[Text(key.Interface())] = plain(entry.Interface())
		}
		return entries
	default:
		return v.Interface()
	}
}

// Text spells a value for a cell: nothing for null, and JSON for what is nested.
func Text(value any) string {
	switch v := plain(value).(type) {
	case nil:
		return ""
	case string:
		return v
	default:
		text, err := json.Marshal(v)
		if err != nil {
			return fmt.Sprint(v)
		}
		return string(text)
	}
}
