package main

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/telemd/telemd/internal/lib/atomicfile"
)

// write makes a .zip or .tar.gz with everything inside one top folder.
func (c contents) write(path, top string) error {
	format := c.writeTar
	if strings.HasSuffix(path, ".zip") {
		format = c.writeZip
	}
	if err := atomicfile.Fill(path, func(w io.Writer) error { return format(w, top) }); err != nil {
		return err
	}
	return os.Chmod(path, 0o644)
}

func (c contents) writeTar(w io.Writer, top string) error {
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	err := c.each(func(name string, info fs.FileInfo) (io.Writer, error) {
		return archive, archive.WriteHeader(&tar.Header{Name: top + "/" + name, Size: info.Size(), Mode: int64(publicMode(info)), ModTime: info.ModTime()})
	})
	return errors.Join(err, archive.Close(), zipped.Close())
}

func (c contents) writeZip(w io.Writer, top string) error {
	archive := zip.NewWriter(w)
	err := c.each(func(name string, info fs.FileInfo) (io.Writer, error) {
		header := &zip.FileHeader{Name: top + "/" + name, Method: zip.Deflate, Modified: info.ModTime()}
		header.SetMode(publicMode(info))
		return archive.CreateHeader(header)
	})
	return errors.Join(err, archive.Close())
}

func (c contents) each(begin func(name string, info fs.FileInfo) (io.Writer, error)) error {
	for _, name := range slices.Sorted(maps.Keys(c)) {
		info, err := os.Stat(c[name])
		if err != nil {
			return err
		}
		entry, err := begin(name, info)
		if err != nil {
			return err
		}
		if err := copyFile(entry, c[name]); err != nil {
			return err
		}
	}
	return nil
}

// publicMode lets the service's user read the file, whatever the builder's umask was.
func publicMode(info fs.FileInfo) fs.FileMode {
	if info.Mode()&0o100 != 0 {
		return 0o755
	}
	return 0o644
}
