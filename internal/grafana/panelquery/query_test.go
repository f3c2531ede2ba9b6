package panelquery

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseFillsInDefaults(t *testing.T) {
	f := func(model string, want Query) {
		t.Helper()
		got, err := Parse([]byte(model))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: error %v, difference (-want +got):\n%s", model, err, diff)
		}
	}
	f(`{"refId": "A", "datasource": {"uid": "x"}}`, Query{Kind: "series", Stats: []string{"frame_ms"}, Reduce: "max", Limit: 20})
	f(`{"queryType": "tiers", "limit": 3}`, Query{Kind: "tiers", Stats: []string{"tier/*"}, Reduce: "mean", Limit: 3})
	f(`{"queryType": "findings", "filter": {"rule": []}}`, Query{Kind: "findings", Format: "table", Limit: 500, Filter: map[string][]string{}})
	f(`{"queryType": "sql", "sql": "SELECT $x"}`, Query{Kind: "sql", Format: "table", SQL: "SELECT $x"})
}

func TestParseRefuses(t *testing.T) {
	f := func(model, want string) {
		t.Helper()
		if _, err := Parse([]byte(model)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", model, err, want)
		}
	}
	f(`[`, "cannot be read")
	f(`{"limit": "5"}`, "cannot be read")
	f(`{"queryType": "frames"}`, `no query type "frames"; use one of series,`)
	f(`{"filter": {"rule": ["hitch"]}}`, `series query: there is no filter "rule"`)
	f(`{"queryType": "status", "filter": {"game": ["a"]}}`, `takes no filter; remove "game"`)
	f(`{"reduce": "p95"}`, "use one of max, mean, min")
	f(`{"format": "numbers"}`, "takes no format")
	f(`{"queryType": "runs", "metrics": ["p96"]}`, `no metric "p96"`)
	f(`{"queryType": "runs", "stream": true}`, `no switch "stream"`)
	f(`{"queryType": "runs", "stats": ["gpu_ms"]}`, "takes no stats")
	f(`{"limit": -1}`, "make it positive")
	f(`{"filter": {"game": ["$game"]}}`, "filter game: there is no variable $game")
	f(`{"stats": ["$a$a$a$a$a$a$a"], "variables": {"a": ["1", "2", "3", "4"]}}`, "more than 5000 values")
}

func TestVariablesExpand(t *testing.T) {
	variables := Variables{"one": {"a"}, "two": {"x,y", "$one"}, "all": {All}, "none": {}}
	f := func(text string, want ...string) {
		t.Helper()
		model, _ := json.Marshal(Query{Filter: map[string][]string{"build": {text}}, Variables: variables})
		got, err := Parse(model)
		if err != nil || !cmp.Equal(got.Filter["build"], want) {
			t.Errorf("%s = %q, %v; want %q", text, got.Filter["build"], err, want)
		}
	}
	f("plain", "plain")
	f("$one", "a")
	f("${one}b", "ab")
	f("${one:json}", "a")
	f("$two", "x,y", "$one")
	f("$one/$two/*", "a/x,y/*", "a/$one/*")
	f("$all")
	f("tier/$all", "tier/*")
	f("$none", "")
	f("$$one costs 5$ or $1", "$one costs 5$ or $1")
}
