package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

const referenceHead = `# The command line

<!-- Written by "make generate" from the commands' own help. -->

Results go to standard output, and progress and warnings to standard error. Exit code 0 is success, 1 a regression, 2 an
error, and 3 too little data to judge. A flag beats its environment variable.

A length of time is written as 90s, 30m, 12h, 7d, 2w or 1d12h. A point in time, in a flag or in the API's query, is such a length
ago, a date (2026-03-02, from its start), a date and time (2026-03-02T03:00:00Z), or Unix seconds. With no zone it is UTC.

| Command | Does |
|---|---|
`

// TestReference keeps docs/cli.md in step with the commands.
func TestReference(t *testing.T) {
	var index, body strings.Builder
	var shared []flagTable
	commands := commandModel().Leaves(true)
	for _, command := range commands {
		fmt.Fprintf(&index, "| [`%s`](#%s) | %s |\n", command.Path(), anchor(command.Path()), tableCell(command.Help))
		fmt.Fprintf(&body, "\n## %s\n\n    telemd %s\n\n%s\n", command.Path(), command.Summary(), command.Help)
		var rows, links []string
		for _, argument := range command.Positional {
			rows = append(rows, fmt.Sprintf("| `%s` | %s | |\n", argument.Summary(), tableCell(argument.Help)))
		}
		for _, table := range flagTables(command) {
			if !isShared(table, commands) {
				rows = append(rows, table.rows)
				continue
			}
			links = append(links, fmt.Sprintf("[%s](#%s)", strings.TrimPrefix(table.title, "Flags: "), anchor(table.title)))
			if !slices.Contains(shared, table) {
				shared = append(shared, table)
			}
		}
		if len(rows) > 0 {
			body.WriteString(flagTableHead + strings.Join(rows, ""))
		}
		if len(links) > 0 {
			body.WriteString("\nShared flags: " + strings.Join(links, ", ") + ".\n")
		}
	}
	body.WriteString("\n## Flags that commands share\n")
	for _, table := range shared {
		body.WriteString("\n### " + table.title + "\n" + flagTableHead + table.rows)
	}
	wantFile(t, filepath.Join("..", "..", "docs", "cli.md"), referenceHead+index.String()+body.String())
}

const flagTableHead = "\n| Argument or flag | Meaning | Default |\n|---|---|---|\n"

// flagTable is a command's flags of one group.
type flagTable struct{ title, rows string }

func flagTables(command *kong.Node) (tables []flagTable) {
	for _, f := range slices.Concat(command.AllFlags(true)...) {
		if f.Name == "help" {
			continue
		}
		title := ""
		if f.Group != nil && (command.ClosestGroup() == nil || f.Group.Key != command.ClosestGroup().Key) {
			title = "Flags: " + strings.ToLower(f.Group.Title)
		} else if slices.Contains(f.Envs, "TELEMD_SERVER") || slices.Contains(f.Envs, "TELEMD_TOKEN") {
			title = "Flags: connection"
		}
		at := slices.IndexFunc(tables, func(table flagTable) bool { return table.title == title })
		if at < 0 {
			at, tables = len(tables), append(tables, flagTable{title: title})
		}
		tables[at].rows += flagRow(f)
	}
	return tables
}

// isShared reports whether the table is the commonest of its title, and stands in several commands.
func isShared(table flagTable, commands []*kong.Node) bool {
	uses := map[flagTable]int{}
	for _, command := range commands {
		for _, other := range flagTables(command) {
			if other.title == table.title {
				uses[other]++
			}
		}
	}
	for other, count := range uses {
		if other != table && count >= uses[table] {
			return false
		}
	}
	return table.title != "" && uses[table] > 1
}

func flagRow(f *kong.Flag) string {
	var defaults []string
	for _, variable := range f.Envs {
		defaults = append(defaults, "`$"+variable+"`")
	}
	if f.Default != "" {
		defaults = append(defaults, "`"+f.Default+"`")
	}
	return fmt.Sprintf("| `%s` | %s | %s |\n", tableCell(f.String()), tableCell(f.Help), strings.Join(defaults, ", else "))
}

func tableCell(text string) string { return strings.NewReplacer("|", `\|`, "*", `\*`).Replace(text) }

func anchor(heading string) string {
	return strings.NewReplacer(" ", "-", ":", "").Replace(strings.ToLower(heading))
}
