package main

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/present/report"
)

// verdictFlags say how gate, compare and ab give their verdict.
type verdictFlags struct {
	jsonFlag
	Format   string `group:"Output" enum:"text,json,markdown,junit,html" default:"text" help:"What to print: text, json, markdown, junit or html."`
	Markdown string `group:"Output" type:"path" placeholder:"FILE" help:"Also write Markdown, for a pull request."`
	JUnit    string `group:"Output" name:"junit" type:"path" placeholder:"FILE" help:"Also write JUnit XML."`
	HTML     string `group:"Output" name:"html" type:"path" placeholder:"FILE" help:"Also write a page with charts."`
}

// deliver writes the verdict wherever it was asked for, and returns its exit code.
func (f verdictFlags) deliver(e *env, v api.Verdict, opts report.Options) error {
	return f.deliverAs(e, v, v, opts)
}

// deliverAs is deliver for a command whose JSON holds more than the verdict.
func (f verdictFlags) deliverAs(e *env, result any, v api.Verdict, opts report.Options) error {
	writers := map[string]func(io.Writer, api.Verdict, report.Options) error{
		"text": report.Text, "markdown": report.Markdown, "junit": report.JUnit, "html": report.HTML,
	}
	f.JSON = f.JSON || f.Format == "json"
	if err := f.print(e, result, func() error { return writers[f.Format](e.stdout, v, opts) }); err != nil {
		return err
	}
	for _, file := range []struct{ format, path string }{{"markdown", f.Markdown}, {"junit", f.JUnit}, {"html", f.HTML}} {
		if file.path == "" {
			continue
		}
		var text bytes.Buffer
		if err := writers[file.format](&text, v, opts); err != nil {
			return err
		}
		if err := os.WriteFile(file.path, text.Bytes(), 0o644); err != nil { //nolint:gosec // A CI server must be able to read it.
			return fmt.Errorf("cannot write the file for --%s: %w", file.format, err)
		}
	}
	switch v.Verdict {
	case api.VerdictPass:
		return nil
	case api.VerdictRegressed:
		return exitRegressed
	}
	return exitInconclusive
}
