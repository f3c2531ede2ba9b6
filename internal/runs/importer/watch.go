package importer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/wait"
)

// watched are the names worth reading again and again; their content still decides their format.
var watched = regexp.MustCompile(`(?i)\.(csv|tsv|hml|json|gz|csv\.bin|zip|tgz|tar)$`)

// archiveName saves unpacking an archive at each look, while it is still being copied.
var archiveName = regexp.MustCompile(`(?i)\.(zip|tar\.gz|tgz|tar)$`)

// Watcher imports the captures that appear in a folder, and sends
// logs while they grow. It keeps no state of its own: after a restart
// the daemon says what it has.
type Watcher struct {
	Importer *Importer
	// Poll is how often to look. Polling works on shares and SD cards, where notifications do not.
	Poll time.Duration
	// Idle is how long a log must stand still to count as finished, when nothing else says so.
	Idle time.Duration
	// Note hears of progress and trouble, and Done of each finished file, one call at a time.
	Note func(format string, args ...any)
	Done func(path string, imported api.Imported)

	// finding keeps a folder of old files from being read all at once.
	finding sync.Mutex
	mu      sync.Mutex
	// handled holds each file as it was when it was last dealt with, or nil while it is in hand.
	handled map[string]os.FileInfo
}

// Watch runs until ctx is done. Logs that are still growing are left live, to be resumed.
func (w *Watcher) Watch(ctx context.Context, folder string) error {
	root := folder
	info, err := os.Stat(folder)
	// A game may make its folder only with its first capture.
	awaited := errors.Is(err, fs.ErrNotExist) && folder != "" && !watched.MatchString(folder)
	if awaited || err == nil && info.IsDir() {
		// The separator makes a link to a folder count as the folder.
		root += string(filepath.Separator)
	} else if err != nil || !archiveName.MatchString(folder) {
		return fmt.Errorf("%s is not a folder; name the one that the game logs to", folder)
	}
	if pattern := w.Importer.Options.PathPattern; strings.Contains(pattern, "{zone}") || strings.Contains(pattern, "{room}") {
		return errors.New("a tour's rooms make one run, which needs them all; use `telemd import` on the folder once the tour is over")
	}
	// With no files, this only checks the pattern.
	if _, err := capture.Find(ctx, nil, w.Importer.Options); err != nil {
		return err
	}
	if awaited {
		w.note("%s does not exist yet; waiting for it", folder)
	}
	w.handled = map[string]os.FileInfo{}
	var files sync.WaitGroup
	defer files.Wait()
	for {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			hidden := err == nil && strings.HasPrefix(entry.Name(), ".") && filepath.Clean(path) != filepath.Clean(folder)
			if hidden && entry.IsDir() {
				return fs.SkipDir
			}
			if err == nil && !hidden && watched.MatchString(path) && w.claim(path) {
				files.Go(func() { w.handle(ctx, path) })
			}
			return nil
		})
		if wait.For(ctx, w.Poll) != nil {
			return nil
		}
	}
}

// claim reports whether a file is new or has changed, and takes it in hand.
func (w *Watcher) claim(path string) bool {
	info, err := os.Stat(path)
	w.mu.Lock()
	defer w.mu.Unlock()
	before, known := w.handled[path]
	if err != nil || !info.Mode().IsRegular() || known && (before == nil || unchanged(before, info)) {
		return false
	}
	w.handled[path] = nil
	return true
}

func (w *Watcher) release(path string, info os.FileInfo) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.handled[path] = info
	if info == nil {
		delete(w.handled, path)
	}
}

// handle sees a file through to its end, and waits out a daemon that is away.
func (w *Watcher) handle(ctx context.Context, path string) {
	for warned := false; ; warned = true {
		log := &growingFile{Watcher: w, path: path}
		err := log.send(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case errors.Is(err, errReplaced):
			w.release(path, nil)
			return
		case !isPassing(err):
			if err != nil {
				w.note("%v", err)
			}
			w.release(path, log.info)
			return
		case !warned:
			w.note("%s: will keep trying: %v", path, err)
		}
		for range settlePolls {
			_ = wait.For(ctx, w.Poll)
		}
	}
}

func (w *Watcher) note(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.Note(format, args...)
}

func unchanged(before, now os.FileInfo) bool {
	return before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
}
