package plaintext

import (
	"strings"
	"testing"
)

func TestATableCannotBeSteered(t *testing.T) {
	var out strings.Builder
	if err := Table(&out, []string{"ZONE", "N"}, [][]string{{"a\tb\n\x1b[2J\u202e", "1"}, {"é", ""}}); err != nil {
		t.Fatal(err)
	}
	if want := "ZONE                 N\n" + `a\tb\n\x1b[2J\u202e  1` + "\né\n"; out.String() != want {
		t.Errorf("got\n%s", out.String())
	}
}

func TestCSVCellDefusesFormulasAlone(t *testing.T) {
	for text, want := range map[string]string{"=1+1": "'=1+1", "@x": "'@x", "-2+3": "'-2+3", "-2.5": "-2.5", "crypt": "crypt", "": ""} {
		if got := CSVCell(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
