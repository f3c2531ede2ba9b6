package store

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/model"
)

// A reader's login is held back by its grants. Without one, users' SQL runs
// under the daemon's login, where readonly=1 stops writes but still lets a query
// read files, other databases, and other servers. So it is screened first.
//
// The screen reads the query as ClickHouse prints it, which is free of comments
// and has one way to spell each name, and it errs towards refusing.

const quotedName = "`(?:[^`\\\\]|\\\\.)*`"

var (
	readingStatement = regexp.MustCompile(`^(SELECT|WITH|\(|DESCRIBE|EXPLAIN|EXISTS|SHOW (TABLES|COLUMNS|FUNCTIONS|CREATE (TABLE|VIEW)))`)
	quotedText       = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|` + quotedName)
	// The function format('{} ms', x) shares its name with a table function that evaluates text.
	textFormatting = regexp.MustCompile(`(?i)\bformat\('[^'\\]*\{[^'\\]*', `)
	functionCall   = regexp.MustCompile("(\\w+)`?\\(")
	qualifiedName  = regexp.MustCompile(`(\w+|` + quotedName + ")\\.`?(\\w*)")
	// These are refused as bare words too, as in APPLY file.
	reachingFunction  = regexp.MustCompile(`(?i)\b(file|catboostEvaluate|hasColumnInTable|dictGet\w*|dictHas|joinGet\w*|getMacro|getServerSetting|ai(Generate|Classify|Extract|Translate|Embed)\w*)\b`)
	harmlessTables    = []string{"numbers", "numbers_mt", "zeros", "values", "view", "viewexplain", "generate_series", "generateseries"}
	harmlessSystemUse = []string{"one", "numbers", "tables", "columns", "functions"}
)

// surroundings is what else the server offers, in lower case.
type surroundings struct{ tableFunctions, otherDatabases []string }

func (s *Store) screen(ctx context.Context, query string) error {
	var printed string
	var around surroundings
	err := s.conn.QueryRow(ctx, "SELECT formatQuerySingleLine("+quote(query)+`),
		(SELECT groupArray(lower(name)) FROM system.table_functions),
		(SELECT groupArray(lower(name)) FROM system.databases WHERE name != currentDatabase())`,
	).Scan(&printed, &around.tableFunctions, &around.otherDatabases)
	if err != nil {
		return err
	}
	if reach := around.reach(printed); reach != "" {
		return model.Errorf(model.KindForbidden, "SQL here can only read telemd's data, so it cannot use %s; "+
			"if that is only a name of yours, choose another, or start the daemon with --clickhouse-reader", reach)
	}
	return nil
}

// reach names the first thing by which a query could get past telemd's data, or is empty.
func (around surroundings) reach(printed string) string {
	if !readingStatement.MatchString(printed) {
		verb, _, _ := strings.Cut(printed, " ")
		return "this " + verb + " statement"
	}
	// Calls are sought inside strings too, so nothing hangs on where one ends.
	for _, call := range functionCall.FindAllStringSubmatch(textFormatting.ReplaceAllString(printed, "('', "), -1) {
		name := strings.ToLower(call[1])
		if reachingFunction.MatchString(name) || slices.Contains(around.tableFunctions, name) && !slices.Contains(harmlessTables, name) {
			return call[1] + "()"
		}
	}
	code := quotedText.ReplaceAllStringFunc(printed, func(text string) string {
		if text[0] == '`' {
			return text
		}
		return "''"
	})
	if word := reachingFunction.FindString(code); word != "" {
		return word + "()"
	}
	for _, name := range qualifiedName.FindAllStringSubmatch(code, -1) {
		database := strings.ToLower(strings.Trim(name[1], "`"))
		if database == "system" && slices.Contains(harmlessSystemUse, name[2]) {
			continue
		}
		if database == "system" || slices.Contains(around.otherDatabases, database) || strings.Contains(database, `\`) {
			return name[0]
		}
	}
	return ""
}
