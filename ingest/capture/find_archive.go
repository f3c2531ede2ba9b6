package capture

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// walkArchive takes an archive for a folder. Its captures make runs apart from
// those beside it, and without a manifest of its own it has the labels of its folder.
func (f *finder) walkArchive(ctx context.Context, in *input, outer *labeller, byName bool) {
	members, notes, err := f.spool.unpack(ctx, in)
	labels := *outer
	if top := topFolder(in.path, members); err == nil && f.opts.Manifest == "" && manifestIn(f.spool, top) != "" {
		var own *labeller
		if own, err = newLabeller(f.spool, top, true, f.opts); err == nil {
			labels = *own
		}
	}
	if err != nil {
		f.reject(in.path, err, byName)
		return
	}
	f.Notes = append(f.Notes, notes...)
	labels.root, labels.archive = absolute(in.path), absolute(in.path)
	if labels.manifest != outer.manifest {
		for _, listed := range labels.listed() {
			f.consider(ctx, listed, &labels, true)
		}
	}
	for _, member := range members {
		if ctx.Err() == nil && !labels.owns(member) {
			f.consider(ctx, member, &labels, false)
		}
	}
}

// openArchive opens the one run that an archive holds.
func openArchive(ctx context.Context, path string, opts Options) (*Capture, error) {
	found, err := Find(ctx, []string{path}, opts)
	switch {
	case err != nil:
	case len(found.Failures) > 0:
		err = errors.Join(found.Failures...)
	case len(found.Sources) == 0:
		err = errNoCaptureIn(path, found.Notes)
	case len(found.Sources) > 1:
		err = fmt.Errorf("%s: the archive holds %d captures; unpack it and name one, or give it to import or compare, as a folder", path, len(found.Sources))
	default:
		// The spool is closed when the capture is collected.
		return Open(ctx, found.Sources[0], opts)
	}
	_ = found.Close()
	return nil, err
}

func errNoCaptureIn(path string, notes []string) error {
	return errors.New(strings.Join(append([]string{path + " holds no capture that can be read"}, notes...), "\n  "))
}
