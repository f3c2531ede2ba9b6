package capture

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const formatImage = "image"

// attachable is a screenshot or a ProfileGPU dump.
type attachable struct {
	path   string
	byName bool
	// alone is what a dump becomes if there is no capture to attach it to.
	alone *labelled
}

func (in *input) isImage() bool {
	// Two letters make a bitmap's signature, but text has no NUL after them.
	return strings.HasPrefix(http.DetectContentType(in.head), "image/") && in.isBinary()
}

// attach gives each screenshot and dump to the capture that it stands beside.
func (f *finder) attach(ctx context.Context) {
	for _, c := range f.captures {
		if c.byName {
			f.lookBeside(ctx, c.Path)
		}
	}
	captures := slices.Clone(f.captures)
	for _, a := range f.loose {
		switch owner := ownerOf(a.path, captures); {
		case owner != nil:
			owner.Attachments = append(owner.Attachments, a.path)
		case a.alone != nil:
			f.captures = append(f.captures, a.alone)
		case a.byName && len(f.loose) == 1 && len(captures) == 0:
			f.Failures = append(f.Failures, fmt.Errorf("%s: an image, not a capture; it is attached when the capture beside it is imported", a.path))
		default:
			f.Notes = append(f.Notes, a.path+": not attached, since no one capture beside it has its name")
		}
	}
}

// lookBeside finds the attachments of a capture whose folder was not searched.
func (f *finder) lookBeside(ctx context.Context, capture string) {
	entries, _ := os.ReadDir(filepath.Dir(capture))
	for _, entry := range entries {
		path := filepath.Join(filepath.Dir(capture), entry.Name())
		if f.seen[absolute(path)] || !namedAfter(path, capture) {
			continue
		}
		// crypt_2.png belongs to crypt_2.csv, even if only crypt.csv was asked for.
		hasOwn := slices.ContainsFunc(entries, func(other os.DirEntry) bool {
			return strings.Contains(strings.ToLower(other.Name()), ".csv") && namedAfter(path, other.Name()) && len(stem(other.Name())) > len(stem(capture))
		})
		if _, format, _ := f.formatOf(ctx, path); !hasOwn && (format == formatImage || format == formatProfileGPU) {
			f.seen[absolute(path)] = true
			f.loose = append(f.loose, attachable{path: path})
		}
	}
}

// ownerOf picks the capture in the file's folder with the longest name that
// starts the file's, or the one that names the folder, or the folder's only one.
func ownerOf(path string, captures []*labelled) *labelled {
	folder := filepath.Dir(absolute(path))
	var owner *labelled
	var beside []*labelled
	for _, c := range captures {
		switch home := filepath.Dir(absolute(c.Path)); {
		case home == folder:
			beside = append(beside, c)
			if namedAfter(path, c.Path) && (owner == nil || len(stem(c.Path)) > len(stem(owner.Path))) {
				owner = c
			}
		case owner == nil && home == filepath.Dir(folder) && strings.EqualFold(filepath.Base(folder), stem(c.Path)):
			owner = c
		}
	}
	if owner == nil && len(beside) == 1 {
		return beside[0]
	}
	return owner
}

// namedAfter reports whether a file's name is a capture's, alone or followed by a separator.
func namedAfter(path, capture string) bool {
	rest, found := strings.CutPrefix(strings.ToLower(filepath.Base(path)), stem(capture))
	return found && rest != "" && strings.ContainsRune("._- (", rune(rest[0]))
}

func stem(path string) string {
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".gz")
	return strings.TrimSuffix(name, filepath.Ext(name))
}

// ReadAttachment returns a screenshot as it is, and of a log what KeepDumps does.
func ReadAttachment(ctx context.Context, path string, maxBytes int) ([]byte, error) {
	return Source{}.ReadAttachment(ctx, path, maxBytes)
}

// ReadAttachment is the function of that name for one of the source's attachments, which may be within an archive.
func (s Source) ReadAttachment(ctx context.Context, path string, maxBytes int) ([]byte, error) {
	in, err := s.spool.open(path, 0)
	switch {
	case err != nil:
		return nil, err
	case !in.isImage():
		return keepDumps(ctx, in, maxBytes)
	case in.size > int64(maxBytes):
		return nil, attachmentTooLarge(maxBytes)
	}
	return io.ReadAll(in.raw(ctx, 0))
}

// KeepDumps returns only the ProfileGPU dumps of a log, as UTF-8: the rest of
// an Unreal log holds login ids and paths.
func KeepDumps(ctx context.Context, log []byte, maxBytes int) ([]byte, error) {
	in := &input{data: bytes.NewReader(log), size: int64(len(log)), limit: int64(maxBytes)}
	if err := in.readHead(); err != nil {
		return nil, err
	}
	return keepDumps(ctx, in, maxBytes)
}

func keepDumps(ctx context.Context, in *input, maxBytes int) ([]byte, error) {
	var kept []byte
	_, err := readDumps(ctx, in, func(line []byte) {
		if len(kept) <= maxBytes {
			kept = append(append(kept, withoutUser(strings.ToValidUTF8(string(line), "?"))...), '\n')
		}
	})
	switch {
	case err != nil:
		return nil, err
	case len(kept) == 0:
		return nil, errors.New("it is neither a ProfileGPU dump nor a screenshot in PNG, JPEG, WebP, GIF or BMP")
	case len(kept) > maxBytes:
		return nil, attachmentTooLarge(maxBytes)
	}
	return kept, nil
}

func attachmentTooLarge(maxBytes int) error {
	return fmt.Errorf("it is over the limit of %d MB for an attachment", maxBytes>>20)
}
