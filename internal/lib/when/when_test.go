package when_test

import (
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/lib/when"
)

func TestLength(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"7d": 7 * day, "2w": 14 * day, "1d12h": 36 * time.Hour, "0.1d": 144 * time.Minute, "500ms": time.Second / 2, "0": 0, "-1d": -day,
	} {
		if got, err := when.Length(text); got != want || err != nil {
			t.Errorf("%s: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "7", "d", "1.2.3d", "7 days", "7days", "1y", "99999999w"} {
		if got, err := when.Length(text); err == nil || !strings.Contains(err.Error(), "7d") {
			t.Errorf("%q: got %v, %v; want an error with an example", text, got, err)
		}
	}
}

func TestPastAndFuture(t *testing.T) {
	now := time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)
	f := func(text, past, future string) {
		t.Helper()
		before, err := when.Past(text, now)
		after, _ := when.Future(text, now)
		if err != nil || before.Format(time.DateTime) != past || after.Format(time.DateTime) != future {
			t.Errorf("%s: got %v and %v, %v", text, before, after, err)
		}
	}
	f("7d", "2026-03-02 12:00:00", "2026-03-16 12:00:00")
	f("12h", "2026-03-09 00:00:00", "2026-03-10 00:00:00")
	f("2026-03-02", "2026-03-02 00:00:00", "2026-03-02 00:00:00")
	for _, text := range []string{"2026-03-02T03:00:00Z", "2026-03-02T04:00:00+01:00", "2026-03-02 03:00", "2026-03-02 04:00:00 +0100", "1772420400"} {
		f(text, "2026-03-02 03:00:00", "2026-03-02 03:00:00")
	}
	for _, text := range []string{"", "0", "7", "-7d", "20260302", "1772420400000", "2026-02-30", "today"} {
		if got, err := when.Past(text, now); err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	}
}
