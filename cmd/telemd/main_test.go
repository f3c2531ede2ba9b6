package main

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"github.com/telemd/telemd/internal/dev/testenv"
)

func TestMain(m *testing.M) {
	// Commands print local times.
	time.Local = time.UTC
	testenv.Main(m)
}

func commandModel() *kong.Application { return kong.Must(new(commands), kong.Name("telemd")).Model }

// outcome is how a command ended.
type outcome struct {
	t              testing.TB
	code           int
	stdout, stderr string
}

// telemd runs a command in this process.
func telemd(t testing.TB, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	code := run(&env{ctx: t.Context(), stdin: strings.NewReader(""), stdout: &stdout, stderr: &stderr}, args)
	return outcome{t: t, code: code, stdout: stdout.String(), stderr: stderr.String()}
}

func (o outcome) exits(code int) outcome {
	o.t.Helper()
	if o.code != code {
		o.t.Fatalf("exit code %d, want %d\nstdout: %s\nstderr: %s", o.code, code, o.stdout, o.stderr)
	}
	return o
}

func (o outcome) prints(parts ...string) outcome { o.t.Helper(); return o.holds(o.stdout, parts) }
func (o outcome) warns(parts ...string) outcome  { o.t.Helper(); return o.holds(o.stderr, parts) }

func (o outcome) holds(text string, parts []string) outcome {
	o.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			o.t.Errorf("no %q in:\n%s", part, text)
		}
	}
	return o
}

// decode reads what --json printed.
func (o outcome) decode(into any) {
	o.t.Helper()
	if err := json.Unmarshal([]byte(o.stdout), into); err != nil {
		o.t.Fatalf("%v in:\n%s", err, o.stdout)
	}
}
