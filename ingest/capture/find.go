package capture

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Found is what a search of files and folders gave.
type Found struct {
	Sources []Source
	// Notes name the files that were passed over as no capture, and say why.
	Notes []string
	// Failures are the captures that cannot be read, and any other file that was asked for by name.
	Failures []error

	spool *spool
}

// Close frees the temporary file that holds what was unpacked from archives,
// after which their sources cannot be read. Without it, the garbage collector does.
func (f Found) Close() error { return f.spool.close() }

// finder sorts files into captures and attachments.
type finder struct {
	Found
	opts     Options
	captures []*labelled
	// loose holds the screenshots and dumps that no capture has claimed yet.
	loose []attachable
	seen  map[string]bool
}

// Find looks through files, folders and .zip or .tar.gz archives, and groups the
// captures into runs. It fails only for a bad pattern or manifest: one bad file does not stop the rest.
func Find(ctx context.Context, paths []string, opts Options) (Found, error) {
	f := &finder{Found: Found{spool: new(spool)}, opts: opts, seen: map[string]bool{}}
	if _, err := newLabeller(f.spool, "", false, opts); err != nil {
		return Found{}, err
	}
	if err := opts.checkFrameColumn(); err != nil {
		return Found{}, err
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			f.Failures = append(f.Failures, fmt.Errorf("%s: %w", path, errors.Unwrap(err)))
			continue
		}
		labels, err := newLabeller(f.spool, path, info.IsDir(), opts)
		if err != nil {
			return Found{}, errors.Join(err, f.Close())
		}
		if info.IsDir() {
			f.walk(ctx, path, labels)
		} else {
			f.consider(ctx, path, labels, true)
		}
	}
	f.attach(ctx)
	if err := ctx.Err(); err != nil {
		return Found{}, errors.Join(err, f.Close())
	}
	f.Sources = group(f.captures)
	for i := range f.Sources {
		f.Sources[i].spool = f.spool
	}
	return f.Found, nil
}

func (f *finder) walk(ctx context.Context, root string, labels *labeller) {
	for _, listed := range labels.listed() {
		f.consider(ctx, listed, labels, true)
	}
	// The separator makes a link to a folder count as the folder.
	_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		hidden := entry != nil && filepath.Clean(path) != filepath.Clean(root) && strings.HasPrefix(entry.Name(), ".")
		switch {
		case err != nil:
			f.Failures = append(f.Failures, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && !labels.owns(path):
			f.consider(ctx, path, labels, false)
		}
		return ctx.Err()
	})
}

// consider takes in one file, which is held to more if it was asked for by name.
func (f *finder) consider(ctx context.Context, path string, labels *labeller, byName bool) {
	if f.seen[absolute(path)] {
		return
	}
	f.seen[absolute(path)] = true
	in, format, err := f.formatOf(ctx, path)
	capture, matched, labelErr := labels.label(path)
	switch {
	case errors.Is(err, errArchive) && labels.archive == "":
		f.walkArchive(ctx, in, labels, byName)
	case errors.Is(err, errArchive):
		f.reject(path, errNestedArchive, byName)
	case format == formatImage:
		f.loose = append(f.loose, attachable{path: path, byName: byName})
	case format == formatProfileGPU && !byName:
		f.loose = append(f.loose, attachable{path: path, alone: capture})
	case err != nil:
		f.reject(path, err, byName)
	case labelErr != nil:
		f.Failures = append(f.Failures, fmt.Errorf("%s: %w", path, labelErr))
	case !matched && byName:
		f.Failures = append(f.Failures, fmt.Errorf("%s: %s", path, labels.mismatch()))
	case !matched:
		f.Notes = append(f.Notes, fmt.Sprintf("%s: %s", path, labels.mismatch()))
	default:
		capture.byName = byName
		f.captures = append(f.captures, capture)
	}
}

// reject makes a note of a file that is no capture, and a failure of any other that cannot be read.
func (f *finder) reject(path string, err error, byName bool) {
	if !byName && (errors.As(err, new(notCaptureError)) || errors.Is(err, errEmpty)) {
		f.Notes = append(f.Notes, fmt.Sprintf("%s: %v", path, err))
	} else {
		f.Failures = append(f.Failures, fmt.Errorf("%s: %w", path, err))
	}
}

func (f *finder) formatOf(ctx context.Context, path string) (in *input, format string, err error) {
	in, err = f.spool.open(path, f.opts.MaxBytes)
	if err != nil {
		return nil, "", err
	}
	if in.isImage() && !in.isArchive() {
		return in, formatImage, nil
	}
	p, err := detect(ctx, in, f.opts)
	if err != nil {
		return in, "", err
	}
	return in, p.format.name, nil
}

// group makes one source of the rooms that share every other label. A room
// that comes up again starts another run, so that repeats stay repeats.
func group(captures []*labelled) []Source {
	var sources []Source
	tours := map[string][]int{}
	for _, c := range captures {
		cell := c.cell
		if c.Zone == "" {
			sources = append(sources, Source{Files: []File{c.File}, Run: c.run, cell: cell})
			continue
		}
		tour := c.root + "\x00" + cell
		visit := slices.IndexFunc(tours[tour], func(i int) bool {
			return !slices.ContainsFunc(sources[i].Files, func(f File) bool { return f.Zone == c.Zone })
		})
		if visit < 0 {
			visit = len(tours[tour])
			tours[tour] = append(tours[tour], len(sources))
			sources = append(sources, Source{Run: c.run, cell: fmt.Sprintf("%s#%d", cell, visit)})
		}
		source := &sources[tours[tour][visit]]
		source.Files, source.cell = append(source.Files, c.File), source.cell+"/"+c.Zone
	}
	return sources
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}
