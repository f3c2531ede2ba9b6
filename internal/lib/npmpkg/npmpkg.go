// Package npmpkg finds the third-party files that telemd needs at run time,
// and fetches them with the user's own npm when they are not there yet.
package npmpkg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// CacheEnv names the variable that moves the cache out of the user's cache folder.
const CacheEnv = "TELEMD_CACHE"

// Package is one pinned version of an npm package.
type Package struct {
	// Title is what messages call it.
	Title         string
	Name, Version string
	// Integrity is the tarball's hash as npm writes it, "sha512-" and base64.
	Integrity string
	// Bytes is the tarball's size, for showing progress.
	Bytes int64
	// Marker is a file of the package; a folder without it does not count.
	Marker string
}

// ChDB is ClickHouse as a shared library, for Linux on x86-64.
func ChDB() Package {
	return Package{
		Title:     "the ClickHouse engine",
		Name:      "@chdb/lib-linux-x64-gnu",
		Version:   "26.7.3-stable.1",
		Integrity: "sha512-XP97mMqnc5tZpKQywR8N7cLTsHNiTmHr30pC5mzo3jWmukjKn2IBa60c2B/gWUNcuFjOMjWoorQICCqBVj5wpw==",
		Bytes:     177_817_999,
		Marker:    "libchdb.so",
	}
}

// UPlot is the chart library. Its folder holds dist/uPlot.iife.min.js,
// dist/uPlot.esm.js and dist/uPlot.min.css.
func UPlot() Package {
	return Package{
		Title:     "the chart library",
		Name:      "uplot",
		Version:   "1.6.32",
		Integrity: "sha512-KIMVnG68zvu5XXUbC4LQEPnhwOxBuLyW1AHtpm6IKTXImkbLgkMy+jabjLgSLMasNuGGzQm/ep3tOkyTxpiQIw==",
		Bytes:     164_279,
		Marker:    "dist/uPlot.min.css",
	}
}

// Folder is the name of the package's folder in the cache and in a release's lib folder.
func (p Package) Folder() string {
	return strings.ReplaceAll(strings.TrimPrefix(p.Name, "@"), "/", "-") + "-" + p.Version
}

func (p Package) spec() string { return p.Name + "@" + p.Version }

// Installed returns the package's folder if it is beside the executable or in the cache.
func (p Package) Installed() (dir string, ok bool) {
	for _, root := range []func() (string, error){libDir, cacheDir} {
		parent, err := root()
		if err != nil {
			continue
		}
		dir := filepath.Join(parent, p.Folder())
		if _, err := os.Stat(filepath.Join(dir, p.Marker)); err == nil {
			return dir, true
		}
	}
	return "", false
}

// Dir returns the package's folder, fetching it first if need be. Progress may be nil.
func (p Package) Dir(ctx context.Context, progress io.Writer) (string, error) {
	if dir, ok := p.Installed(); ok {
		return dir, nil
	}
	if progress == nil {
		progress = io.Discard
	}
	cache, err := cacheDir()
	if err != nil {
		return "", err
	}
	unlock, err := p.lock(ctx, cache, progress)
	if err != nil {
		return "", err
	}
	defer unlock()
	if dir, ok := p.Installed(); ok {
		return dir, nil
	}
	if err := p.install(ctx, cache, progress); err != nil {
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		return "", fmt.Errorf("cannot fetch %s: %w; use the release archive, which carries it, or run `npm pack %s` on another machine and put the .tgz in %s",
			p.Title, err, p.spec(), cache)
	}
	return filepath.Join(cache, p.Folder()), nil
}

func (p Package) lock(ctx context.Context, cache string, progress io.Writer) (unlock func(), err error) {
	lock := flock.New(filepath.Join(cache, p.Folder()+".lock"))
	held := false
	if err = os.MkdirAll(cache, 0o755); err == nil {
		held, err = lock.TryLock()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep %s in %s: %w; set %s to a folder you can write to", p.Title, cache, err, CacheEnv)
	}
	if !held {
		fmt.Fprintf(progress, "Waiting for another process to fetch %s\n", p.Title)
		if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
			return nil, err
		}
	}
	return func() { _ = lock.Close() }, nil
}

// install works in a scratch folder and renames the result, so that the
// package's folder is whole or absent.
func (p Package) install(ctx context.Context, cache string, progress io.Writer) error {
	dir := filepath.Join(cache, p.Folder())
	scratch := dir + ".partial"
	if err := errors.Join(os.RemoveAll(scratch), os.RemoveAll(dir), os.Mkdir(scratch, 0o755)); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	tarball := dir + ".tgz"
	if _, err := os.Stat(tarball); err != nil {
		if tarball, err = p.download(ctx, scratch, progress); err != nil {
			return err
		}
	}
	if err := p.verify(tarball); err != nil {
		return err
	}
	unpacked := filepath.Join(scratch, "package")
	if err := p.unpack(ctx, tarball, unpacked, progress); err != nil {
		return fmt.Errorf("unpack: %w", err)
	}
	return os.Rename(unpacked, dir)
}

func libDir() (string, error) {
	exe, err := os.Executable()
	if err != nil {
		return "", err
	}
	if exe, err = filepath.EvalSymlinks(exe); err != nil {
		return "", err
	}
	return filepath.Join(filepath.Dir(exe), "lib"), nil
}

func cacheDir() (string, error) {
	if dir := os.Getenv(CacheEnv); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder: %w; set %s to one", err, CacheEnv)
	}
	return filepath.Join(dir, "telemd"), nil
}
