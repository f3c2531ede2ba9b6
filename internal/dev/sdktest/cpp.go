package sdktest

import (
	"os"
	"runtime"
	"testing"

	"github.com/telemd/telemd/internal/dev/testenv"
)

// NATSHeaders is where Debian keeps those of nats.c.
const NATSHeaders = "/usr/include/nats"

// Sanitizers lists the builds that Sanitized makes.
var Sanitizers = []string{"address", "thread"}

// Sanitized builds the targets under one of Sanitizers, and returns their folder.
func Sanitized(t *testing.T, sanitizer string, targets ...string) string {
	t.Helper()
	flags := "-g1 -fno-sanitize-recover=all -fsanitize=" + sanitizer
	if sanitizer == "address" {
		flags += ",undefined"
	}
	return CMake(t, sanitizer, flags, []string{"-DTELEMD_TESTS=ON"}, targets...)
}

// CMake configures the SDK with warnings as errors, builds the targets in bin/cpp-NAME, and returns that folder.
func CMake(t *testing.T, name, flags string, settings []string, targets ...string) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the sanitizers and the cross compiler are set up for Linux")
	}
	testenv.Need(t, "cmake")
	testenv.Need(t, "g++")
	if _, err := os.Stat(NATSHeaders); err != nil {
		testenv.Missing(t, "nats.c is not installed (libnats-dev)")
	}
	source, dir, release := workspace(t, "cpp", name)
	defer release()

	flags += " -Werror"
	configure := []string{"-S", source, "-B", dir, "-DCMAKE_BUILD_TYPE=None", "-DCMAKE_C_FLAGS=" + flags, "-DCMAKE_CXX_FLAGS=" + flags}
	Run(t, "cmake", append(configure, settings...)...)
	Run(t, "cmake", append([]string{"--build", dir, "--target"}, targets...)...)
	return dir
}
