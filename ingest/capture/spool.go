package capture

import (
	"io"
	"os"
	"path/filepath"

	"github.com/telemd/telemd/internal/lib/scratch"
)

// spool keeps the members of archives end to end in one temporary file, since
// a capture is read more than once. A nil spool has no members.
type spool struct {
	file *os.File
	size int64
	// members are keyed by their archive's absolute path, followed by their own.
	members map[string]*io.SectionReader
}

func (s *spool) add(path string, content io.Reader) (member *io.SectionReader, err error) {
	if s.file == nil {
		s.members = map[string]*io.SectionReader{}
		if s.file, err = scratch.Create(); err != nil {
			return nil, err
		}
	}
	size, err := io.Copy(io.NewOffsetWriter(s.file, s.size), content)
	if err != nil {
		return nil, err
	}
	member = io.NewSectionReader(s.file, s.size, size)
	s.members[absolute(path)], s.size = member, s.size+size
	return member, nil
}

func (s *spool) member(path string) (*io.SectionReader, bool) {
	if s == nil {
		return nil, false
	}
	member, ok := s.members[absolute(path)]
	return member, ok
}

// open reads the start of a member, or else of the file on disk.
func (s *spool) open(path string, limit int64) (*input, error) {
	member, ok := s.member(path)
	if !ok {
		return openInput(path, limit)
	}
	in := &input{path: path, data: member, size: member.Size(), limit: limit}
	return in, in.readHead()
}

// list returns the names in a folder, which may be within an archive.
func (s *spool) list(folder string) (names []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	folder = absolute(folder)
	for path := range s.members {
		if filepath.Dir(path) == folder {
			names = append(names, filepath.Base(path))
		}
	}
	return names
}

func (s *spool) close() error {
	if s == nil || s.file == nil {
		return nil
	}
	return s.file.Close()
}
