package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// Each system supplies two functions:
//
//	func shell(line string) *exec.Cmd
//	func start(cmd *exec.Cmd) (end func(), err error)
//
// start starts cmd in a group of its own. end, which is called once, ends every
// process that is left in the group, and returns when they are gone.

// execute runs a command until it exits, its time is up or ctx ends, with its
// output in a log. Whatever it started is ended with it, since that would slow the next run.
func execute(ctx context.Context, c Command, env []string, log string, limit time.Duration) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// Given a file rather than a pipe, Wait does not wait for the command's children.
	out, err := os.Create(log)
	if err != nil {
		return err
	}
	defer out.Close()
	cmd := c.process()
	cmd.Stdout, cmd.Stderr = out, out
	cmd.Env = append(withoutSecrets(cmd.Environ()), env...)
	end, err := start(cmd)
	if err != nil {
		return &Failure{Kind: CannotStart, Problem: "cannot start: " + err.Error()}
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	var expired <-chan time.Time
	if limit > 0 {
		expired = time.After(limit)
	}
	select {
	case err = <-exited:
		end()
		return exitFailure(err)
	case <-expired:
		err = &Failure{Kind: TimedOut, Problem: fmt.Sprintf("timed out: it was still running after %s, and was ended", limit)}
	case <-ctx.Done():
		err = ctx.Err()
	}
	end()
	<-exited //nolint:errcheck // It was ended, so how it exited says nothing.
	return err
}

func exitFailure(err error) error {
	var exit *exec.ExitError
	switch {
	case !errors.As(err, &exit):
		return err
	case exit.ExitCode() == SkipCode:
		return &Failure{Kind: Skipped, Problem: fmt.Sprintf("exited with code %d, which means that it cannot be tested", SkipCode)}
	case exit.Exited():
		return &Failure{Kind: Crashed, Problem: fmt.Sprintf("failed or crashed (%s)", exit.ProcessState)}
	}
	return &Failure{Kind: Crashed, Problem: fmt.Sprintf("crashed (%s)", exit.ProcessState)}
}
