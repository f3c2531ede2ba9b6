package pattern_test

import (
	"testing"

	"github.com/telemd/telemd/internal/lib/pattern"
)

func TestMatch(t *testing.T) {
	f := func(compile func(string) (*pattern.Pattern, error), source, text, want string) {
		t.Helper()
		p, err := compile(source)
		if err != nil {
			t.Fatal(err)
		}
		got := "no match"
		if fields, ok := p.Match(text); ok {
			got = pattern.Expand("{a}|{b}", fields)
		}
		if got != want {
			t.Errorf("%q on %q gives %q, want %q", source, text, got, want)
		}
	}
	f(pattern.Text, "Load {a}", "load /Game/Crypt", "/Game/Crypt|")
	f(pattern.Text, "Load {a}", "Preload x", "no match")
	f(pattern.Text, "a.b (é)*", "A.B (É) and more", "|")
	f(pattern.Text, "a.b", "axb", "no match")
	f(pattern.Path, "{a}/{b}.csv", "/tours/low/great hall.CSV", "low|great hall")
	f(pattern.Path, "{a}_{b}.csv", "x/low_great_hall.csv", "low|great_hall")
	f(pattern.Path, "{a}/*/{b}.csv", "low/hall.csv", "no match")
}

func TestBadPatterns(t *testing.T) {
	for _, source := range []string{"{a", "a}", "{}", "{a b}", "{a}/{a}"} {
		if _, err := pattern.Text(source); err == nil {
			t.Errorf("%q compiled", source)
		}
	}
}

func TestGlob(t *testing.T) {
	for glob, want := range map[string]bool{
		"GPU/{shadow}/far": true, "gpu/*": true, "*": true, "*/far": true, "g*/*/f*r": true, "gpu/{shadow}/far*": true,
		"gpu": false, "*shadow}": false, "gpu/{shadow}/far*far": false, "gpu/?shadow}/far": false, "gpu/{name}/far": false, "\xff*": false, "": false,
	} {
		if got := pattern.AnyGlob([]string{"other", glob}, "gpu/{Shadow}/Far"); got != want {
			t.Errorf("%q matches: %v", glob, got)
		}
	}
}
