package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/dev/testenv"
)

// TestTutorial types the sh blocks of docs/tutorial.md into one shell, and
// expects the lines of each text block, in order, from the block before it.
func TestTutorial(t *testing.T) {
	testenv.NeedEngine(t)
	const blockEnd = "== end of block ==\n"
	root := testenv.Root(t)
	exitsWith := regexp.MustCompile(`(?m)^(.*?) +# exits (\d)$`)
	script := "set -eo pipefail\ntrap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT\n"
	var expected []string
	for _, block := range regexp.MustCompile("(?s)```(sh|text)\n(.*?)```").FindAllStringSubmatch(readTestFile(t, filepath.Join(root, "docs", "tutorial.md")), -1) {
		if block[1] == "text" {
			expected[len(expected)-1] = block[2]
			continue
		}
		script += exitsWith.ReplaceAllString(block[2], `code=0; $1 || code=$$?; test $$code = $2`) + "echo " + blockEnd
		expected = append(expected, "")
	}

	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, testenv.Need(t, "bash"), "-c", script)
	shell.Cancel = func() error { return shell.Process.Signal(os.Interrupt) }
	// With its own GOPATH, the test installs nothing over the user's telemd.
	moduleCache, err := exec.Command("go", "env", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	listen := testenv.FreeAddr(t)
	shell.Dir = root
	shell.Env = append(os.Environ(), "GOPATH="+t.TempDir(), "GOBIN=", "GOMODCACHE="+strings.TrimSpace(string(moduleCache)), "TMPDIR="+t.TempDir(),
		"TELEMD_LISTEN="+listen, "TELEMD_SERVER=http://"+listen, "TELEMD_NATS_LISTEN="+testenv.FreeAddr(t))
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v after:\n%s", err, output)
	}
	t.Logf("%s", output)

	printed := strings.Split(string(output), blockEnd)
	for i, lines := range expected {
		pattern := strings.NewReplacer("…", ".*", "\n", `$(?s:.*)^`).Replace(regexp.QuoteMeta(strings.TrimSuffix(lines, "\n")))
		if lines != "" && !regexp.MustCompile("(?m)^"+pattern+"$").MatchString(printed[i]) {
			t.Errorf("block %d does not print:\n%s", i+1, lines)
		}
	}
}
