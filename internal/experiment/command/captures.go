package command

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/runs/alias"
	"github.com/telemd/telemd/telemetry"
)

// batchesExtension marks a file of JSON batches, one to a line: what a game would otherwise post.
const batchesExtension = ".jsonl"

// captureFolder is where a command may leave its run, with the labels and the zone to give that.
type captureFolder struct {
	dir  string
	run  telemetry.Run
	zone string
}

// readCaptures yields the batches of the one run in a folder.
func (r *Runner) readCaptures(ctx context.Context, from captureFolder, yield func(*telemetry.Batch) error) error {
	run, dir := from.run, from.dir
	each := func(b *telemetry.Batch) error {
		b.Zone = cmp.Or(b.Zone, from.zone)
		return yield(b)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var batchFiles []string
	for _, entry := range entries {
		if strings.HasSuffix(strings.TrimSuffix(strings.ToLower(entry.Name()), ".gz"), batchesExtension) {
			batchFiles = append(batchFiles, entry.Name())
		}
	}
	switch len(batchFiles) {
	case 0:
		return r.readCapture(ctx, run, dir, each)
	case 1:
		return readBatches(filepath.Join(dir, batchFiles[0]), run, each)
	}
	return unreadable("%s are %d runs, and each run of the command must leave one", strings.Join(batchFiles, ", "), len(batchFiles))
}

func (r *Runner) readCapture(ctx context.Context, run telemetry.Run, dir string, each func(*telemetry.Batch) error) error {
	opts := r.opts.Capture
	opts.Run = run
	if r.opts.Daemon != nil {
		aliases, err := client.Get[alias.Config](ctx, r.opts.Daemon, "/aliases", nil)
		if err != nil {
			return err
		}
		// The daemon renames stats itself.
		opts.Aliases = alias.New(alias.Config{Events: aliases.Events})
	}
	found, err := capture.Find(ctx, []string{dir}, opts)
	if err != nil {
		return err
	}
	defer found.Close()
	switch {
	case len(found.Failures) > 0:
		return unreadable("%v", found.Failures[0])
	case len(found.Sources) == 0:
		return unreadable("%s", cmp.Or(lists.First(found.Notes), "nothing in "+dir+" is one"))
	case len(found.Sources) > 1:
		return unreadable("%s holds %d, and each run must leave one; if they are rooms, give --path-pattern '{zone}.csv'", dir, len(found.Sources))
	}
	opened, err := capture.Open(ctx, found.Sources[0], opts)
	if err != nil {
		return unreadable("%v", err)
	}
	var refused error
	report, err := opened.Stream(ctx, func(b *telemetry.Batch) error {
		refused = each(b)
		return refused
	})
	if err != nil && refused == nil {
		return unreadable("%v", err)
	}
	for _, warning := range report.Warnings {
		// An experiment labels its runs itself, and has no such flag.
		warning, _, _ = strings.Cut(warning, ": give --build")
		r.warnOnce("the capture: " + warning)
	}
	return err
}

// readBatches yields a file's batches, the last of them marked so.
func readBatches(path string, run telemetry.Run, each func(*telemetry.Batch) error) error {
	batches, err := decodeBatches(path)
	if err != nil {
		return unreadable("%s: %v", path, err)
	}
	for i, b := range batches {
		b.Run = model.Overlay(b.Run, run)
		b.Run.ID, b.Run.Game, b.Last = run.ID, cmp.Or(run.Game, b.Run.Game), i == len(batches)-1
		if err := each(b); err != nil {
			return err
		}
	}
	return nil
}

func decodeBatches(path string) (batches []*telemetry.Batch, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	decoded, _, err := text.Decode(file, 0)
	if err != nil {
		return nil, err
	}
	lines := text.NewLines(decoded, '\n')
	for line, ok := lines.Next(); ok; line, ok = lines.Next() {
		b, err := telemetry.Decode(line)
		switch {
		case err != nil:
			return nil, model.Invalid("line %d: %v", lines.Number, err)
		case len(batches) > 0 && b.Run.ID != batches[0].Run.ID:
			return nil, model.Invalid("line %d begins a second run, and each run of the command must leave one", lines.Number)
		}
		batches = append(batches, b)
	}
	if lines.Err() == nil && len(batches) == 0 {
		return nil, errors.New("the file is empty")
	}
	return batches, lines.Err()
}
