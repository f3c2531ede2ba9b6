package npmpkg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// download runs npm, which follows the user's own mirror and proxy settings.
// npm shows no progress, so it gets a cache of its own, whose growth is watched.
func (p Package) download(ctx context.Context, scratch string, progress io.Writer) (tarball string, err error) {
	npm, err := exec.LookPath("npm")
	if err != nil {
		return "", errors.New("npm is not on PATH (it comes with Node.js)")
	}
	cmd := exec.CommandContext(ctx, npm, "pack", p.spec(), "--cache", filepath.Join(scratch, "npm"),
		"--ignore-scripts", "--loglevel=error", "--update-notifier=false", "--fetch-retry-mintimeout=1000", "--fetch-retry-maxtimeout=5000")
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = scratch, &stderr, time.Second
	if err := cmd.Start(); err != nil {
		return "", err
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()

	meter := newMeter(progress, "Downloading "+p.Title, p.Bytes)
	defer meter.end()
	tick := time.NewTicker(200 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			meter.set(largestFile(scratch))
		case err := <-done:
			if err != nil {
				return "", fmt.Errorf("npm pack failed (%s)", npmReason(stderr.String(), err))
			}
			meter.set(p.Bytes)
			return filepath.Join(scratch, p.Folder()+".tgz"), nil
		}
	}
}

// npmReason keeps the opening lines of npm's complaint; the rest is advice about its log file.
func npmReason(stderr string, exit error) string {
	var lines []string
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(line, "npm error"), "npm ERR!"))
		if line != "" && len(lines) < 4 && !strings.HasPrefix(line, "A complete log") {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return exit.Error()
	}
	return strings.Join(lines, ", ")
}

func largestFile(dir string) (size int64) {
	// Files come and go while npm works, so errors mean nothing here.
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size = max(size, info.Size())
			}
		}
		return nil
	})
	return size
}
