package engine

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// followParentScript runs its arguments in its own place, and kills their
// process group once its standard input closes. macOS has no signal for a parent's death.
const followParentScript = `exec 3<&0 </dev/null
{ read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 &
exec "$@" 3<&-`

// serverCommand runs an official server, which needs no patch.
func serverCommand(binary, dir string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", followParentScript, "sh", binary, "server", "--config-file="+filepath.Join(dir, configFile))
	// With its own watchdog, the server would be that one's child and not ours.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "CLICKHOUSE_WATCHDOG_ENABLE=0"}
	return cmd
}

// findBinary returns a path that still holds in the engine's folder.
func findBinary(binary string) (string, error) {
	path, err := exec.LookPath(binary)
	if err != nil {
		return "", fmt.Errorf("cannot run --clickhouse-binary: %w; give the path of the program `clickhouse`", err)
	}
	return filepath.Abs(path)
}

func binaryVersion(ctx context.Context, binary string) (Version, error) {
	if runtime.GOOS == "windows" {
		return Version{}, errWindows
	}
	path, err := findBinary(binary)
	if err != nil {
		return Version{}, err
	}
	// A fresh download unpacks itself first.
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "server", "--version")
	cmd.Env, cmd.WaitDelay = append(childEnv(), "PATH="+os.Getenv("PATH")), time.Second
	output, err := cmd.CombinedOutput()
	_, rest, _ := strings.Cut(string(output), " version ")
	version, oldest := parseVersion(rest), builtInVersion()
	advice := fmt.Sprintf("give --clickhouse-binary an official ClickHouse, %s or later", oldest)
	switch {
	case err != nil:
		return version, fmt.Errorf("`%s server --version` failed (%w) and printed %.200q; %s", path, err, strings.TrimSpace(string(output)), advice)
	case version == Version{}:
		return version, fmt.Errorf("`%s server --version` printed %.200q, which names no version; %s", path, strings.TrimSpace(string(output)), advice)
	case version.before(oldest):
		return version, fmt.Errorf("%s is ClickHouse %s, which is too old; %s", path, version, advice)
	}
	return version, nil
}
