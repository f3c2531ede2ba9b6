package main

import (
	"archive/zip"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/dev/testenv"
)

func TestArchivesUnpackReadableAndRunnable(t *testing.T) {
	dir, files := t.TempDir(), contents{}
	source := filepath.Join(dir, "source")
	err := errors.Join(os.MkdirAll(filepath.Join(source, "docs"), 0o700),
		os.WriteFile(filepath.Join(source, "telemd"), []byte("program"), 0o700),
		os.WriteFile(filepath.Join(source, "docs", "page.md"), []byte("page"), 0o600),
		files.addFolder("in", source),
		files.write(filepath.Join(dir, "a.tar.gz"), "top"), files.write(filepath.Join(dir, "a.zip"), "top"),
		exec.CommandContext(t.Context(), testenv.Need(t, "tar"), "-xpzf", filepath.Join(dir, "a.tar.gz"), "-C", dir).Run())
	if err != nil {
		t.Fatal(err)
	}
	zipped, err := zip.OpenReader(filepath.Join(dir, "a.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer zipped.Close()
	for _, unpacked := range []fs.FS{os.DirFS(dir), zipped} {
		for name, want := range map[string]string{"top/in/telemd": "-rwxr-xr-x program", "top/in/docs/page.md": "-rw-r--r-- page"} {
			content, _ := fs.ReadFile(unpacked, name)
			if info, err := fs.Stat(unpacked, name); err != nil || info.Mode().String()+" "+string(content) != want {
				t.Errorf("%s is %v with %q (error %v), want %s", name, info, content, err, want)
			}
		}
	}

	files["absent"] = filepath.Join(dir, "absent")
	if err := files.write(filepath.Join(dir, "b.zip"), "top"); err == nil {
		t.Error("an archive was made without one of its files")
	}
}

func TestEveryShippedLibraryHasItsLicence(t *testing.T) {
	testenv.NeedEngine(t)
	t.Chdir(testenv.Root(t))
	text, err := thirdPartyLicences(t.Context(), fullPlatform, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"\nGo/LICENSE", "\nuplot-", "nats-io/nats-server/v2@", "grafana-plugin-sdk-go@", "ClickHouse's copy of zstd"} {
		if !strings.Contains(text, want) {
			t.Errorf("the licences lack %q", want)
		}
	}
	if dir := t.TempDir(); (licences{}).addProject("bare", dir, dir) == nil {
		t.Error("a project with no licence was let through")
	}
}
