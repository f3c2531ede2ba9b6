package text_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/telemd/telemd/internal/lib/text"
)

func TestNumber(t *testing.T) {
	f := func(decimal byte, cell, want string) {
		t.Helper()
		v, ok := text.Dialect{Decimal: decimal}.Number([]byte(cell))
		got := strconv.FormatFloat(v, 'f', -1, 64)
		if !ok {
			got = "junk"
		}
		if got != want {
			t.Errorf("%q with the mark %q is %s, want %s", cell, decimal, got, want)
		}
	}
	f('.', " -16.5 ", "-16.5")
	f('.', "\u22124", "-4")
	f('.', "2.2e+07", "22000000")
	f('.', "1,234.5", "1234.5")
	f(',', "1.234,5", "1234.5")
	f(',', "1\u00a0234,5", "1234.5")
	f(',', "1,5E+2", "150")
	for _, cell := range []string{"", "-", "NA", "n/a", "#N/A", "-nan(ind)", "inf", "1.#QNAN"} {
		f('.', cell, "NaN")
	}
	for _, cell := range []string{"16,5", "1.2.3", ".", "0x10", "1_000", "16ms", "1e999", "e5"} {
		f('.', cell, "junk")
	}
}

func TestNumberAgreesWithStrconv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.StringMatching(`-?[0-9]{1,12}(\.[0-9]{0,14})?`).Draw(t, "cell")
		want, _ := strconv.ParseFloat(cell, 64)
		if got, ok := (text.Dialect{Decimal: '.'}).Number([]byte(cell)); !ok || math.Abs(got-want) > 1e-15*math.Abs(want) {
			t.Fatalf("%q is %v, want %v", cell, got, want)
		}
	})
}

func TestQuotesCountOnlyAroundAWholeCell(t *testing.T) {
	f := func(line string, want ...string) {
		t.Helper()
		if got := (text.Dialect{Delimiter: ','}).Strings([]byte(line)); !slices.Equal(got, want) {
			t.Errorf("%s splits into %q, want %q", line, got, want)
		}
	}
	f(`,a,"b,c","d ""e""",,`, "", "a", "b,c", `d "e"`)
	f(`"a" b,"c,d`, `"a" b`, `"c`, "d")
}

func TestLinesRefusesAnEndlessLine(t *testing.T) {
	lines := text.NewLines(strings.NewReader("a\n"+strings.Repeat("x", 9<<20)), '\n')
	lines.Next()
	if _, ok := lines.Next(); ok || !strings.Contains(lines.Err().Error(), "line 2") {
		t.Errorf("Next = %v with error %v, want line 2 refused", ok, lines.Err())
	}
}
