package sqlformat

import (
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/telemd/telemd/internal/model"
)

// parquetWriter keeps numbers, booleans and times as such, and writes the rest as text.
type parquetWriter struct {
	out  io.Writer
	file *parquet.GenericWriter[any]
	row  parquet.Row
}

// orderedGroup keeps the query's order of columns, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func (w *parquetWriter) Begin(columns []model.SQLColumn, types []reflect.Type) error {
	root := orderedGroup{Group: parquet.Group{}}
	for i, column := range columns {
		name := column.Name
		for root.Group[name] != nil {
			name = fmt.Sprintf("%s_%d", name, i+1)
		}
		root.Group[name] = parquet.Optional(parquetType(types[i]))
		root.fields = append(root.fields, parquet.Group{name: root.Group[name]}.Fields()...)
	}
	const rowsPerGroup = 1 << 18
	w.file = parquet.NewGenericWriter[any](w.out, parquet.NewSchema("result", root), parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(rowsPerGroup))
	w.row = make(parquet.Row, len(columns))
	return nil
}

func parquetType(t reflect.Type) parquet.Node {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Time]():
		return parquet.Timestamp(parquet.Microsecond)
	case zero.CanInt():
		return parquet.Int(64)
	case zero.CanUint():
		return parquet.Uint(64)
	case t.Kind() == reflect.Float32:
		return parquet.Leaf(parquet.FloatType)
	case t.Kind() == reflect.Float64:
		return parquet.Leaf(parquet.DoubleType)
	case t.Kind() == reflect.Bool:
		return parquet.Leaf(parquet.BooleanType)
	}
	return parquet.String()
}

func (w *parquetWriter) Row(values []any) error {
	for i, value := range values {
		if v := reflect.Indirect(reflect.ValueOf(value)); v.IsValid() {
			w.row[i] = parquetValue(v).Level(0, 1, i)
		} else {
			w.row[i] = parquet.NullValue().Level(0, 0, i)
		}
	}
	_, err := w.file.WriteRows([]parquet.Row{w.row})
	return err
}

func parquetValue(v reflect.Value) parquet.Value {
	switch value := v.Interface().(type) {
	case time.Time:
		return parquet.Int64Value(value.UnixMicro())
	case float32, float64, bool:
		return parquet.ValueOf(value)
	}
	switch {
	case v.CanInt():
		return parquet.Int64Value(v.Int())
	case v.CanUint():
		return parquet.ValueOf(v.Uint())
	}
	return parquet.ByteArrayValue([]byte(strings.ToValidUTF8(Text(v.Interface()), "\uFFFD")))
}

func (w *parquetWriter) Totals(values []any) error { return w.Row(values) }

func (w *parquetWriter) Close() error { return w.file.Close() }
