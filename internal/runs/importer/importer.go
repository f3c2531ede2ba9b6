// Package importer brings captures to a daemon, each as one run however often
// it comes: from the command line, a watched folder or an upload.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// Daemon is where captures go.
type Daemon interface {
	// Runs returns those of the runs that are stored. For a caller that may only send, it and Values find nothing.
	Runs(ctx context.Context, ids []string) ([]model.Run, error)
	Values(ctx context.Context, request api.ValuesRequest) ([]string, error)
	Send(ctx context.Context, b *telemetry.Batch) error
	Edit(ctx context.Context, id string, edit api.RunEdit) error
	Attach(ctx context.Context, run string, request api.AttachRequest, content []byte) error
}

// DaemonError is a failure of the daemon rather than of a file.
type DaemonError struct{ Err error }

func (e DaemonError) Error() string { return e.Err.Error() }
func (e DaemonError) Unwrap() error { return e.Err }

func daemonError(err error) error {
	if err == nil {
		return nil
	}
	return DaemonError{err}
}

// Importer is safe for concurrent use.
type Importer struct {
	Daemon  Daemon
	Options capture.Options
	// IfStored is as in api.ImportRequest.
	IfStored string

	mu sync.Mutex
	// sent holds the runs that were imported, which the daemon may not have stored yet.
	sent map[string]telemetry.Run
	// followed holds the ids that were sent live.
	followed map[string]bool
}

// Import sends a source with its attachments. It returns once the daemon has
// acknowledged them, which is before the run is final.
func (i *Importer) Import(ctx context.Context, source capture.Source) (api.Imported, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	p, err := i.place(ctx, source, capture.Open)
	if err != nil {
		return api.Imported{}, err
	}
	known := p.stored != nil && p.match == capture.Equals && p.stored.State == model.RunEnded && p.stored.MissingFrames == 0
	change, err := i.changeTo(ctx, p, source)
	if err != nil {
		return api.Imported{}, daemonError(err)
	}
	var offered []string
	quiet := known && !change.reframes
	if i.IfStored == api.IfStoredKeep && len(change.differences) > 0 {
		offered, quiet = change.differences, true
	} else if err := i.apply(ctx, p, change); err != nil {
		return api.Imported{}, daemonError(err)
	}

	var last *telemetry.Batch
	report, err := p.Stream(ctx, func(b *telemetry.Batch) error {
		last = b
		if quiet {
			return nil
		}
		return daemonError(i.Daemon.Send(ctx, b))
	})
	if err != nil {
		return api.Imported{}, i.abandon(ctx, last, err)
	}
	if !quiet {
		i.sent[p.Run.ID] = telemetry.Run{Game: p.Run.Game, Labels: last.Run.Labels}
	}
	if known && (p.stored.Sampled != p.Run.Sampled || p.stored.Source != p.Run.Source) {
		p.notes = append(p.notes, "run "+p.Run.ID+" was stored by a release that read the file otherwise; to correct it, delete it and import the file again")
	}
	attachmentNotes, err := i.attach(ctx, p.Run.ID, source)
	return api.Imported{
		Run: p.Run.ID, Game: p.Run.Game, Format: report.Format, Frames: report.Frames, Known: known, Differences: offered,
		Warnings: append(append(append([]string{}, report.Warnings...), p.notes...), attachmentNotes...),
	}, err
}

// abandon ends the run of a file that went bad halfway, which would otherwise look like a crashed game's.
func (i *Importer) abandon(ctx context.Context, last *telemetry.Batch, cause error) error {
	if last == nil || ctx.Err() != nil || errors.As(cause, new(DaemonError)) {
		return cause
	}
	if err := i.Daemon.Send(ctx, &telemetry.Batch{Run: last.Run, FirstFrame: last.EndFrame(), Last: true}); err != nil {
		return errors.Join(cause, daemonError(err))
	}
	return fmt.Errorf("%w (its first %d frames are run %s)", cause, last.EndFrame(), last.Run.ID)
}

// attach stores a source's attachments. One that is bad costs only a note.
func (i *Importer) attach(ctx context.Context, run string, source capture.Source) (notes []string, err error) {
	for _, file := range source.Files {
		for _, path := range file.Attachments {
			content, err := source.ReadAttachment(ctx, path, api.MaxAttachmentBytes)
			if err == nil {
				request := api.AttachRequest{Name: filepath.Base(path), Zone: cmp.Or(i.Options.Zone, file.Zone)}
				err = i.Daemon.Attach(ctx, run, request, content)
				if isPassing(err) {
					return notes, daemonError(err)
				}
			}
			if err != nil {
				notes = append(notes, fmt.Sprintf("%s is not attached: %v", filepath.Base(path), err))
			}
		}
	}
	return notes, ctx.Err()
}
