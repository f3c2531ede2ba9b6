package sdktest

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/telemd/telemd/internal/dev/testenv"
)

// Dotnet returns the program that `make bin/dotnet` installed, or else the one on PATH.
func Dotnet(t *testing.T) string {
	t.Helper()
	if path, err := exec.LookPath(filepath.Join(testenv.Root(t), "bin", "dotnet", "lib", "dotnet", "dotnet")); err == nil {
		return path
	}
	return testenv.Need(t, "dotnet")
}

// CSharp builds the C# SDK with its test program, and returns dotnet and the assembly to give it.
func CSharp(t *testing.T) (dotnet, assembly string) {
	t.Helper()
	dotnet = Dotnet(t)
	source, dir, release := workspace(t, "csharp", "test")
	defer release()
	// The analyzers are left to the linter. A source of packages that has none keeps the build off the network.
	Run(t, "env", "DOTNET_CLI_TELEMETRY_OPTOUT=1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=true", dotnet, "build", filepath.Join(source, "Tests~"),
		"--configuration", "Release", "--disable-build-servers", "--source", source, "--artifacts-path", dir, "-p:RunAnalyzers=false")
	return dotnet, filepath.Join(dir, "bin", "Telemd.Tests", "release", "Telemd.Tests.dll")
}
