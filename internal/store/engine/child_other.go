//go:build !linux || !amd64

package engine

import "os/exec"

func checkOwner(string) error { return nil }

func childCommand(string, string, int) *exec.Cmd { return &exec.Cmd{Err: Supported()} }
