package capture

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/lib/text"
)

// Without Options.MaxBytes an archive may unpack to a hundred times its size, within these bounds.
const (
	leastUnpackLimit = 256 << 20
	mostUnpackLimit  = 16 << 30
	maxMembers       = 10_000
)

const (
	errNestedArchive notCaptureError = "an archive within an archive, which is not opened; unpack the outer one"
	errWorkbook      notCaptureError = "a workbook or a document, not a capture; save the sheet as CSV"
	errDamagedZip    notCaptureError = "a zip archive or a workbook that is damaged or cut short; copy it again, or save the sheet as CSV"
)

// errArchive sends a file to be unpacked.
var errArchive = errors.New("the file is an archive")

var archiveExtension = regexp.MustCompile(`(?i)\.(zip|tar\.gz|tgz|tar)$`)

func isZip(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
}

func isTar(head []byte) bool {
	const magicAt = 257
	return len(head) > magicAt && bytes.HasPrefix(head[magicAt:], []byte("ustar")) && bytes.IndexByte(head[:magicAt], 0) >= 0
}

// isArchive looks at the bytes themselves, since the start of a tar can pass for UTF-16.
func (in *input) isArchive() bool {
	unpacked, _, err := text.Unpack(io.NewSectionReader(in.data, 0, in.size), 0)
	if err != nil {
		return false
	}
	head, _ := io.ReadAll(io.LimitReader(unpacked, 512))
	return in.plain && isZip(head) || isTar(head)
}

// unpacking copies one archive's files to a spool. No member's name ever reaches the file system.
type unpacking struct {
	into *spool
	// root is the archive's path, under which its members are given theirs.
	root        string
	limit, left int64
	entries     int
	paths       []string
	notes       []string
}

// unpack returns the paths of an archive's files in the order of a folder's, and notes on those it left out.
func (s *spool) unpack(ctx context.Context, in *input) (paths, notes []string, err error) {
	u := &unpacking{into: s, root: in.path, limit: in.limit}
	if u.limit <= 0 {
		u.limit = min(max(100*in.size, leastUnpackLimit), mostUnpackLimit)
	}
	u.left = u.limit
	if isZip(in.head) {
		err = u.readZip(ctx, in)
	} else {
		err = u.readTar(ctx, in)
	}
	var disk *fs.PathError
	switch {
	case errors.Is(err, ErrTooLarge):
		return nil, nil, fmt.Errorf("%w: it unpacks to over %d MB or %d files; unpack it yourself, and name the folder", err, u.limit>>20, maxMembers)
	case errors.As(err, &disk), errors.As(err, new(notCaptureError)), ctx.Err() != nil:
		return nil, nil, errors.Join(err, ctx.Err())
	case err != nil:
		return nil, nil, fmt.Errorf("the archive is damaged or cut short (%w); copy it again", err)
	}
	separator := string(filepath.Separator)
	slices.SortFunc(u.paths, func(a, b string) int { return slices.Compare(strings.Split(a, separator), strings.Split(b, separator)) })
	return u.paths, u.notes, nil
}

func (u *unpacking) readZip(ctx context.Context, in *input) error {
	archive, err := zip.NewReader(in.data, in.size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return errDamagedZip
	}
	if slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == "[Content_Types].xml" || f.Name == "mimetype" }) {
		return errWorkbook
	}
	for _, f := range archive.File {
		const encrypted = 1
		if f.Flags&encrypted != 0 {
			return notCaptureError("the archive has a password; unpack it yourself, and name the folder")
		}
		content, err := f.Open()
		if errors.Is(err, zip.ErrAlgorithm) {
			return notCaptureError("the archive is packed by a method other than deflate; unpack it yourself, and name the folder")
		} else if err != nil {
			return err
		}
		if err := errors.Join(u.add(ctx, f.Name, f.Mode(), content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacking) readTar(ctx context.Context, in *input) error {
	// Members that are passed over must be unpacked too, and each has a header and padding.
	unpacked, _, err := text.Unpack(in.raw(ctx, 0), u.limit+maxMembers*2048)
	if err != nil {
		return err
	}
	archive := tar.NewReader(unpacked)
	for {
		member, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			// Gzip's checksum comes after the tar's end.
			_, err = io.Copy(io.Discard, unpacked)
			return err
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return err
		case member.Typeflag == tar.TypeXGlobalHeader:
			continue
		}
		mode := member.FileInfo().Mode()
		if member.Typeflag == tar.TypeLink {
			mode |= fs.ModeSymlink
		}
		if err := u.add(ctx, member.Name, mode, archive); err != nil {
			return err
		}
	}
}

func (u *unpacking) add(ctx context.Context, name string, mode fs.FileMode, content io.Reader) error {
	u.entries++
	if u.entries > maxMembers {
		return ErrTooLarge
	}
	name = strings.ReplaceAll(text.String([]byte(name)), `\`, "/")
	isFolder := mode.IsDir() || strings.HasSuffix(name, "/")
	name = path.Clean(name)
	skip := func(why string) error {
		u.notes = append(u.notes, fmt.Sprintf("%s: %.200q %s", u.root, name, why))
		return nil
	}
	switch {
	case isFolder:
		return nil
	case !fs.ValidPath(name) || !filepath.IsLocal(name) || name == "." || len(name) > 1024:
		return skip("is no path within the archive")
	case slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return part[0] == '.' || part == "__MACOSX" }):
		return nil
	case !mode.IsRegular():
		return skip("is a link or a device, not a file")
	}
	member := filepath.Join(u.root, filepath.FromSlash(name))
	_, isRepeat := u.into.member(member)
	stored, err := u.into.add(member, readerFunc(func(p []byte) (int, error) {
		n, err := content.Read(p)
		u.left -= int64(n)
		if u.left < 0 {
			return n, ErrTooLarge
		}
		return n, cmp.Or(ctx.Err(), err)
	}))
	if err != nil {
		return err
	}
	if isRepeat {
		_ = skip("is there twice, and the earlier one is left out")
	} else {
		u.paths = append(u.paths, member)
	}
	return u.countGzip(stored)
}

// countGzip holds what a gzipped member unpacks to against the archive's limit.
func (u *unpacking) countGzip(member *io.SectionReader) error {
	unpacked, isGzip, err := text.Unpack(io.NewSectionReader(member, 0, member.Size()), 0)
	if err != nil || !isGzip {
		return nil //nolint:nilerr // Reading it as a capture reports the damage.
	}
	size, _ := io.CopyN(io.Discard, unpacked, u.left+member.Size()+1)
	u.left -= size - member.Size()
	if u.left < 0 {
		return ErrTooLarge
	}
	return nil
}

// topFolder returns the deepest folder of an archive that holds all its files.
func topFolder(archive string, members []string) string {
	if len(members) == 0 {
		return archive
	}
	top := filepath.Dir(members[0])
	for !strings.HasPrefix(members[len(members)-1], top+string(filepath.Separator)) {
		top = filepath.Dir(top)
	}
	return top
}
