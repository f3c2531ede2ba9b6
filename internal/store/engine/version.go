package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/cpu"

	"github.com/telemd/telemd/internal/lib/atomicfile"
	"github.com/telemd/telemd/internal/lib/npmpkg"
)

// versionFile names the newest ClickHouse that has run in a folder. An older
// one may set aside as broken the parts that it wrote.
const versionFile = "version"

// Version is a release of ClickHouse, such as 26.7.
type Version struct{ year, month int }

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.year, v.month) }

func (v Version) before(other Version) bool {
	return cmp.Or(cmp.Compare(v.year, other.year), cmp.Compare(v.month, other.month)) < 0
}

// parseVersion returns zero for text that does not start with a version.
func parseVersion(text string) (v Version) {
	if _, err := fmt.Sscanf(text, "%d.%d", &v.year, &v.month); err != nil {
		return Version{}
	}
	return v
}

// builtInVersion is also the oldest that telemd's tables and grants are known to work on.
func builtInVersion() Version { return parseVersion(npmpkg.ChDB().Version) }

// Supported reports why this system cannot run the built-in engine, or nil.
func Supported() error {
	switch {
	case runtime.GOOS == "windows":
		return errWindows
	case runtime.GOOS != "linux" || runtime.GOARCH != "amd64":
		return fmt.Errorf("the built-in ClickHouse runs on Linux x86-64, and this is %s/%s; %s", runtime.GOOS, runtime.GOARCH, otherServers)
	case !cpu.X86.HasAVX:
		return errors.New("the built-in ClickHouse needs a processor with AVX; give the virtual machine the host's CPU type, or " + otherServers)
	}
	return nil
}

var errWindows = errors.New("ClickHouse does not run on Windows; pass --clickhouse DSN to use a server of your own, or run telemd in WSL2 or with Compose")

// Check returns the version of the ClickHouse that opts choose, or why it cannot run in their folder.
func Check(ctx context.Context, opts Options) (Version, error) {
	version, err := builtInVersion(), Supported()
	if opts.Binary != "" {
		version, err = binaryVersion(ctx, opts.Binary)
	}
	if err != nil {
		return version, err
	}
	saved, _ := os.ReadFile(filepath.Join(opts.Dir, versionFile))
	if last := parseVersion(string(saved)); version.before(last) {
		return version, fmt.Errorf("ClickHouse %s has written to %s, and this one is %s; pass --clickhouse-binary with %[1]s or later. To go back, make a backup with that, and restore it into a new folder", last, opts.Dir, version)
	}
	return version, nil
}

func saveVersion(dir string, version Version) error {
	return atomicfile.Write(filepath.Join(dir, versionFile), []byte(version.String()+"\n"))
}
