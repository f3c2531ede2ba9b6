package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/runs/importer"
)

type importCmd struct {
	serverFlags
	jsonFlag
	Paths []string `arg:"" name:"path" help:"Capture files, or folders or archives of them. * and ? work in any shell."`
	captureFlags
	PathPattern string `placeholder:"PATTERN" help:"Label files by their paths, as in '{config}/{zone}.csv'. Rooms become zones of one run."`
	Manifest    string `placeholder:"FILE" help:"A file that labels the captures; by default a folder's manifest.yaml or manifest.json."`
	IfStored    string `placeholder:"keep|relabel" help:"For a capture that is stored under other labels: keep them, or relabel it, its game included."`
	runFlags
}

func (c *importCmd) Run(e *env, daemon *client.Client) error {
	opts := c.options(c.run())
	opts.PathPattern, opts.Manifest = c.PathPattern, c.Manifest
	if err := checkRun(opts.Run); err != nil {
		return err
	}
	if err := importer.CheckIfStored(c.IfStored); err != nil {
		return fmt.Errorf("--if-stored: %w", err)
	}
	found, err := capture.Find(e.ctx, expandWildcards(c.Paths), opts)
	if err != nil {
		return err
	}
	defer found.Close()
	if err := c.checkFound(e, found); err != nil {
		return err
	}
	bar := newProgressBar(e.stderr)
	opts.Progress = bar.set
	into, err := importer.Remote(e.ctx, daemon, opts)
	if err != nil {
		return err
	}
	into.IfStored = c.IfStored
	var ids []string
	failed := len(found.Failures)
	for _, source := range found.Sources {
		name := sourceName(source)
		bar.start(name)
		imported, err := into.Import(e.ctx, source)
		bar.clear()
		switch {
		case e.ctx.Err() != nil, errors.Is(err, client.ErrUnreachable), client.IsStatus(err, http.StatusUnauthorized):
			return errors.Join(err, e.ctx.Err())
		case errors.As(err, new(importer.DaemonError)):
			e.warn("%s: %v", name, err)
			failed++
		case err != nil:
			e.warn("%v", err)
			failed++
		case slices.Contains(ids, imported.Run):
			e.warn("%s: the same capture as another here, so both are run %s", name, imported.Run)
		default:
			noteImported(e, name, imported)
			ids = append(ids, imported.Run)
		}
	}
	if len(ids) > 0 {
		if err := c.printFinal(e, daemon, ids); err != nil {
			return err
		}
	}
	if failed > 0 && len(ids) > 0 {
		return fmt.Errorf("%d of %d captures could not be imported", failed, len(found.Failures)+len(found.Sources))
	} else if failed > 0 {
		return exitError
	}
	return nil
}

func (c *importCmd) checkFound(e *env, found capture.Found) error {
	for _, note := range found.Notes {
		e.warn("skipped %s", note)
	}
	for _, failure := range found.Failures {
		e.warn("%v", failure)
	}
	switch {
	case len(found.Sources) > 1 && c.ID != "":
		return fmt.Errorf("--id names one run, and these files make %d", len(found.Sources))
	case len(found.Sources) == 0 && len(found.Failures) > 0:
		return exitError
	case len(found.Sources) == 0:
		return fmt.Errorf("found no capture in %s", strings.Join(c.Paths, ", "))
	}
	return nil
}

// expandWildcards does for * and ? what the shells of Windows leave to the program.
func expandWildcards(paths []string) []string {
	var expanded []string
	for _, path := range paths {
		matches := []string{path}
		if _, err := os.Stat(path); err != nil {
			// Brackets are plain text in a Windows path.
			if found, _ := filepath.Glob(strings.ReplaceAll(path, "[", "[[]")); len(found) > 0 {
				matches = found
			}
		}
		expanded = append(expanded, matches...)
	}
	return expanded
}

func (c *importCmd) printFinal(e *env, daemon *client.Client, ids []string) error {
	runs, err := daemon.WaitFinal(e.ctx, ids...)
	if client.IsStatus(err, http.StatusForbidden) {
		e.warn("sent %s; this token may not read, so the runs are not shown", strings.Join(ids, ", "))
		return nil
	} else if err != nil {
		return err
	}
	return printRuns(e, c.jsonFlag, runs)
}

func sourceName(source capture.Source) string {
	if len(source.Files) == 1 {
		return source.Files[0].Path
	}
	return fmt.Sprintf("%s (%d rooms)", filepath.Dir(source.Files[0].Path), len(source.Files))
}

func noteImported(e *env, name string, imported api.Imported) {
	if imported.Known {
		e.warn("%s: already imported, as run %s", name, imported.Run)
	} else if imported.Game == capture.UnknownGame {
		e.warn("%s: it names no game, so its game is %s; --game gives it one", name, imported.Game)
	}
	if len(imported.Differences) > 0 {
		e.warn("%s: run %s is left as it is; --if-stored relabel would change %s", name, imported.Run, strings.Join(imported.Differences, ", "))
	}
	for _, warning := range imported.Warnings {
		e.warn("%s: %s", name, warning)
	}
}
