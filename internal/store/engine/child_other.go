//go:build !linux || !amd64

package engine

import "os/exec"

func builtInCommand(string, string, int) *exec.Cmd { return &exec.Cmd{Err: Supported()} }

// CheckLandlock has nothing to check where the built-in engine does not run.
func CheckLandlock(string) error { return nil }
