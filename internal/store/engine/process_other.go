//go:build !unix

package engine

import "syscall"

func ownProcessGroup() *syscall.SysProcAttr { return nil }

func checkOwner(string) error { return nil }
