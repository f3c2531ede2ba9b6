package setting

import (
	"slices"
	"strings"
	"testing"
)

func declareAll(s *Set) {
	s.Number("ai.distance", 5, Range{Min: 1, Max: 9}, "")
	s.Int("ai.count", 2, Count(0, 9), "")
	s.Numbers("ai.sizes", []float64{1, 2}, Count(0, 9), "")
	s.Switch("ai.sleep", true, "")
	s.Choice("Profile", "Low", []string{"Low", "High"}, "")
}

func TestValuesAreReadAndRecordedInOneSpelling(t *testing.T) {
	f := func(name, text, recordedAs, want string) {
		t.Helper()
		s := New(map[string]string{recordedAs: "overridden"}, map[string]string{name: text})
		declareAll(s)
		if got := s.Values()[recordedAs]; got != want || s.Err() != nil || len(s.Unknown()) > 0 {
			t.Errorf("%s=%s is recorded as %q, want %q (%v, unknown %v)", name, text, got, want, s.Err(), s.Unknown())
		}
	}
	f("ai.distance", "9.0", "ai.distance", "9")
	f(" AI.Count", " 0 ", "ai.count", "0")
	f("ai.sizes", "3, 4.5", "ai.sizes", "3,4.5")
	f("ai.sleep", "0", "ai.sleep", "false")
	f("ai.sleep", "On", "ai.sleep", "true")
	f("profile", "HIGH", "Profile", "High")
}

func TestBadValuesSayWhatIsAllowed(t *testing.T) {
	f := func(name, text, want string) {
		t.Helper()
		s := New(map[string]string{name: text})
		declareAll(s)
		if err := s.Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s=%s gave %v, want an error with %q", name, text, err, want)
		}
	}
	f("ai.distance", "10", `ai.distance is "10"; use 1 to 9 (the default is 5)`)
	f("ai.distance", "NaN", "use 1 to 9")
	f("ai.distance", "", "use 1 to 9")
	f("ai.count", "1.5", "a whole number")
	f("ai.count", "-1", "0 to 9")
	f("ai.sizes", "1,2,3", "2 numbers")
	f("ai.sizes", "1,NaN", "2 numbers")
	f("ai.sleep", "maybe", "true or false")
	f("profile", "epic", "one of Low, High")
}

func TestUnknownNamesAreListed(t *testing.T) {
	s := New(map[string]string{"ai.count": "1", "b": "1", "a": "1"})
	declareAll(s)
	if got := s.Unknown(); !slices.Equal(got, []string{"a", "b"}) {
		t.Fatalf("unknown = %v, want a and b", got)
	}
}

func TestNearest(t *testing.T) {
	f := func(typed, want string) {
		t.Helper()
		if got := Nearest(typed, []string{"players", "enemy.sleep_distance", "enemy.wake_distance", "r.ViewDistanceScale"}); got != want {
			t.Errorf("the nearest to %q is %q, want %q", typed, got, want)
		}
	}
	f("enemy.sleep_distnace", "enemy.sleep_distance")
	f("wake", "enemy.wake_distance")
	f("SleepDistance", "enemy.sleep_distance")
	f("r.viewdistance", "r.ViewDistanceScale")
	f("player", "players")
}
