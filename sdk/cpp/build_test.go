// Package cpp_test builds the C and C++ SDK with CMake, and judges what it sends.
package cpp_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/sdktest"
	"github.com/telemd/telemd/internal/dev/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestUnderSanitizers(t *testing.T) {
	for _, sanitizer := range sdktest.Sanitizers {
		t.Run(sanitizer, func(t *testing.T) {
			t.Parallel()
			dir := sdktest.Sanitized(t, sanitizer, "telemd_scripts", "telemd_example")
			for name, check := range scripts {
				t.Run(name, func(t *testing.T) { check(t, play(t, filepath.Join(dir, "telemd_scripts"), name)) })
			}
			daemon := daemontest.Start(t)
			t.Run("stall", func(t *testing.T) { playAStall(t, daemon, filepath.Join(dir, "telemd_scripts")) })
			t.Run("example", func(t *testing.T) { playTheExample(t, daemon, filepath.Join(dir, "telemd_example")) })
		})
	}
}

func TestCompilesForWindows(t *testing.T) {
	t.Parallel()
	// There is no nats.c for MinGW to link, but its headers serve every system.
	headers := t.TempDir()
	if err := os.Symlink(sdktest.NATSHeaders, filepath.Join(headers, "nats")); err != nil {
		t.Fatal(err)
	}
	dir := sdktest.CMake(t, "windows", "", []string{
		"-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_C_COMPILER=" + testenv.Need(t, "x86_64-w64-mingw32-gcc"),
		"-DCMAKE_CXX_COMPILER=" + testenv.Need(t, "x86_64-w64-mingw32-g++"),
		"-DTELEMD_NATS_INCLUDE_DIR=" + headers, "-DTELEMD_NATS_LIBRARY=nats",
	}, "telemd")
	// Linking the part that a game with its own HTTP uses shows that nothing is left undefined.
	link := filepath.Join(dir, "link.cpp")
	if err := os.WriteFile(link, []byte("#include \"telemd/telemd.hpp\"\nint main() { telemd::Recorder r{telemd::Options{}}; }\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	sdktest.Run(t, "x86_64-w64-mingw32-g++", "-std=c++17", "-Iinclude", link, "src/transport.cpp", filepath.Join(dir, "libtelemd.a"), "-o", filepath.Join(dir, "link.exe"))
}
