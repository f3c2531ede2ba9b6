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
	// Run returns a stored run, or nil.
	Run(ctx context.Context, id string) (*model.Run, error)
	Send(ctx context.Context, b *telemetry.Batch) error
	Relabel(ctx context.Context, id string, fields telemetry.Run) error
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

	mu sync.Mutex
	// sent holds the runs that were imported, which the daemon may not have stored yet.
	sent map[string]telemetry.Run
	// followed holds the ids that were sent live.
	followed map[string]bool
}

// placed is a capture with the run that it is to be.
type placed struct {
	*capture.Capture
	// stored is nil for a new run.
	stored *model.Run
	match  capture.Match
	notes  []string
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
	// A zone and a warm-up are part of the frames, so only sending those again changes them.
	reframed := i.Options.Zone != "" || i.Options.Skip > 0 || source.Files[0].Skip > 0
	known := p.stored != nil && p.match == capture.Equals && p.stored.State == model.RunEnded && p.stored.MissingFrames == 0
	quiet := known && (!reframed || p.stored.Expired)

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
	i.sent[p.Run.ID] = telemetry.Run{Labels: last.Run.Labels}

	if err := i.relabel(ctx, p, source); err != nil {
		return api.Imported{}, err
	}
	if known && (p.stored.Sampled != p.Run.Sampled || p.stored.Source != p.Run.Source) {
		p.notes = append(p.notes, "run "+p.Run.ID+" was stored by a release that read the file otherwise; to correct it, delete it and import the file again")
	}
	attachmentNotes, err := i.attach(ctx, p.Run.ID, source)
	return api.Imported{
		Run: p.Run.ID, Game: p.Run.Game, Format: report.Format, Frames: report.Frames, Known: known,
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

type opener func(context.Context, capture.Source, capture.Options) (*capture.Capture, error)

// place opens a source, and finds the stored run that it is, or a free id.
func (i *Importer) place(ctx context.Context, source capture.Source, open opener) (*placed, error) {
	c, err := open(ctx, source, i.Options)
	if err != nil {
		return nil, err
	}
	if i.sent == nil {
		i.sent, i.followed = map[string]telemetry.Run{}, map[string]bool{}
	}
	if err := i.keepUnknownGame(ctx, c, source); err != nil {
		return nil, err
	}
	p := &placed{Capture: c}
	for id, n := c.Run.ID, 2; ; n++ {
		if p.stored, err = i.Daemon.Run(ctx, p.Run.ID); err != nil {
			return nil, daemonError(err)
		}
		other, taken := i.sent[p.Run.ID]
		if p.stored != nil && p.stored.State == model.RunLive {
			// A watcher may have sent rows that were written since the file was opened.
			if fresh, err := open(ctx, source, i.Options); err == nil {
				fresh.Run, p.Capture = p.Run, fresh
			}
		}
		if p.stored != nil && !taken {
			other, taken = p.stored.Run, true
		}
		if !taken {
			return p, nil
		}
		if p.match, err = p.Match(ctx, other); err != nil || p.match != capture.Differs {
			return p, err
		}
		if i.Options.Run.ID != "" {
			return nil, fmt.Errorf("%s: run %s holds other frames; give another --id, or none", source.Files[0].Path, id)
		}
		p.Run.ID = fmt.Sprintf("%s-%d", id, n)
		p.notes = []string{"it opens like run " + id + " and then differs, so it is a run of its own"}
	}
}

// keepUnknownGame finds the run that watching made of an Unreal log before the
// log's last line named its game.
func (i *Importer) keepUnknownGame(ctx context.Context, c *capture.Capture, source capture.Source) error {
	if i.Options.Run.Game+i.Options.Run.ID+source.Run.Game != "" || c.Run.Game == capture.UnknownGame {
		return nil
	}
	id := c.ID(capture.UnknownGame)
	stored, err := i.Daemon.Run(ctx, id)
	if stored != nil || i.followed[id] {
		c.Run.ID, c.Run.Game = id, capture.UnknownGame
	}
	return daemonError(err)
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
