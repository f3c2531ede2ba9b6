//go:build unix

package npmpkg_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/telemd/telemd/internal/lib/npmpkg"
)

// fixture is a package, an empty cache, and an empty folder as the whole PATH.
type fixture struct {
	npmpkg.Package
	tarball    []byte
	cache, bin string
}

func newFixture(t *testing.T, extraFile string) fixture {
	t.Helper()
	var buf bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&buf, gzip.NoCompression)
	archive := tar.NewWriter(zipped)
	for _, name := range []string{"package/dist/main.js", extraFile} {
		content := make([]byte, 1<<20)
		_, _ = rand.Read(content)
		_ = archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(content)), Mode: 0o644})
		_, _ = archive.Write(content)
	}
	if err := errors.Join(archive.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	hash := sha512.Sum512(buf.Bytes())
	f := fixture{tarball: buf.Bytes(), cache: t.TempDir(), bin: t.TempDir(), Package: npmpkg.Package{
		Title: "the widget", Name: "@acme/widget", Version: "1.0.0", Marker: "dist/main.js",
		Bytes: int64(buf.Len()), Integrity: "sha512-" + base64.StdEncoding.EncodeToString(hash[:]),
	}}
	t.Setenv(npmpkg.CacheEnv, f.cache)
	t.Setenv("PATH", f.bin)
	return f
}

func write(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o755)); err != nil {
		t.Fatal(err)
	}
}

// serve puts an npm on PATH that yields the given tarball, and notes each call.
func (f fixture) serve(t *testing.T, tarball []byte) {
	t.Helper()
	write(t, filepath.Join(f.bin, "served"), tarball)
	write(t, filepath.Join(f.bin, "npm"), []byte("#!/bin/sh\necho \"$1 $2\" >>\"$PATH/calls\"\n/bin/cp \"$PATH/served\" acme-widget-1.0.0.tgz\n"))
}

func (f fixture) wantFailure(t *testing.T, wants ...string) {
	t.Helper()
	_, err := f.Dir(t.Context(), nil)
	for _, want := range wants {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want one with %q", err, want)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(f.cache, "*", "*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestManyCallersFetchOnce(t *testing.T) {
	f := newFixture(t, "package/LICENSE")
	f.serve(t, f.tarball)
	write(t, filepath.Join(f.cache, "acme-widget-1.0.0.partial", "package", "junk"), nil)
	var callers sync.WaitGroup
	var progress [4]strings.Builder
	for i := range progress {
		callers.Go(func() {
			dir, err := f.Dir(t.Context(), &progress[i])
			if files, _ := os.ReadDir(dir); err != nil || len(files) != 2 {
				t.Errorf("got %v, %v", files, err)
			}
		})
	}
	callers.Wait()
	if calls, _ := os.ReadFile(filepath.Join(f.bin, "calls")); string(calls) != "pack @acme/widget@1.0.0\n" {
		t.Errorf("npm was called with %q", calls)
	}
	var shown string
	for i := range progress {
		shown += progress[i].String()
	}
	for _, want := range []string{"Downloading the widget: 0% of 2 MB", "Downloading the widget: 100%", "Unpacking the widget: 100%"} {
		if !strings.Contains(shown, want) {
			t.Errorf("progress lacks %q:\n%s", want, shown)
		}
	}
}

func TestFailuresNameTheWaysOut(t *testing.T) {
	f := newFixture(t, "package/LICENSE")
	f.wantFailure(t, "npm is not on PATH", "release archive", "npm pack @acme/widget@1.0.0", f.cache)

	write(t, filepath.Join(f.bin, "npm"), []byte("#!/bin/sh\necho 'npm error code ENOTFOUND' >&2\nexit 1\n"))
	f.wantFailure(t, "(code ENOTFOUND)", "release archive")

	f.serve(t, f.tarball[:1000])
	f.wantFailure(t, "not the pinned package")

	t.Setenv(npmpkg.CacheEnv, filepath.Join(f.bin, "npm", "cache"))
	f.wantFailure(t, "set TELEMD_CACHE")
}

func TestFilesStayInsideThePackage(t *testing.T) {
	f := newFixture(t, "package/../../escaped")
	f.serve(t, f.tarball)
	f.wantFailure(t, "outside the package")
}

func TestTarballCarriedByHandNeedsNoNPM(t *testing.T) {
	f := newFixture(t, "package/LICENSE")
	write(t, filepath.Join(f.cache, "acme-widget-1.0.0.tgz"), f.tarball)
	if dir, err := f.Dir(t.Context(), nil); err != nil || dir != filepath.Join(f.cache, "acme-widget-1.0.0") {
		t.Errorf("Dir = %s, %v", dir, err)
	}
}

func TestTheFolderBesideTheExecutableComesFirst(t *testing.T) {
	f := newFixture(t, "package/LICENSE")
	exe, _ := os.Executable()
	exe, _ = filepath.EvalSymlinks(exe)
	want := filepath.Join(filepath.Dir(exe), "lib", f.Folder())
	t.Cleanup(func() { _ = os.RemoveAll(want) })
	write(t, filepath.Join(want, f.Marker), nil)
	write(t, filepath.Join(f.cache, f.Folder(), f.Marker), nil)
	if dir, err := f.Dir(t.Context(), nil); err != nil || dir != want {
		t.Errorf("Dir = %s, %v; want %s", dir, err, want)
	}
}

func TestUPlotIsWhatThePinSays(t *testing.T) {
	dir, err := npmpkg.UPlot().Dir(t.Context(), os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	script, err := os.ReadFile(filepath.Join(dir, "dist", "uPlot.iife.min.js"))
	if err != nil || !bytes.Contains(script, []byte("v"+npmpkg.UPlot().Version)) {
		t.Errorf("the script does not name its version (error %v)", err)
	}
}
