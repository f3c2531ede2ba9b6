// Package atomicfile writes files that a crash leaves whole or untouched.
package atomicfile

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Write replaces the file with one that only its owner can read. A file that
// already has the content is left alone, so a restart needs no free disk.
func Write(path string, content []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
		return nil
	}
	return Fill(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// Fill is Write for content that is produced as it goes.
func Fill(path string, fill func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := fill(file); err != nil {
		_ = file.Close()
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
