// Package gittest makes Git repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/dev/testenv"
)

// Repository is in a test's temporary folder, on the branch main.
type Repository struct {
	t   testing.TB
	Dir string
}

// New makes an empty repository.
func New(t testing.TB) *Repository {
	testenv.Need(t, "git")
	r := &Repository{t: t, Dir: t.TempDir()}
	r.Git("init", "--initial-branch", "main")
	return r
}

// Git runs a command with none of the user's settings, and returns what it printed.
func (r *Repository) Git(args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "gc.auto=0"}, args...)...)
	cmd.Dir = r.Dir
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_DATE=2026-03-02T03:00:00Z", "GIT_COMMITTER_DATE=2026-03-02T03:00:00Z")
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Write saves files, by their paths in the repository.
func (r *Repository) Write(files map[string]string) {
	r.t.Helper()
	for name, content := range files {
		testenv.Check(r.t, os.WriteFile(filepath.Join(r.Dir, name), []byte(content), 0o600))
	}
}

// Commit writes some files, commits them, and returns the hash.
func (r *Repository) Commit(title string, files map[string]string) string {
	r.t.Helper()
	if r.Write(files); len(files) > 0 {
		r.Git("add", "--all")
	}
	r.Git("commit", "--allow-empty", "--message", title)
	return r.Git("rev-parse", "HEAD")
}
