package buildcsv_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/telemd/telemd/internal/judge/buildcsv"
)

func read(text, column string) string {
	s, err := buildcsv.Read(strings.NewReader(text), column)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(s.Builds, s.Values, len(s.Notes))
}

func TestAsPeopleSaveIt(t *testing.T) {
	const clean = "build,value\n007,16.5\ncl-é,1200.25\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	bareUTF16, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(clean)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(utf16))
	_ = w.Close()
	for _, text := range []string{
		bareUTF16, packed.String(), strings.Repeat("\n", 100_000) + clean,
		clean, "\ufeff" + clean, utf16, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		"build,value\n007,16.5\ncl-\xe9,1200.25",
		"007,16.5\ncl-é,1200.25\n",
		"Nightly times, 2026\n\n Build , VALUE ,\n007, 16.5,\n,,\ncl-é,\"1,200.25\",\n",
		"sep=;\nbuild;value\n007;16,5\ncl-é;1.200,25\n",
		"build\tvalue\n007\t16,5\ncl-é\t1 200,25\n",
		"note,value,build\nx,1.65e1,007\n,1200.25,cl-é\n",
		"commit,ms\n007,16.5\n# a comment\ncommit,ms\ncl-é,1200.25\n",
	} {
		if got, want := read(text, ""), "[007 cl-é] [16.5 1200.25] 0"; got != want {
			t.Errorf("%q gave %s", text, got)
		}
	}
}

func TestWhatIsSaid(t *testing.T) {
	check := func(text, column, want string) {
		t.Helper()
		if got := read(text, column); !strings.Contains(got, want) {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
	check("build,value\na,1\nb,\nc,NaN\nd,4\n", "", "[a d] [1 4] 1")
	check("build,value\na,1\na,9\na,2\nb,4\n", "", "[a b] [2 4] 1")
	check("build,p50,p95\na,1,2\n", "P95", "[a] [2] 0")
	check("build,p50,p95\na,1,2\n", "", "choose one with --column")
	check("build,p50\na,1\n", "p99", `no column is named "p99"`)
	check("", "", "no rows")
	check("build,value\n", "", "no values")
	check("build,value\na,1\nb,fast\n", "", `line 3: "fast" is not a number`)
	check("build,value\na,1e400\n", "", "line 2")
	check("build,value\na,16,5\n", "", "line 2 has more columns")
	check("build,value\n,16\n", "", "line 2 has a value but no build")
	check("build;value\na;1,234\n", "", "[a] [1.234] 0")
	check("build\tvalue\na\t1,234\n", "", "decimals or thousands")
	check("build;value\na;1,5\nb;1.5\n", "", "use one of them throughout")
	check("build,value\n\"a,1\n", "", "line 2")
	check("PK\x03\x04\x14\x00", "", "not text")
}
