//go:build linux || darwin

package doctor

import "syscall"

func freeBytes(dir string) (free uint64, known bool) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(dir, &disk)
	return disk.Bavail * uint64(disk.Bsize), err == nil
}
