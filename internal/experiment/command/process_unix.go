//go:build unix

package command

import (
	"os/exec"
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
	return func() {
		_ = syscall.Kill(group, syscall.SIGTERM)
		for deadline := time.Now().Add(grace); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
			if syscall.Kill(group, 0) != nil {
				return
			}
		}
		_ = syscall.Kill(group, syscall.SIGKILL)
	}, nil
}
