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

func commandModel() *kong.Application {
	return kong.Must(new(commands), kong.Name("telemd"), timeFlags(time.Time{})).Model
}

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

func TestEveryFlagThatTakesATimeTakesDays(t *testing.T) {
	now := time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)
	var all commands
	parser := kong.Must(&all, timeFlags(now))
	if _, err := parser.Parse([]string{"runs", "--since", "7d"}); err != nil || !all.Runs.Since.Time.Equal(now.AddDate(0, 0, -7)) {
		t.Errorf("--since 7d is %v, %v", all.Runs.Since.Time, err)
	}
	if _, err := parser.Parse([]string{"gate", "--game", "g", "--build", "b", "--wait", "1d"}); err != nil || *all.Gate.Wait != 24*time.Hour {
		t.Errorf("--wait 1d is %v, %v", all.Gate.Wait, err)
	}
	if _, err := parser.Parse([]string{"sim", "--seconds", "12h", "--dump-at", "1.5"}); err != nil || *all.Sim.Seconds != 12*3600 || *all.Sim.DumpAt != 1.5 {
		t.Errorf("--seconds 12h is %v, %v", all.Sim.Seconds, err)
	}
	telemd(t, "runs", "--since", "a week").exits(2).warns("7d, 12h, 2026-03-02")
}
