package sqlformat_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/query/sqlformat"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/internal/store/storetest"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// export returns a query's result in a format, so that each value is as the real driver gives it.
func export(t *testing.T, db *store.Store, format, query string) string {
	t.Helper()
	var out bytes.Buffer
	w, _, err := sqlformat.New(format, &out)
	if err != nil {
		t.Fatal(err)
	}
	limits := store.QueryLimits{Time: time.Minute, MemoryBytes: 1 << 30, Rows: 1_000_000}
	if err := db.Query(t.Context(), query, limits, w); err != nil {
		t.Fatalf("%s as %s: %v", query, format, err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func readParquet(t *testing.T, content string) (*parquet.Schema, []parquet.Row) {
	t.Helper()
	file := parquet.NewReader(strings.NewReader(content))
	rows := make([]parquet.Row, file.NumRows())
	for read := 0; read < len(rows); {
		n, err := file.ReadRows(rows[read:])
		if n == 0 {
			t.Fatalf("row %d: %v", read, err)
		}
		for ; n > 0; n, read = n-1, read+1 {
			rows[read] = rows[read].Clone()
		}
	}
	return file.Schema(), rows
}

func TestEachTypeInEachFormat(t *testing.T) {
	db := storetest.Open(t)
	value := func(expression, inJSON, inCSV, inParquet string) {
		t.Helper()
		query := "SELECT " + expression + " AS v, 1 AS one"
		if got, want := export(t, db, "objects", query), "[\n{\"v\":"+inJSON+",\"one\":1}\n]\n"; got != want {
			t.Errorf("%s as objects = %q, want %q", expression, got, want)
		}
		if got := export(t, db, "json", query); !json.Valid([]byte(got)) || !strings.HasSuffix(got, `"rows":[[`+inJSON+",1]]}\n") {
			t.Errorf("%s as JSON = %q, want %s", expression, got, inJSON)
		}
		if got, want := export(t, db, "csv", query), "v,one\n"+inCSV+",1\n"; got != want {
			t.Errorf("%s as CSV = %q, want %q", expression, got, want)
		}
		schema, rows := readParquet(t, export(t, db, "parquet", query))
		if got := fmt.Sprint(schema.Fields()[0].Type(), " ", rows[0][0]); got != inParquet {
			t.Errorf("%s as Parquet = %q, want %q", expression, got, inParquet)
		}
	}
	const timestamp = "TIMESTAMP(isAdjustedToUTC=true,unit=MICROS) "
	value("toInt8(-3)", "-3", "-3", "INT(64,true) -3")
	value("toUInt32(4000000000)", "4000000000", "4000000000", "INT(64,false) 4000000000")
	value("toInt64(9007199254740993)", "9007199254740993", "9007199254740993", "INT(64,true) 9007199254740993")
	value("toFloat32(16.7)", "16.7", "16.7", "FLOAT 16.7")
	value("-1.5", "-1.5", "-1.5", "DOUBLE -1.5")
	value("nan", "null", "", "DOUBLE NaN")
	value("toNullable(-inf)", `"-inf"`, "-inf", "DOUBLE -Inf")
	value("1 / 0", `"inf"`, "inf", "DOUBLE +Inf")
	value("true", "true", "true", "BOOLEAN true")
	value("CAST(NULL AS Nullable(Int32))", "null", "", "INT(64,true) <null>")
	value("NULL", "null", "", "STRING <null>")
	value("toNullable(7)", "7", "7", "INT(64,false) 7")
	value("toDateTime64('2026-03-02 04:00:00.25', 3, 'Europe/Berlin')", `"2026-03-02T03:00:00.25Z"`, "2026-03-02T03:00:00.25Z", timestamp+"1772420400250000")
	value("toNullable(toDate('2026-03-02'))", `"2026-03-02"`, "2026-03-02", timestamp+"1772409600000000")
	value("toDate32('1969-12-31')", `"1969-12-31"`, "1969-12-31", timestamp+"-86400000000")
	value("toDecimal64('1.25', 2)", `"1.25"`, "1.25", "STRING 1.25")
	value("toInt128('170141183460469231731687303715884105727')", `"170141183460469231731687303715884105727"`, "170141183460469231731687303715884105727", "STRING 170141183460469231731687303715884105727")
	value("toIPv4('10.0.0.1')", `"10.0.0.1"`, "10.0.0.1", "STRING 10.0.0.1")
	value("toLowCardinality('crypt')", `"crypt"`, "crypt", "STRING crypt")
	value("[1, NULL]", "[1,null]", `"[1,null]"`, "STRING [1,null]")
	value("[toUInt8(1), 2]", "[1,2]", `"[1,2]"`, "STRING [1,2]")
	value("map(2, [nan])", `{"2":[null]}`, `"{""2"":[null]}"`, `STRING {"2":[null]}`)
	value("(1, 'a')", `[1,"a"]`, `"[1,""a""]"`, `STRING [1,"a"]`)
	value(`'say "a,b"\n'`, `"say \"a,b\"\n"`, "\"say \"\"a,b\"\"\n\"", "STRING say \"a,b\"\n")
	value("'=cmd()'", `"=cmd()"`, "'=cmd()", "STRING =cmd()")
}

func TestWithTotals(t *testing.T) {
	db := storetest.Open(t)
	for format, want := range map[string]string{
		"json":    `"rows":[[1,3],[2,2]],"totals":[0,5]}` + "\n",
		"objects": `{"k":2,"n":2},` + "\n" + `{"k":0,"n":5}` + "\n]\n",
		"csv":     "k,n\n1,3\n2,2\n0,5\n",
	} {
		got := export(t, db, format, "SELECT 1 + number % 2 AS k, count() AS n FROM numbers(5) GROUP BY k WITH TOTALS ORDER BY k")
		if !strings.HasSuffix(got, want) {
			t.Errorf("as %s: got %q, want it to end in %q", format, got, want)
		}
	}
	if got := export(t, db, "csv", "SELECT number AS k, count() AS n FROM numbers(0) GROUP BY k WITH TOTALS"); got != "k,n\n0,0\n" {
		t.Errorf("with no rows: got %q", got)
	}
}

func TestNoRowsAndManyRows(t *testing.T) {
	db := storetest.Open(t)
	for format, want := range map[string][2]string{
		"":        {`{"columns":[{"name":"=n","type":"UInt64"}],"rows":[]}` + "\n", `{"columns":[{"name":"=n","type":"UInt64"}],"rows":[[0],[1]]}` + "\n"},
		"objects": {"[\n]\n", "[\n{\"=n\":0},\n{\"=n\":1}\n]\n"},
		"csv":     {"'=n\n", "'=n\n0\n1\n"},
	} {
		for i, rows := range []string{"0", "2"} {
			if got := export(t, db, format, "SELECT number AS `=n` FROM numbers("+rows+")"); got != want[i] {
				t.Errorf("%s rows as %q = %q, want %q", rows, format, got, want[i])
			}
		}
	}
	// The larger one fills more than one of Parquet's row groups.
	for _, count := range []int{0, 270_000} {
		_, rows := readParquet(t, export(t, db, "parquet", fmt.Sprintf("SELECT number FROM numbers(%d)", count)))
		if len(rows) != count || count > 0 && rows[count-1][0].Int64() != int64(count-1) {
			t.Errorf("got %d rows, want %d", len(rows), count)
		}
	}
}

func TestParquetKeepsEveryColumnInOrder(t *testing.T) {
	content := export(t, storetest.Open(t), "parquet", "SELECT 18446744073709551615 AS z, unhex('FF') AS a, 5 AS a_4, a")
	schema, rows := readParquet(t, content)
	names := map[string]bool{}
	for _, field := range schema.Fields() {
		names[field.Name()] = true
	}
	if len(names) != 4 || schema.Fields()[0].Name() != "z" {
		t.Fatalf("columns: %v", schema)
	}
	if row := rows[0]; row[0].Uint64() != math.MaxUint64 || row[1].String() != "\uFFFD" || row[2].Int64() != 5 || row[3].String() != "\uFFFD" {
		t.Errorf("row: %v", row)
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	gone, out := io.Pipe()
	_ = gone.Close()
	for _, format := range []string{"json", "objects", "csv", "parquet"} {
		w, _, _ := sqlformat.New(format, out)
		err := errors.Join(w.Begin([]model.SQLColumn{{Name: "n"}}, []reflect.Type{reflect.TypeFor[int64]()}), w.Row([]any{int64(1)}), w.Close())
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: error = %v", format, err)
		}
	}
}

func TestAnUnknownFormatNamesTheKnownOnes(t *testing.T) {
	if _, _, err := sqlformat.New("xlsx", io.Discard); err == nil || !strings.Contains(err.Error(), `"xlsx"; use json, objects, csv or parquet`) {
		t.Errorf("error = %v", err)
	}
}
