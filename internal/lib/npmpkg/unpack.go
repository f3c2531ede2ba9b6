package npmpkg

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

func (p Package) verify(tarball string) error {
	file, err := os.Open(tarball)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha512.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if got := "sha512-" + base64.StdEncoding.EncodeToString(hash.Sum(nil)); got != p.Integrity {
		return fmt.Errorf("%s is damaged or is not the pinned package: its hash is %s, not %s", filepath.Base(tarball), got, p.Integrity)
	}
	return nil
}

func (p Package) unpack(ctx context.Context, tarball, dir string, progress io.Writer) error {
	file, err := os.Open(tarball)
	if err != nil {
		return err
	}
	defer file.Close()
	meter := newMeter(progress, "Unpacking "+p.Title, p.Bytes)
	defer meter.end()
	var read int64
	counted := readerFunc(func(buf []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		n, err := file.Read(buf)
		read += int64(n)
		meter.set(read)
		return n, err
	})
	unzipped, err := gzip.NewReader(bufio.NewReaderSize(counted, 1<<20))
	if err != nil {
		return err
	}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		name := strings.TrimPrefix(header.Name, "package/")
		if !filepath.IsLocal(name) {
			return fmt.Errorf("%q lies outside the package", header.Name)
		}
		if err := writeFile(filepath.Join(dir, name), archive); err != nil {
			return err
		}
	}
}

func writeFile(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	// Without the sync, a power cut could leave a named folder with hollow files.
	return errors.Join(err, file.Sync(), file.Close())
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(buf []byte) (int, error) { return f(buf) }
