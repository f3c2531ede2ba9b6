package command

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

const partVariable = "TELEMD_TEST_PART"

// TestWindowsPart is no test: it is what the others start, to play the part that a variable names.
func TestWindowsPart(t *testing.T) {
	part, dir := os.Getenv(partVariable), os.Getenv(partVariable+"_DIR")
	switch part {
	case "":
		t.Skip("only the other tests start it")
	case "echo":
		fmt.Printf("%q\n", flag.Args())
	case "crash":
		windows.ExitProcess(uint32(windows.STATUS_ACCESS_VIOLATION))
	case "game":
		_ = os.WriteFile(filepath.Join(dir, "pid"), []byte(strconv.Itoa(os.Getpid())), 0o600)
		time.Sleep(time.Hour)
	case "launcher", "waiting launcher":
		game := exec.Command(os.Args[0], "-test.run=TestWindowsPart")
		game.Env = append(os.Environ(), partVariable+"=game")
		if err := game.Start(); err != nil {
			t.Fatal(err)
		}
		if awaitGame(t, dir); part != "launcher" {
			_ = game.Wait()
		}
	case "telemd":
		_, _ = playPart(t.Context(), t, dir, "waiting launcher", partCommand(), 0)
	}
	os.Exit(0)
}

// scratch is t.TempDir, but for not failing under Wine 8, where os.RemoveAll can remove no folder that holds a file.
func scratch(t *testing.T) string {
	dir, err := os.MkdirTemp("", "telemd")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func partCommand(args ...string) Command {
	return Command{Args: append([]string{os.Args[0], "-test.run=TestWindowsPart"}, args...)}
}

func playPart(ctx context.Context, t *testing.T, dir, part string, c Command, limit time.Duration) (output string, err error) {
	t.Helper()
	log := filepath.Join(dir, part+".log")
	err = execute(ctx, c, []string{partVariable + "=" + part, partVariable + "_DIR=" + dir}, log, limit)
	written, _ := os.ReadFile(log)
	return string(written), err
}

// awaitGame returns the id of the game's process, once it has started.
func awaitGame(t *testing.T, dir string) uint32 {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		written, _ := os.ReadFile(filepath.Join(dir, "pid"))
		if pid, err := strconv.Atoi(string(written)); err == nil {
			return uint32(pid)
		}
	}
	t.Error("the game never started")
	return 0
}

func wantEnded(t *testing.T, pid uint32, within time.Duration) {
	t.Helper()
	process, err := windows.OpenProcess(windows.SYNCHRONIZE|windows.PROCESS_TERMINATE, false, pid)
	if err != nil {
		return
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if event, _ := windows.WaitForSingleObject(process, uint32(within.Milliseconds())); event != windows.WAIT_OBJECT_0 {
		_ = windows.TerminateProcess(process, 1)
		t.Error("the game was left running")
	}
}

func wantFailure(t *testing.T, err error, kind FailureKind, text string) {
	t.Helper()
	if failure, ok := errors.AsType[*Failure](err); !ok || failure.Kind != kind || !strings.Contains(failure.Problem, text) {
		t.Errorf("got %#v, want the failure %s with %q", err, kind, text)
	}
}

func TestWindowsEndsAllThatACommandStarted(t *testing.T) {
	const soon = 5 * time.Second
	t.Run("when it exits", func(t *testing.T) {
		dir := scratch(t)
		if _, err := playPart(t.Context(), t, dir, "launcher", partCommand(), 0); err != nil {
			t.Error(err)
		}
		wantEnded(t, awaitGame(t, dir), soon)
	})
	t.Run("when it is interrupted, under cmd", func(t *testing.T) {
		dir := scratch(t)
		ctx, interrupt := context.WithCancel(t.Context())
		go func() {
			defer interrupt()
			awaitGame(t, dir)
		}()
		_, err := playPart(ctx, t, dir, "waiting launcher", Command{Shell: `"` + os.Args[0] + `" -test.run=TestWindowsPart`}, 0)
		if !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
		wantEnded(t, awaitGame(t, dir), soon)
	})
	t.Run("when its time is up", func(t *testing.T) {
		_, err := playPart(t.Context(), t, scratch(t), "game", partCommand(), 200*time.Millisecond)
		wantFailure(t, err, TimedOut, "200ms")
	})
	t.Run("when telemd itself is killed", func(t *testing.T) {
		dir := scratch(t)
		telemd := partCommand().process()
		telemd.Env = append(os.Environ(), partVariable+"=telemd", partVariable+"_DIR="+dir)
		if err := telemd.Start(); err != nil {
			t.Fatal(err)
		}
		game := awaitGame(t, dir)
		_ = telemd.Process.Kill()
		_ = telemd.Wait()
		wantEnded(t, game, time.Minute)
	})
}

func TestWindowsCommandLines(t *testing.T) {
	dir := filepath.Join(scratch(t), "My Game")
	script := filepath.Join(dir, "play it.cmd")
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(script, []byte("@echo [%~1][%~2]\r\n"), 0o700)); err != nil {
		t.Fatal(err)
	}
	f := func(c Command, want string) {
		t.Helper()
		if output, err := playPart(t.Context(), t, dir, "echo", c, 0); err != nil || !strings.Contains(output, want) {
			t.Errorf("%s printed %q (%v), want %q", c, output, err, want)
		}
	}
	f(partCommand("a b", `say "hi"`, `C:\dir\`, "%PATH%", "a&b"), `["a b" "say \"hi\"" "C:\\dir\\" "%PATH%" "a&b"]`)
	f(Command{Shell: `"` + script + `" "a b" %` + partVariable + `%`}, "[a b][echo]")
	f(Command{Shell: "echo one&& echo two"}, "one\r\ntwo")
	f(Command{Args: []string{script, "a b", "28"}}, "[a b][28]")
	f(Command{Args: []string{`.\play it.cmd`, "x"}, Dir: dir}, "[x][]")
}

func TestWindowsExitCodes(t *testing.T) {
	f := func(c Command, kind FailureKind, text string) {
		t.Helper()
		_, err := playPart(t.Context(), t, scratch(t), "crash", c, 0)
		wantFailure(t, err, kind, text)
	}
	f(Command{Shell: "exit 125"}, Skipped, "125")
	f(Command{Shell: "exit 3"}, Crashed, "3")
	f(partCommand(), Crashed, "0xc0000005")
	f(Command{Args: []string{"no-such-game"}}, CannotStart, "not found")
}

func TestWindowsPlaysACaptureAndResumes(t *testing.T) {
	dir := scratch(t)
	if err := os.WriteFile(filepath.Join(dir, "run.csv"), []byte("EVENTS,FrameTime\r\n,10\r\n,10\r\n,10\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	opts := Options{Kind: "test", StateDir: filepath.Join(dir, "My State"), Notify: t.Logf}
	leave := Job{Command: Command{Shell: `copy run.csv "%TELEMD_CAPTURE_DIR%"`, Dir: dir}}
	for session := 1; session <= 2; session++ {
		r, err := Open(t.Context(), opts)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Open(t.Context(), opts); err == nil {
			t.Error("a second telemd took up the same experiment")
		}
		// Each session is handed the earlier ones' runs, and plays one more.
		for played := 1; played <= session; played++ {
			if result, err := r.Play(t.Context(), leave); err != nil || result.Session != played || result.Run.FrameMS.Mean != 10 {
				t.Errorf("session %d, run %d: %+v (%v)", session, played, result, err)
			}
		}
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	}
}
