package macro

import (
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/grafana/panelquery"
)

const (
	from = "fromUnixTimestamp64Milli(toInt64(1001), 'UTC')"
	to   = "fromUnixTimestamp64Milli(toInt64(2002), 'UTC')"
)

func scope() Scope {
	return Scope{From: time.UnixMilli(1001), To: time.UnixMilli(2002), Interval: 250 * time.Millisecond, Variables: panelquery.Variables{
		"one": {"deck"}, "two": {"a,b", "$one"}, "all": {panelquery.All}, "odd": {`it's \`}, "n": {"5"}, "__from": {"1001"},
	}}
}

func TestExpand(t *testing.T) {
	f := func(sql, want string) {
		t.Helper()
		if got, err := scope().Expand(sql); got != want || err != nil {
			t.Errorf("%s\n got %s, %v\nwant %s", sql, got, err, want)
		}
	}
	f("SELECT 'é', 1 AS a$", "SELECT 'é', 1 AS a$")
	f("$__timeFrom, $__timeTo()", from+", "+to)
	f("$__timeFilter(addSeconds(t, 1)) AND x", "(addSeconds(t, 1) BETWEEN "+from+" AND "+to+") AND x")
	f("$__timeGroup(t)", "fromUnixTimestamp64Milli(intDiv(toUnixTimestamp64Milli(toDateTime64(t, 3)), 250) * 250, 'UTC')")
	f("1000 / $__interval_ms", "1000 / 250")
	f("$__in(labels[','], $two)", "(labels[','] IN ('a,b', '$one'))")
	f("$__in(device, ${all})", "true")
	f("x IN ($two) AND y = $odd", `x IN ('a,b', '$one') AND y = 'it\'s \\'`)
	f("x = 'gpu/$odd'", `x = 'gpu/it\'s \\'`)
	f(`'\$odd'`, `'\$odd'`)
	f("LIMIT ${n:raw}", "LIMIT 5")
	f("${__from:raw}", "1001")
	f("match(x, '^a$b') -- $nope isn't\n/* $__no */ \"$one\" `$one` $one", "match(x, '^a$b') -- $nope isn't\n/* $__no */ \"$one\" `$one` 'deck'")
	f("'never closed $one", "'never closed deck")
}

func TestExpandRefuses(t *testing.T) {
	f := func(sql, want string) {
		t.Helper()
		if _, err := scope().Expand(sql); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", sql, err, want)
		}
	}
	f("$nope", "no variable $nope")
	f("$__in(x, $nope)", "no variable $nope")
	f("$__timefilter(t)", "$__timefilter: there is no such macro")
	f("$__timeFilter", "as in $__timeFilter(time)")
	f("$__timeFilter()", "as in $__timeFilter(time)")
	f("$__timeGroup(t, 5m)", "as in $__timeGroup(time)")
	f("$__timeFilter(f(t)", "never closed")
	f("$__in(x, 'a')", "must be a variable")
	f("x IN ($all)", "write $__in(column, $all)")
	f("x = '$two'", "inside quotes")
	f("${two:csv}", "the only format is raw")
}

func FuzzExpand(f *testing.F) {
	f.Add("$__in(a['\\'], $two) /* */ '$one' -- x")
	f.Fuzz(func(t *testing.T, sql string) {
		got, err := scope().Expand(sql)
		if !strings.Contains(sql, "$") && (err != nil || got != sql) {
			t.Errorf("%q became %q, %v", sql, got, err)
		}
	})
}
