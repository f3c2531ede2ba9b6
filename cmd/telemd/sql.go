package main

import (
	"errors"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/query/sqlformat"
)

type sqlCmd struct {
	serverFlags
	jsonFlag
	Query  string `arg:"" help:"The query, or - to read it from standard input. The views are runs, frames, stats, events, summaries and findings."`
	Format string `enum:"table,csv,json,parquet" default:"table" placeholder:"FORMAT" help:"table, csv, json (an array of objects) or parquet."`
}

func (c *sqlCmd) Run(e *env, daemon *client.Client) error {
	if c.Query == "-" {
		text, err := io.ReadAll(e.stdin)
		if err != nil {
			return err
		}
		c.Query = string(text)
	}
	if c.JSON || c.Format == "json" {
		c.Format = "objects"
	}
	if file, isFile := e.stdout.(*os.File); c.Format == "parquet" && isFile && term.IsTerminal(int(file.Fd())) {
		return errors.New("Parquet is binary; send it to a file with > result.parquet") //nolint:staticcheck // A proper noun.
	}
	if c.Format != "table" {
		return daemon.ExportSQL(e.ctx, api.SQLRequest{Query: c.Query, Format: c.Format}, e.stdout)
	}
	result, err := daemon.SQL(e.ctx, c.Query)
	if err != nil {
		return err
	}
	if result.Totals != nil {
		result.Rows = append(result.Rows, result.Totals)
	}
	header, rows := make([]string, len(result.Columns)), make([][]string, len(result.Rows))
	for i, column := range result.Columns {
		header[i] = column.Name
	}
	for i, row := range result.Rows {
		for _, value := range row {
			rows[i] = append(rows[i], sqlformat.Text(value))
		}
	}
	return plaintext.Table(e.stdout, header, rows)
}
