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
}

// finder sorts files into captures and attachments.
type finder struct {
	Found
	opts     Options
	captures []*labelled
	// loose holds the screenshots and dumps that no capture has claimed yet.
	loose []attachable
	seen  map[string]bool
}

// Find looks through files and folders, and groups the captures into runs. It
// fails only for a bad pattern or manifest: one bad file does not stop the rest.
func Find(ctx context.Context, paths []string, opts Options) (Found, error) {
	f := &finder{opts: opts, seen: map[string]bool{}}
	if _, err := newLabeller("", false, opts); err != nil {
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
		labels, err := newLabeller(path, info.IsDir(), opts)
		if err != nil {
			return Found{}, err
		}
		if info.IsDir() {
			f.walk(ctx, path, labels)
		} else {
			f.consider(ctx, path, labels, true)
		}
	}
	f.attach(ctx)
	f.Sources = group(f.captures)
	return f.Found, ctx.Err()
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
	format, err := formatOf(ctx, path, f.opts)
	capture, matched, labelErr := labels.label(path)
	switch {
	case format == formatImage:
		f.loose = append(f.loose, attachable{path: path, byName: byName})
	case format == formatProfileGPU && !byName:
		f.loose = append(f.loose, attachable{path: path, alone: capture})
	case err != nil && !byName && (errors.As(err, new(notCaptureError)) || errors.Is(err, errEmpty)):
		f.Notes = append(f.Notes, fmt.Sprintf("%s: %v", path, err))
	case err != nil || labelErr != nil:
		f.Failures = append(f.Failures, fmt.Errorf("%s: %w", path, errors.Join(err, labelErr)))
	case !matched && byName:
		f.Failures = append(f.Failures, fmt.Errorf("%s: %s", path, labels.mismatch()))
	case !matched:
		f.Notes = append(f.Notes, fmt.Sprintf("%s: %s", path, labels.mismatch()))
	default:
		capture.byName = byName
		f.captures = append(f.captures, capture)
	}
}

func formatOf(ctx context.Context, path string, opts Options) (string, error) {
	in, err := openInput(path, opts.MaxBytes)
	if err != nil {
		return "", err
	}
	if isImage(in.head) {
		return formatImage, nil
	}
	p, err := detect(ctx, in, opts)
	if err != nil {
		return "", err
	}
	return p.format.name, nil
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
