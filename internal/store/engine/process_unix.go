//go:build unix

package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// ownProcessGroup keeps Ctrl-C from the engine: the daemon stores what it holds first.
func ownProcessGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// checkOwner stops root from starting an engine on a service's data, which
// would leave files there that the service cannot change.
func checkOwner(dir string) error {
	var stat syscall.Stat_t
	if os.Geteuid() == 0 && syscall.Stat(filepath.Join(dir, configFile), &stat) == nil && stat.Uid != 0 {
		return fmt.Errorf("the data in %s belongs to user %d; run this as that user, as with sudo -u '#%[2]d'", dir, stat.Uid)
	}
	return nil
}
