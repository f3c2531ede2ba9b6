package macro

import (
	"errors"
	"strings"
)

// opaqueLength is the length of the comment, string or quoted name that sql
// starts with, or 0. One that is never closed runs to the end, for ClickHouse to report.
func opaqueLength(sql string) int {
	through := func(end string) int {
		if at := strings.Index(sql[2:], end); at >= 0 {
			return 2 + at + len(end)
		}
		return len(sql)
	}
	switch {
	case strings.HasPrefix(sql, "--"), strings.HasPrefix(sql, "//"), strings.HasPrefix(sql, "# "):
		return through("\n")
	case strings.HasPrefix(sql, "/*"):
		return through("*/")
	case strings.IndexByte("'\"`", sql[0]) < 0:
		return 0
	}
	for i := 1; i < len(sql); i++ {
		switch sql[i] {
		case '\\':
			i++
		case sql[0]:
			return i + 1
		}
	}
	return len(sql)
}

// readArguments reads the bracketed list that sql starts with, if there is one.
func readArguments(sql string) (args []string, length int, err error) {
	if !strings.HasPrefix(sql, "(") {
		return nil, 0, nil
	}
	depth, start := 0, 1
	for i := 0; i < len(sql); i += max(opaqueLength(sql[i:]), 1) {
		switch sql[i] {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
			if depth == 0 {
				return append(args, strings.TrimSpace(sql[start:i])), i + 1, nil
			}
		case ',':
			if depth == 1 {
				args, start = append(args, strings.TrimSpace(sql[start:i])), i+1
			}
		}
	}
	return nil, 0, errors.New("its bracket is never closed")
}

func escape(value string) string {
	return strings.ReplaceAll(strings.ReplaceAll(value, `\`, `\\`), `'`, `\'`)
}

func quoteAll(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = "'" + escape(value) + "'"
	}
	return strings.Join(quoted, ", ")
}
