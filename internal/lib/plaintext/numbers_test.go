package plaintext

import (
	"encoding/json"
	"os"
	"testing"
)

func TestReadings(t *testing.T) {
	var cases []struct {
		Value float64
		Text  string
	}
	content, err := os.ReadFile("testdata/readings.json")
	if err == nil {
		err = json.Unmarshal(content, &cases)
	}
	if err != nil || len(cases) == 0 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	for _, c := range cases {
		if got := Reading(c.Value); got != c.Text {
			t.Errorf("%v is written %q, want %q", c.Value, got, c.Text)
		}
	}
}

func TestNumbersAndNotes(t *testing.T) {
	f := func(got, want string) {
		t.Helper()
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	f(Number(7), "7.00")
	f(Precise(33.333), "33.33")
	f(Precise(123.46), "123.5")
	f(Precise(-0.01234), "-0.012")
	f(Precise(1e-12), "0")
	f(Rounded(0.84812), "0.848")
	f(Rounded(12345.6), "12346")
	f(Counted(1, "miss"), "1 miss")
	f(Counted(0, "miss"), "0 misses")
	f(Counted(2, "hitch"), "2 hitches")
	f(WithNoun(Thousands(uint64(1200)), "run"), "1,200 runs")
	f(CauseNote("TIER_MS/enemy/low", "count", 2), " (more agents)")
	f(CauseNote("tier_ms/enemy/low", "count", -2), " (fewer agents)")
	f(CauseNote("tier_ms/enemy/low", "cost", 2), " (dearer agents)")
	f(CauseNote("tier_ms/enemy/low", "cost", -2), " (cheaper agents)")
	f(CauseNote("spawn/ms", "count", 2), " (more of them)")
	f(CauseNote("spawn/ms", "cost", 2), "")
}
