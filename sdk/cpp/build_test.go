// Package cpp_test builds the C and C++ SDK with CMake, and judges what it sends.
package cpp_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/telemd/telemd/internal/dev/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// build configures the SDK with warnings as errors, builds the targets, and returns their folder.
func build(t *testing.T, flags string, settings []string, targets ...string) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the sanitizers and the cross compiler are set up for Linux")
	}
	testenv.Need(t, "cmake")
	testenv.Need(t, "g++")
	// The test cache notices only the files that this process looks at.
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, _ error) error {
		_, err := os.Stat(path)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	flags += " -Werror"
	run(t, "cmake", append([]string{"-S", ".", "-B", dir, "-DCMAKE_BUILD_TYPE=None", "-DCMAKE_C_FLAGS=" + flags, "-DCMAKE_CXX_FLAGS=" + flags}, settings...)...)
	run(t, "cmake", append([]string{"--build", dir, "--target"}, targets...)...)
	return dir
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%.4000s", program, args, err, output)
	}
	return string(output)
}

const natsHeaders = "/usr/include/nats"

func needNATS(t *testing.T) {
	t.Helper()
	if _, err := os.Stat(natsHeaders); err != nil {
		testenv.Missing(t, "nats.c is not installed (libnats-dev)")
	}
}

func TestUnderSanitizers(t *testing.T) {
	needNATS(t)
	for _, sanitizers := range []string{"address,undefined", "thread"} {
		t.Run(sanitizers, func(t *testing.T) {
			t.Parallel()
			flags := fmt.Sprintf("-g1 -fsanitize=%s -fno-sanitize-recover=all", sanitizers)
			dir := build(t, flags, []string{"-DTELEMD_TESTS=ON"}, "telemd_scripts", "telemd_example")
			for name, check := range scripts {
				t.Run(name, func(t *testing.T) { check(t, play(t, filepath.Join(dir, "telemd_scripts"), name)) })
			}
			t.Run("experiment", func(t *testing.T) { playInAnExperiment(t, filepath.Join(dir, "telemd_scripts")) })
			t.Run("stall", func(t *testing.T) { playAStall(t, filepath.Join(dir, "telemd_scripts")) })
			t.Run("restart", func(t *testing.T) { playAcrossARestart(t, filepath.Join(dir, "telemd_example")) })
		})
	}
}

func TestCompilesForWindows(t *testing.T) {
	t.Parallel()
	needNATS(t)
	// There is no nats.c for MinGW to link, but its headers serve every system.
	headers := t.TempDir()
	if err := os.Symlink(natsHeaders, filepath.Join(headers, "nats")); err != nil {
		t.Fatal(err)
	}
	dir := build(t, "", []string{
		"-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_C_COMPILER=" + testenv.Need(t, "x86_64-w64-mingw32-gcc"),
		"-DCMAKE_CXX_COMPILER=" + testenv.Need(t, "x86_64-w64-mingw32-g++"),
		"-DTELEMD_NATS_INCLUDE_DIR=" + headers, "-DTELEMD_NATS_LIBRARY=nats",
	}, "telemd")
	// Linking the part that a game with its own HTTP uses shows that nothing is left undefined.
	link := filepath.Join(dir, "link.cpp")
	if err := os.WriteFile(link, []byte("#include \"telemd/telemd.hpp\"\nint main() { telemd::Recorder r{telemd::Options{}}; }\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	run(t, "x86_64-w64-mingw32-g++", "-std=c++17", "-Iinclude", link, "src/transport.cpp", filepath.Join(dir, "libtelemd.a"), "-o", filepath.Join(dir, "link.exe"))
}
