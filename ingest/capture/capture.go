// Package capture turns the files of Unreal, MangoHud, PresentMon, OCAT,
// FrameView, CapFrameX, Afterburner and FRAPS, any other CSV, and the traces
// of Chrome's format, Tracy and Unreal Insights, into batches.
//
// Find groups files into sources, one for each run; Open reads a source's
// description, and Stream its frames. Load does all three into memory.
package capture

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/telemetry"
)

// ErrTooLarge means that a file unpacks to more than Options.MaxBytes.
var ErrTooLarge = text.ErrTooLarge

var errNoFrames = errors.New("it has a header but no frames")

// Options say how to read captures. The zero value takes each file as it is.
type Options struct {
	// Run's set fields beat those of the file, its path and the manifest.
	Run telemetry.Run
	// Zone puts every frame in one zone.
	Zone string
	// Skip makes the start of each file a warm-up, which figures leave out.
	Skip time.Duration
	// Process picks, by name or id, from a file that holds several.
	Process string
	// FrameColumn names the frame times in a CSV that no known tool wrote, and
	// Unit says what they are in: ms, s, us or fps. Give both, or neither.
	FrameColumn, Unit string
	// FrameScope names the scope that is the frame, in a trace that does not tell.
	FrameScope string
	// PathPattern labels files by their paths, as in {config}/{zone}.csv.
	PathPattern string
	// Manifest is a file that labels the captures. By default it is a folder's own manifest.json or manifest.yaml.
	Manifest string
	// Aliases, if set, renames stats and turns events into zones and phases.
	Aliases Aliases
	// MaxBytes, if above 0, bounds a file's or an archive's size once unpacked.
	MaxBytes int64
	// Progress, if set, hears how many of a source's bytes have been streamed.
	Progress func(done, total int64)
}

// Aliases maps a game's own names to telemd's.
type Aliases interface {
	// Apply renames a batch's stats.
	Apply(*telemetry.Batch)
	// Event returns the zone and the phase that an event starts; either may be empty.
	Event(game, text string) (zone, phase string)
}

// Source is the files of one run: a single capture, or the rooms of a tour.
type Source struct {
	Files []File
	// Run is what the files' paths and manifest say about the run.
	Run telemetry.Run
	// cell tells the source from a look-alike elsewhere in a tour.
	cell string
	// spool holds the files that are within an archive.
	spool *spool
}

// File is one capture file. Within an archive its path is the archive's, followed by its own.
type File struct {
	Path, Zone string
	// Skip is the warm-up at its start, unless Options give one.
	Skip time.Duration
	// Attachments are the paths of its screenshots and ProfileGPU dumps.
	Attachments []string
}

// Capture is an opened source. It needs no closing.
type Capture struct {
	// Run heads every batch, and may be changed before streaming.
	Run telemetry.Run

	opts  Options
	parts []*part
	// key hashes the headers and opening rows.
	key []byte
}

// part is one opened file of a capture.
type part struct {
	File
	*layout
	in *input
	// startup counts the leading frames that are the engine starting.
	startup int
}

// Open reads what a source says about its run. A file may also be an archive
// that holds one run. An error names the file at fault.
func Open(ctx context.Context, source Source, opts Options) (*Capture, error) {
	c, err := open(ctx, source, opts, false)
	if errors.Is(err, errArchive) && len(source.Files) == 1 {
		return openArchive(ctx, source.Files[0].Path, opts)
	}
	return c, err
}

func open(ctx context.Context, source Source, opts Options, live bool) (*Capture, error) {
	if len(source.Files) == 0 {
		return nil, errors.New("the source has no files")
	}
	if err := opts.checkFrameColumn(); err != nil {
		return nil, err
	}
	c := &Capture{opts: opts}
	key := sha256.New()
	_, _ = fmt.Fprintf(key, "%q", source.cell)
	for _, file := range source.Files {
		p := &part{File: file}
		p.Zone, p.Skip = cmp.Or(opts.Zone, p.Zone), cmp.Or(opts.Skip, p.Skip)
		var err error
		p.in, err = source.spool.open(file.Path, opts.MaxBytes)
		if err == nil {
			p.layout, err = openLayout(ctx, p.in, opts, live)
		}
		if err == nil {
			err = cmp.Or(p.checkOpening(ctx, live), p.hashOpening(ctx, key, live), c.adopt(p))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Path, err)
		}
		p.in.head = nil
	}
	c.key = key.Sum(nil)
	c.Run = overlay(overlay(c.Run, source.Run), opts.Run)
	c.Run.ID = cmp.Or(c.Run.ID, c.ID(c.Run.Game))
	return c, c.Run.Validate()
}

func openLayout(ctx context.Context, in *input, opts Options, live bool) (*layout, error) {
	p, err := detect(ctx, in, opts)
	switch {
	case live && (errors.Is(err, errSummary) || errors.Is(err, errArchive)):
		return nil, ErrNotLive
	case err != nil:
		return nil, err
	case live && (p.format.live == nil || !p.format.live(ctx, p)):
		return nil, ErrNotLive
	}
	p.following = live
	l, err := p.format.open(ctx, p)
	if err == nil && opts.FrameColumn != "" && fold(l.column) != fold(opts.FrameColumn) {
		l.warnings = append(l.warnings, fmt.Sprintf("--frame-column %s does not apply: the file is read as %s, by %s", opts.FrameColumn, l.format, l.column))
	}
	if err == nil && opts.FrameScope != "" && !l.hasFrameScope {
		l.warnings = append(l.warnings, fmt.Sprintf("--frame-scope %s does not apply: the file is read as %s, and has frames of its own", opts.FrameScope, l.format))
	}
	return l, err
}

// adopt adds a file to the run, which the first file describes.
func (c *Capture) adopt(p *part) error {
	run := describe(p.layout, p.Path)
	c.parts = append(c.parts, p)
	switch {
	case len(c.parts) == 1:
		c.Run = run
		return nil
	case run.Source != c.Run.Source || run.Sampled != c.Run.Sampled:
		return fmt.Errorf("it was not recorded like %s, so they cannot be zones of one run; import them apart", c.parts[0].Path)
	case run.Scenario != c.Run.Scenario:
		c.Run.Scenario = ""
	}
	if !run.Started.IsZero() && run.Started.Before(c.Run.Started) {
		c.Run.Started = run.Started
	}
	if run.Build != c.Run.Build || run.Device != c.Run.Device {
		p.warnings = append(p.warnings, "its build or device differs from that of "+filepath.Base(c.parts[0].Path)+", which the run takes")
	}
	c.Run.Labels[labelFile] = plaintext.Counted(len(c.parts), "file")
	return nil
}

// ID returns the run id that the capture has as a run of the given game. It
// hashes only the start of each file, so it holds while a file grows.
func (c *Capture) ID(game string) string {
	sum := sha256.Sum256(append(slices.Clone(c.key), game...))
	return "c-" + hex.EncodeToString(sum[:8])
}
