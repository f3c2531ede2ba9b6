package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/lib/wait"
	"github.com/telemd/telemd/telemetry"
)

// settlePolls is how many looks a file must stand still for, before its content is asked whether it is complete.
const settlePolls = 3

var (
	errReplaced = errors.New("the file was removed or started again")
	errFinished = errors.New("the file has stopped growing")
)

// growingFile is one file in a watcher's hand.
type growingFile struct {
	*Watcher
	path   string
	source capture.Source

	info    os.FileInfo
	changed time.Time
	// still counts the looks since it last changed.
	still int
}

// send follows the file while it grows, and imports it once it is finished.
func (g *growingFile) send(ctx context.Context) error {
	g.source = capture.Source{Files: []capture.File{{Path: g.path}}}
	err := g.look(ctx)
	for err == nil {
		if g.still == 0 && time.Since(g.changed) < g.Idle && !archiveName.MatchString(g.path) {
			err = g.follow(ctx)
		}
		if err == nil {
			err = g.wait(ctx)
		}
	}
	if !errors.Is(err, errFinished) {
		return err
	}
	found, err := g.find(ctx)
	if err != nil {
		return fmt.Errorf("skipped %w", err)
	}
	defer found.Close()
	failures := found.Failures
	for _, source := range found.Sources {
		imported, err := g.Importer.Import(ctx, source)
		if isPassing(err) {
			return err
		} else if err != nil {
			failures = append(failures, err)
			continue
		}
		g.mu.Lock()
		g.Done(source.Files[0].Path, imported)
		g.mu.Unlock()
	}
	if archiveName.MatchString(g.path) {
		for _, note := range found.Notes {
			g.note("skipped %s", note)
		}
	}
	return errors.Join(failures...)
}

// find labels the file, or the captures in an archive, and looks for what is to be attached.
func (g *growingFile) find(ctx context.Context) (capture.Found, error) {
	g.finding.Lock()
	defer g.finding.Unlock()
	found, err := capture.Find(ctx, []string{g.path}, g.Importer.Options)
	if err != nil || len(found.Sources) == 0 {
		_ = found.Close()
		return found, cmp.Or(errors.Join(append(found.Failures, err)...), fmt.Errorf("%s: not a capture, nor an archive of any", g.path))
	}
	return found, nil
}

// follow sends the file live. It returns nil if that cannot be done, or not yet.
func (g *growingFile) follow(ctx context.Context) error {
	found, err := g.find(ctx)
	if err != nil {
		return nil //nolint:nilerr // It may be too young to tell.
	}
	// An archive under another name is no log to follow.
	if err := found.Close(); err != nil || found.Sources[0].Files[0].Path != g.path {
		return err
	}
	g.source = found.Sources[0]
	p, err := g.Importer.placeLive(ctx, g.source)
	if errors.As(err, new(DaemonError)) {
		return err
	} else if err != nil {
		return nil //nolint:nilerr // Importing it at the end reports whatever is still wrong then.
	}
	var stored uint64
	if p.stored != nil && p.stored.MissingFrames == 0 {
		stored = p.stored.Frames
	}
	g.note("%s: live as run %s of the game %s", g.path, p.Run.ID, p.Run.Game)
	return p.Follow(ctx, func(b *telemetry.Batch) error {
		if b.EndFrame() <= stored {
			return nil
		}
		return daemonError(g.Importer.Daemon.Send(ctx, b))
	}, func() error { return g.wait(ctx) })
}

func (g *growingFile) wait(ctx context.Context) error {
	if err := wait.For(ctx, g.Poll); err != nil {
		return err
	}
	return g.look(ctx)
}

// look notes whether the file has changed, and says if it is finished or gone.
func (g *growingFile) look(ctx context.Context) error {
	info, err := os.Stat(g.path)
	now := time.Now()
	switch {
	case err != nil, g.info != nil && (info.Size() < g.info.Size() || !os.SameFile(info, g.info)):
		return errReplaced
	case g.info == nil && info.ModTime().Before(now):
		g.changed = info.ModTime()
	case g.info == nil || !unchanged(g.info, info):
		g.changed, g.still = now, 0
	default:
		g.still++
	}
	g.info = info
	// Even an old file gets a second look, since another machine's clock may have stamped it.
	if now.Sub(g.changed) >= g.Idle && g.still > 0 || g.still >= settlePolls && g.hasSummary() || g.still == settlePolls && g.isComplete(ctx) {
		return errFinished
	}
	return nil
}

// hasSummary looks for the file that MangoHud writes when logging stops.
func (g *growingFile) hasSummary() bool {
	_, err := os.Stat(strings.TrimSuffix(g.path, filepath.Ext(g.path)) + "_summary.csv")
	return err == nil
}

func (g *growingFile) isComplete(ctx context.Context) bool {
	_, err := capture.OpenLive(ctx, g.source, g.Importer.Options)
	return errors.Is(err, capture.ErrNotLive)
}

// placeLive is place for a file that is still growing.
func (i *Importer) placeLive(ctx context.Context, source capture.Source) (*placed, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	p, err := i.place(ctx, source, capture.OpenLive)
	if err == nil {
		i.followed[p.Run.ID] = true
	}
	return p, err
}
