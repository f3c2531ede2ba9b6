// Package macro expands the time macros and dashboard variables in SQL.
package macro

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/grafana/panelquery"
)

// Scope is what macros and variables stand for.
type Scope struct {
	From, To time.Time
	// Interval is the time that one point of the chart covers.
	Interval  time.Duration
	Variables panelquery.Variables
}

// Expand returns plain ClickHouse SQL. A variable becomes string literals, so
// its value cannot change the query, unless it is written as ${name:raw}.
func (s Scope) Expand(sql string) (string, error) {
	var out strings.Builder
	for sql != "" {
		text, length, err := s.expandToken(sql)
		if err != nil {
			return "", err
		}
		out.WriteString(text)
		sql = sql[length:]
	}
	return out.String(), nil
}

func (s Scope) expandToken(sql string) (text string, length int, err error) {
	length = opaqueLength(sql)
	if length > 0 {
		if sql[0] != '\'' {
			return sql[:length], length, nil
		}
		text, err = s.expandLiteral(sql[:length])
		return text, length, err
	}
	ref, ok := panelquery.ReadReference(sql)
	if !ok {
		return sql[:1], 1, nil
	}
	if _, isVariable := s.Variables[ref.Name]; isVariable || !strings.HasPrefix(ref.Name, "__") {
		text, err = s.variable(ref)
		return text, ref.Length, err
	}
	args, length, err := readArguments(sql[ref.Length:])
	if err == nil {
		text, err = s.macro(ref.Name, args)
	}
	if err != nil {
		return "", 0, fmt.Errorf("$%s: %w", ref.Name, err)
	}
	return text, ref.Length + length, nil
}

func (s Scope) variable(ref panelquery.Reference) (string, error) {
	values, err := s.Variables.Values(ref.Name)
	switch {
	case err != nil:
		return "", err
	case ref.Format == "raw":
		return strings.Join(values, ", "), nil
	case ref.Format != "":
		return "", fmt.Errorf("${%s:%s}: the only format is raw; $%[1]s alone gives quoted values", ref.Name, ref.Format)
	case slices.Contains(values, panelquery.All):
		return "", fmt.Errorf("$%s is All, which is no list of values; write $__in(column, $%[1]s)", ref.Name)
	}
	return quoteAll(values), nil
}

// expandLiteral handles '$game' and 'gpu/$pass'. Unknown names stay, since
// regular expressions and JSON paths hold dollar signs too.
func (s Scope) expandLiteral(literal string) (string, error) {
	var out strings.Builder
	for literal != "" {
		ref, ok := panelquery.ReadReference(literal)
		values, err := s.Variables.Values(ref.Name)
		if !ok || err != nil {
			// An escape is copied whole, so that a value never follows a lone backslash.
			length := 1
			if literal[0] == '\\' {
				length = min(2, len(literal))
			}
			out.WriteString(literal[:length])
			literal = literal[length:]
			continue
		}
		if len(values) > 1 || values[0] == panelquery.All {
			return "", fmt.Errorf("$%s has several values, and stands inside quotes; write $__in(column, $%[1]s)", ref.Name)
		}
		out.WriteString(escape(values[0]))
		literal = literal[ref.Length:]
	}
	return out.String(), nil
}

func (s Scope) macro(name string, args []string) (string, error) {
	intervalMS := max(s.Interval.Milliseconds(), 1)
	switch name {
	case "__timeFrom":
		return instant(s.From), nil
	case "__timeTo":
		return instant(s.To), nil
	case "__interval_ms":
		return strconv.FormatInt(intervalMS, 10), nil
	case "__timeFilter":
		column, err := s.column(args, 1, "$__timeFilter(time)")
		return fmt.Sprintf("(%s BETWEEN %s AND %s)", column, instant(s.From), instant(s.To)), err
	case "__timeGroup":
		column, err := s.column(args, 1, "$__timeGroup(time)")
		return fmt.Sprintf("fromUnixTimestamp64Milli(intDiv(toUnixTimestamp64Milli(toDateTime64(%s, 3)), %d) * %[2]d, 'UTC')",
			column, intervalMS), err
	case "__in":
		return s.in(args)
	}
	return "", fmt.Errorf("there is no such macro; use $__timeFilter, $__timeGroup, $__timeFrom, $__timeTo, $__interval_ms or $__in")
}

func (s Scope) in(args []string) (string, error) {
	const example = "$__in(device, $device)"
	column, err := s.column(args, 2, example)
	if err != nil {
		return "", err
	}
	ref, ok := panelquery.ReadReference(args[1])
	if !ok || ref.Length != len(args[1]) {
		return "", fmt.Errorf("its second argument must be a variable, as in %s", example)
	}
	values, err := s.Variables.Values(ref.Name)
	if slices.Contains(values, panelquery.All) {
		return "true", nil
	}
	return fmt.Sprintf("(%s IN (%s))", column, quoteAll(values)), err
}

// column checks the number of arguments, and expands the first.
func (s Scope) column(args []string, want int, example string) (string, error) {
	if len(args) != want || args[0] == "" {
		return "", fmt.Errorf("write it as in %s", example)
	}
	return s.Expand(args[0])
}

func instant(t time.Time) string {
	return fmt.Sprintf("fromUnixTimestamp64Milli(toInt64(%d), 'UTC')", t.UnixMilli())
}
