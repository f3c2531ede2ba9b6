// Package sqlformat writes a query's rows as JSON, CSV or Parquet.
package sqlformat

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
)

// Writer takes a result's columns, then each row, and is then closed.
type Writer interface {
	Begin(columns []model.SQLColumn, types []reflect.Type) error
	Row(values []any) error
	Totals(values []any) error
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

// speller turns a column's values from the driver into ones that JSON can hold.
type speller struct {
	// dates says that its times are days, which have no time zone.
	dates bool
}

func spellersOf(columns []model.SQLColumn) []speller {
	return lists.Map(columns, func(c model.SQLColumn) speller {
		return speller{dates: dateType.MatchString(c.Type) && !strings.Contains(c.Type, "DateTime")}
	})
}

var dateType = regexp.MustCompile(`\bDate(32)?\b`)

func (s speller) plain(value any) any {
	switch v := value.(type) {
	case nil, string, bool, uint64, int64, uint8:
		return v
	case time.Time:
		if s.dates {
			return v.Format(time.DateOnly)
		}
		return v.UTC().Format(time.RFC3339Nano)
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.Pointer && v.IsNil():
		return nil
	case v.Kind() == reflect.Pointer && v.Elem().Type() == reflect.TypeFor[time.Time]():
		return s.plain(v.Elem().Interface())
	case !v.CanFloat():
		return s.plainComposite(v)
	case math.IsNaN(v.Float()):
		return nil
	case math.IsInf(v.Float(), 1):
		return "inf"
	case math.IsInf(v.Float(), -1):
		return "-inf"
	default:
		return value
	}
}

func (s speller) plainComposite(v reflect.Value) any {
	// Decimals, big integers, UUIDs and addresses all spell themselves.
	addressable := reflect.New(v.Type())
	addressable.Elem().Set(v)
	if spelled, ok := addressable.Interface().(fmt.Stringer); ok {
		return spelled.String()
	}
	switch v.Kind() {
	case reflect.Pointer:
		return s.plain(v.Elem().Interface())
	case reflect.Slice, reflect.Array:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = s.plain(v.Index(i).Interface())
		}
		return items
	case reflect.Map:
		entries := make(map[string]any, v.Len())
		for key, entry := range v.Seq2() {
			entries[s.text(key.Interface())] = s.plain(entry.Interface())
		}
		return entries
	default:
		return v.Interface()
	}
}

// Text spells a value for a cell: nothing for null, and JSON for what is nested.
func Text(value any) string { return speller{}.text(value) }

func (s speller) text(value any) string {
	switch v := s.plain(value).(type) {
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
