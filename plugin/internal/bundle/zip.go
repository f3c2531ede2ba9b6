package bundle

import (
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Zip archives a folder under its own name, as Grafana's installer expects. The backends stay executable.
func Zip(dir string, to io.Writer) error {
	archive := zip.NewWriter(to)
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		header := &zip.FileHeader{Name: filepath.Base(dir) + "/" + name, Method: zip.Deflate, Modified: info.ModTime()}
		header.SetMode(0o644)
		if backend, _ := filepath.Match("gpx_*", name); backend {
			header.SetMode(0o755)
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		file, err := archive.CreateHeader(header)
		if err == nil {
			_, err = file.Write(content)
		}
		return err
	})
	return errors.Join(err, archive.Close())
}
