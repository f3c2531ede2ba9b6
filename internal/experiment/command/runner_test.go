//go:build unix

package command

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/telemetry"
)

// leave is a command that leaves a capture of 10 ms frames, and counts itself in the file "played".
const leave = `echo run >> played; printf 'EVENTS,FrameTime\n,10\n,10\n,10\n' > "$TELEMD_CAPTURE_DIR/run.csv"`

func options(t *testing.T) Options {
	t.Chdir(t.TempDir())
	return Options{Kind: "test", StateDir: "state", MaxRuns: 10, Notify: t.Logf}
}

func open(t *testing.T, opts Options) *Runner {
	t.Helper()
	r, err := Open(t.Context(), opts)
	testenv.Check(t, err)
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func job(line string) Job { return Job{Command: Command{Shell: line}} }

func play(t *testing.T, r *Runner, j Job) Result {
	t.Helper()
	result, err := r.Play(t.Context(), j)
	testenv.Check(t, err)
	return result
}

func timesPlayed() int {
	played, _ := os.ReadFile("played")
	return strings.Count(string(played), "\n")
}

func TestTheCommandGetsItsVariablesAndNoSecrets(t *testing.T) {
	t.Setenv("TELEMD_TOKEN", "admin")
	opts := options(t)
	opts.Game = "keep"
	j := job(`echo "$TELEMD_GAME $TELEMD_BUILD $TELEMD_CONFIG $TELEMD_KIND $DISTANCE token=$TELEMD_TOKEN $TELEMD_RUN_ID"; ` + leave)
	j.Run, j.Env, j.Zone = telemetry.Run{Build: "b1"}, []string{"DISTANCE=40"}, "crypt"
	result := play(t, open(t, opts), j)
	if log, _ := os.ReadFile(result.Log); string(log) != "keep b1 default bench 40 token= "+result.Run.ID+"\n" {
		t.Errorf("it printed %q", log)
	}
	if value, _, err := (Metric{Stat: "frame_ms", Zone: "crypt"}).Read(result.Summary); value != 10 || result.Run.Build != "b1" {
		t.Errorf("read %v (%v) of build %q", value, err, result.Run.Build)
	}
}

func TestFailuresSayWhatHappened(t *testing.T) {
	r := open(t, options(t))
	lacking := job(leave)
	lacking.Check = func(result Result) error {
		_, _, err := Metric{Stat: "cpu/ai"}.Read(result.Summary)
		return err
	}
	for _, c := range []struct {
		job  Job
		kind FailureKind
		says []string
	}{
		{job("seq 100; echo out of memory >&2; exit 3"), Crashed, []string{"exit status 3", "100\n  out of memory", "output.log"}},
		{job("kill -SEGV $$"), Crashed, []string{"segmentation fault", "printed nothing"}},
		{job("exit 125"), Skipped, []string{"cannot be tested"}},
		{job("echo bye"), Silent, []string{"reported nothing", "TELEMD_CAPTURE_DIR", "bye"}},
		{job(`echo hello > "$TELEMD_CAPTURE_DIR/run.csv"`), Silent, []string{"no capture that can be used"}},
		{job(`echo '{' > "$TELEMD_CAPTURE_DIR/run.jsonl"`), Silent, []string{"run.jsonl: line 1"}},
		{job(leave + `; printf 'EVENTS,FrameTime\n,9\n,9\n' > "$TELEMD_CAPTURE_DIR/more.csv"`), Silent, []string{"holds 2"}},
		{Job{Command: Command{Args: []string{"./absent"}}}, CannotStart, []string{"cannot start", "absent"}},
		{lacking, Silent, []string{`no stat "cpu/ai"; it has frame_ms`}},
	} {
		_, err := r.Play(t.Context(), c.job)
		if failure := (*Failure)(nil); !errors.As(err, &failure) || failure.Kind != c.kind {
			t.Fatalf("%s: %v, want the kind %s", c.job.Command, err, c.kind)
		}
		for _, part := range c.says {
			testenv.WantError(t, err, part)
		}
	}
}

// isRunning reports whether the process whose id is in the file "child" is more than a zombie.
func isRunning(t *testing.T) bool {
	pid, err := os.ReadFile("child")
	testenv.Check(t, err)
	state, _ := exec.Command(testenv.Need(t, "ps"), "-o", "stat=", "-p", strings.TrimSpace(string(pid))).Output()
	return len(state) > 0 && !strings.Contains(string(state), "Z")
}

func TestChildrenEndWithTheRun(t *testing.T) {
	const spawn = "sleep 600 & echo $! > half; mv half child; "
	t.Run("on exit", func(t *testing.T) {
		play(t, open(t, options(t)), job(spawn+leave))
		testenv.Eventually(t, "the child's end", func() bool { return !isRunning(t) })
	})
	t.Run("on an interrupt, though they ignore it", func(t *testing.T) {
		r := open(t, options(t))
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ended := make(chan error)
		go func() {
			_, err := r.Play(ctx, job("trap '' TERM; "+spawn+"wait"))
			ended <- err
		}()
		testenv.Eventually(t, "the child", func() bool { _, err := os.Stat("child"); return err == nil })
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
		testenv.Eventually(t, "the child's end", func() bool { return !isRunning(t) })
	})
	t.Run("on a time-out", func(t *testing.T) {
		opts := options(t)
		opts.Timeout = 50 * time.Millisecond
		_, err := open(t, opts).Play(t.Context(), job("exec sleep 600"))
		testenv.WantError(t, err, "still running after 50ms, and was ended; if it needs longer, raise --timeout")
	})
}

func TestChildrenEndWhenTelemdIsKilled(t *testing.T) {
	const asTelemd = "TELEMD_TEST_AS_TELEMD"
	if os.Getenv(asTelemd) != "" {
		// The second's wait lets the runner finish starting the command.
		t.Fatal(execute(t.Context(), Command{Shell: "sleep 1; sleep 600 & echo $! > half; mv half child; wait"}, nil, "log", 0))
	}
	self, err := os.Executable()
	testenv.Check(t, err)
	t.Chdir(t.TempDir())
	t.Setenv(asTelemd, "1")
	telemd := exec.CommandContext(t.Context(), self, "-test.run="+t.Name())
	testenv.Check(t, telemd.Start())
	testenv.Eventually(t, "the child", func() bool { _, err := os.Stat("child"); return err == nil })
	if !isRunning(t) {
		t.Fatal("the child ended too soon")
	}
	testenv.Check(t, telemd.Process.Kill())
	_ = telemd.Wait()
	testenv.Eventually(t, "the child's end", func() bool { return !isRunning(t) })
}

func TestResuming(t *testing.T) {
	opts := options(t)
	// session plays some runs, and returns how many of them were really played.
	session := func(opts Options, runs int, finish func(*Runner) error) int {
		t.Helper()
		r, before := open(t, opts), timesPlayed()
		for range runs {
			play(t, r, job(leave))
		}
		testenv.Check(t, errors.Join(finish(r), r.Close()))
		return timesPlayed() - before
	}
	stop, ranOut, done := func(*Runner) error { return nil }, func(r *Runner) error { return r.Finish(true) }, func(r *Runner) error { return r.Finish(false) }
	fresh, more, other := opts, opts, opts
	fresh.Fresh, more.MaxRuns, other.Identity = true, 20, []string{"another"}
	for i, c := range []struct {
		opts       Options
		runs, want int
		finish     func(*Runner) error
	}{
		{opts, 2, 2, stop}, {other, 1, 1, stop}, {opts, 3, 1, stop}, {fresh, 2, 2, ranOut}, {more, 3, 1, done}, {more, 1, 1, ranOut}, {more, 1, 1, stop},
	} {
		if got := session(c.opts, c.runs, c.finish); got != c.want {
			t.Errorf("session %d played %d runs, want %d", i, got, c.want)
		}
	}
}

func TestOnlyTheFailureThatItStoppedAtIsTriedAgain(t *testing.T) {
	opts := options(t)
	fails := job("echo run >> played; exit 1")
	for session, want := range []int{3, 4} {
		r := open(t, opts)
		_, first := r.Play(t.Context(), fails)
		result := play(t, r, job(leave))
		_, last := r.Play(t.Context(), fails)
		if first == nil || last == nil || result.Session != 1 || timesPlayed() != want {
			t.Errorf("session %d: %v, %v, a run of session %d, and %d played", session, first, last, result.Session, timesPlayed())
		}
		testenv.Check(t, r.Close())
	}
}

func TestStateIsLockedCheckedAndPruned(t *testing.T) {
	opts := options(t)
	r := open(t, opts)
	play(t, r, job(leave))
	_, err := Open(t.Context(), opts)
	testenv.WantError(t, err, "another telemd is running")

	later := time.Now().Add(keptFor + time.Hour)
	prune("state", later)
	testenv.Check(t, errors.Join(r.Close(), os.WriteFile(filepath.Join(r.runDir(0), outcomeFile), []byte("{"), 0o600), os.Mkdir("state/notes", 0o700)))
	_, err = Open(t.Context(), opts)
	testenv.WantError(t, err, "--fresh starts again")

	prune("state", later)
	if left, _ := os.ReadDir("state"); len(left) != 1 || left[0].Name() != "notes" {
		t.Errorf("pruning left %v", left)
	}
}

func TestARebuiltProgramIsAnotherExperiment(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, game := range []struct {
		line, file string
		mode       os.FileMode
	}{{"./game --bench", "game", 0o700}, {`./"my game" --bench`, "my game", 0o700}, {"sh 'my play.sh'", "my play.sh", 0o600}} {
		c := Command{Shell: game.line}
		testenv.Check(t, os.WriteFile(game.file, []byte("1"), game.mode))
		before := c.Identity()
		testenv.Check(t, os.WriteFile(game.file, []byte("22"), game.mode))
		if c.Identity() == before {
			t.Errorf("both are %q", before)
		}
	}
}

func TestMetrics(t *testing.T) {
	for spelled, want := range map[string]Metric{
		"frame_ms.p95": {Stat: "frame_ms", Statistic: "p95"}, "cpu/ai:MAX": {Stat: "cpu/ai", Statistic: "max"},
		"cpu/ai:mean": {Stat: "cpu/ai"}, "cpu/UWorld::Tick": {Stat: "cpu/UWorld::Tick"}, "frame_ms:p90": {}, ":p95": {}, "cpu/ai:": {},
	} {
		if got, err := ParseMetric(spelled, ""); (err != nil) != (want == Metric{}) || err == nil && got != want {
			t.Errorf("%s is %+v (%v)", spelled, got, err)
		}
	}
}
