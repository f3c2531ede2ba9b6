package engine

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"
)

// The library is `clickhouse local`, which trusts its one user, and has no
// setting for two behaviours that a server must not have. So three bytes are changed
// in this process's copy of its code. The offsets belong to the pinned version;
// docs/engine.md says how to find them in another.
const (
	entrySymbol = "chdb_query_cmdline"
	entryOffset = 0xf211700
)

type patch struct {
	offset        uintptr
	before, after []byte
}

func patches() []patch {
	return []patch{
		// KillingErrorHandler::exception aborts the process when a connection fails,
		// as by a mistyped password. It now returns, and only that connection ends.
		{offset: 0xf113480, before: []byte{0x50, 0xe8, 0xfa, 0x66, 0xe2, 0x11}, after: []byte{0xc3}},
		// FunctionFile::create jumps over its check of the user's grants, so that a
		// reader's SELECT file('/etc/passwd') would work. The jump is taken out.
		{offset: 0x919c1a2, before: []byte{0x74, 0x56, 0x48, 0x8d, 0x7c, 0x24, 0x10}, after: []byte{0x90, 0x90}},
	}
}

var errNotPinned = errors.New("it is not the version that this telemd was built for")

func patchLibrary(handle uintptr) error {
	entry, err := purego.Dlsym(handle, entrySymbol)
	if err != nil {
		return errNotPinned
	}
	base, pageSize := entry-entryOffset, uintptr(os.Getpagesize())
	if base%pageSize != 0 {
		return errNotPinned
	}
	for _, p := range patches() {
		start := (base + p.offset) &^ (pageSize - 1)
		page := unsafe.Slice(*(**byte)(unsafe.Pointer(&start)), pageSize)
		if err := syscall.Mprotect(page, syscall.PROT_READ|syscall.PROT_WRITE); err != nil {
			return fmt.Errorf("make its code writable: %w", err)
		}
		code := page[p.offset%pageSize:]
		if !bytes.HasPrefix(code, p.before) {
			return errNotPinned
		}
		copy(code, p.after)
		if err := syscall.Mprotect(page, syscall.PROT_READ|syscall.PROT_EXEC); err != nil {
			return fmt.Errorf("make its code executable: %w", err)
		}
	}
	return nil
}
