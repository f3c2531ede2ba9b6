//go:build unix

package command

import (
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

// grace is how long a game gets to exit before it is killed.
const grace = 2 * time.Second

func shell(line string) *exec.Cmd { return exec.Command("/bin/sh", "-c", line) }

func start(cmd *exec.Cmd) (end func(), err error) {
	// In a session of its own, a command that asks for a password fails at once
	// instead of stopping until its time is up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	group := -cmd.Process.Pid
	dismiss, err := guard(group)
	if err != nil {
		_ = syscall.Kill(group, syscall.SIGKILL)
		_ = cmd.Wait()
		return nil, err
	}
	return func() {
		defer dismiss()
		_ = syscall.Kill(group, syscall.SIGTERM)
		for deadline := time.Now().Add(grace); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
			if syscall.Kill(group, 0) != nil {
				return
			}
		}
		_ = syscall.Kill(group, syscall.SIGKILL)
	}, nil
}

// guard ends a group if telemd is killed or loses its terminal, as a game left running would
// slow the resumed runs. It is a shell that waits on a pipe, which closes however telemd ends.
func guard(group int) (dismiss func(), err error) {
	cmd := shell("read -r _; kill -s KILL -- " + strconv.Itoa(group))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}, nil
}
