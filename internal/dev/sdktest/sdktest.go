// Package sdktest builds the SDKs that are not in Go. Builds are kept under
// bin, so that the tests of several packages share them.
package sdktest

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"

	"github.com/telemd/telemd/internal/dev/testenv"
)

// Run returns what a program prints, and ends the test if it fails.
func Run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%.4000s", program, args, err, output)
	}
	return string(output)
}

// workspace returns an SDK's sources, and a folder to build in that is the caller's alone until it is released.
func workspace(t *testing.T, sdk, build string) (source, dir string, release func()) {
	t.Helper()
	source, dir = filepath.Join(testenv.Root(t), "sdk", sdk), filepath.Join(testenv.Root(t), "bin", sdk+"-"+build)
	// The test cache notices only the files that this process looks at.
	testenv.Check(t, filepath.WalkDir(source, func(path string, _ fs.DirEntry, _ error) error {
		_, err := os.Stat(path)
		return err
	}))
	testenv.Check(t, os.MkdirAll(dir, 0o755))
	lock := flock.New(filepath.Join(dir, "lock"))
	testenv.Check(t, lock.Lock())
	return source, dir, func() { _ = lock.Close() }
}
