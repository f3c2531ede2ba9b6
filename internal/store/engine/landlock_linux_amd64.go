package engine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// systemPaths is what the engine reads of any machine. It leaves out the rest
// of /proc, which shows the daemon's flags and, to root, its environment.
func systemPaths() []string {
	return []string{
		"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/nix/store", "/gnu/store", "/etc/ld.so.cache", "/etc/ld.so.preload",
		"/usr/share/zoneinfo", "/etc/localtime", "/dev/urandom", "/dev/random",
		"/etc/hosts", "/etc/host.conf", "/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/gai.conf",
		"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates",
		"/usr/share/ca-certificates", "/usr/local/share/ca-certificates",
		"/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/loadavg", "/proc/stat", "/proc/uptime", "/proc/pressure",
		"/proc/sys/vm", "/proc/sys/fs", "/sys/block", "/sys/devices", "/sys/fs/cgroup", "/sys/kernel/mm",
	}
}

func landlockSupported() error {
	// The first version refuses every move between folders, by which ClickHouse commits its files.
	const oldestABI = 2
	switch abi, err := ll.LandlockGetABIVersion(); {
	case err != nil:
		return fmt.Errorf("this system has no Landlock (%w)", err)
	case abi < oldestABI:
		return errors.New("this kernel's Landlock is too old for ClickHouse")
	}
	return nil
}

// CheckLandlock reports why Landlock would not keep the built-in engine in dir
// away from the daemon's secrets, or nil.
func CheckLandlock(dir string) error {
	if err := landlockSupported(); err != nil {
		return fmt.Errorf("%w, so only the engine's grants and patch keep SQL from reading files; use Linux 5.19 or later with landlock in its lsm= list, or pass --clickhouse-binary PATH", err)
	}
	dataDir := realPath(filepath.Dir(dir))
	own := configuredPaths(dir)
	for _, path := range append(own.read, own.write...) {
		if rest, err := filepath.Rel(realPath(path), dataDir); err == nil && filepath.IsLocal(rest) {
			return fmt.Errorf("a setting or link in %s opens %s to the engine, and the daemon's passwords are below it; name a folder of its own instead", dir, path)
		}
	}
	return nil
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	absolute, _ := filepath.Abs(path)
	return absolute
}

// restrictThread confines the calling thread, and all that it executes or starts.
// The library's call for all threads fails under purego before Linux 7.0.
func restrictThread(library, dir string) error {
	own := configuredPaths(dir)
	for _, folder := range own.create {
		_ = os.MkdirAll(folder, 0o700) // ClickHouse says so, if it needs one that cannot be made.
	}
	read := append(systemPaths(), selfExe, library)
	for _, folder := range filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")) {
		libraries, _ := filepath.Glob(filepath.Join(folder, "*.so*"))
		read = append(read, libraries...)
	}
	for _, path := range read {
		// The kernel forgets a rule on /proc along with the cached entry, unless that stays open.
		if strings.HasPrefix(path, "/proc/") {
			_, _ = unix.Open(path, unix.O_PATH, 0)
		}
	}
	rules := allow(append(read, own.read...), landlock.ROFiles, landlock.RODirs)
	rules = append(rules, allow(append(own.write, dir, os.DevNull), landlock.RWFiles, func(dirs ...string) landlock.FSRule {
		return landlock.RWDirs(dirs...).WithRefer()
	})...)
	if own.listFolders {
		rules = append(rules, landlock.PathAccess(ll.AccessFSReadDir, "/"))
	}
	ruleset, flags, err := landlock.V3.BestEffort().NewRulesetFD(rules...)
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	return ll.LandlockRestrictSelf(ruleset, flags)
}

// allow makes a rule for each of the paths that exists.
func allow(paths []string, file, folder func(...string) landlock.FSRule) (rules []landlock.Rule) {
	for _, path := range paths {
		switch info, err := os.Stat(path); {
		case err != nil:
		case info.IsDir():
			rules = append(rules, folder(path))
		default:
			rules = append(rules, file(path))
		}
	}
	return rules
}
