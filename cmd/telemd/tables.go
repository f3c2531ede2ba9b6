package main

import (
	"cmp"
	"time"

	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

// printList writes a table with a row for each item, or says that there are none.
func printList[Item any](e *env, none string, header []string, items []Item, row func(Item) []string) error {
	if len(items) == 0 {
		e.printf("%s\n", none)
		return nil
	}
	rows := lists.Map(items, func(item Item) []string {
		return lists.Map(row(item), func(cell string) string { return cmp.Or(cell, "-") })
	})
	return plaintext.Table(e.stdout, header, rows)
}

// printSection writes a further table after a blank line, if it has rows.
func printSection[Item any](e *env, header []string, items []Item, row func(Item) []string) error {
	if len(items) == 0 {
		return nil
	}
	e.printf("\n")
	return printList(e, "", header, items, row)
}

func localTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}
