package atomicfile_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/telemd/telemd/internal/lib/atomicfile"
)

func TestFailedWriteLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := atomicfile.Write(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	err := atomicfile.Fill(path, func(w io.Writer) error {
		_, _ = w.Write([]byte("half"))
		return io.ErrUnexpectedEOF
	})
	content, _ := os.ReadFile(path)
	files, _ := os.ReadDir(filepath.Dir(path))
	if err == nil || string(content) != "old" || len(files) != 1 {
		t.Errorf("error %v, content %q, files %v", err, content, files)
	}
}
