package runqueue

import "syscall"

func currentThread() int { return syscall.Gettid() }
