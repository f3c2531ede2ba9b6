package capture

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/lib/pattern"
	"github.com/telemd/telemd/telemetry"
)

// labelled is a capture file with what its path and the manifest say of it.
type labelled struct {
	File
	run telemetry.Run
	// cell spells out the labels that are the file's own, other than its zone.
	cell string
	// root is the folder that was searched; two folders are two tours.
	root   string
	byName bool
}

// labeller labels the files under one of the paths given to Find.
type labeller struct {
	root string
	// archive is the root, if that is an archive.
	archive  string
	source   string
	pattern  *pattern.Pattern
	manifest *manifest
}

func newLabeller(files *spool, path string, isFolder bool, opts Options) (l *labeller, err error) {
	l = &labeller{manifest: new(manifest)}
	file := opts.Manifest
	if isFolder {
		l.root = absolute(path)
		file = cmp.Or(file, manifestIn(files, path))
	}
	if file != "" {
		if l.manifest, err = readManifest(files, file); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	l.source = cmp.Or(opts.PathPattern, l.manifest.Pattern)
	if l.source == "" {
		return l, nil
	}
	for _, name := range pattern.Placeholders(l.source) {
		if err := setField(new(labelled), name, "1"); err != nil {
			return nil, fmt.Errorf("the path pattern %q: %w", l.source, err)
		}
	}
	if l.pattern, err = pattern.Path(strings.TrimPrefix(strings.ReplaceAll(l.source, `\`, "/"), "./")); err != nil {
		return nil, fmt.Errorf("the path pattern %w", err)
	}
	return l, nil
}

// label reports false for a file that the pattern or the manifest's list leaves out.
func (l *labeller) label(path string) (c *labelled, matched bool, err error) {
	c = &labelled{File: File{Path: path, Skip: seconds(l.manifest.SkipS)}, root: l.root}
	matched = l.pattern == nil && len(l.manifest.Captures) == 0
	if l.pattern != nil {
		slashed := filepath.ToSlash(absolute(path))
		if inner, isMember := strings.CutPrefix(absolute(path), l.archive); isMember && l.archive != "" {
			// An archive has the name of the folder that it would unpack to.
			slashed = filepath.ToSlash(archiveExtension.ReplaceAllString(l.archive, "") + inner)
		}
		fields, ok := l.pattern.Match(strings.TrimSuffix(slashed, ".gz"))
		if !ok {
			fields, ok = l.pattern.Match(slashed)
		}
		matched = ok
		for name, value := range fields {
			err = cmp.Or(err, setField(c, name, cleanName(value)))
		}
	}
	if entry := l.manifest.entries[absolute(path)]; entry != nil {
		matched = true
		c.run, c.Zone, c.Skip = overlay(c.run, entry.Run.run()), cmp.Or(entry.Zone, c.Zone), cmp.Or(seconds(entry.SkipS), c.Skip)
		for _, attachment := range entry.Attachments {
			c.Attachments = append(c.Attachments, l.manifest.resolve(attachment))
		}
	}
	if own, _ := json.Marshal(c.run); l.pattern != nil || len(l.manifest.Captures) > 0 {
		c.cell = string(own)
	}
	c.run = overlay(l.manifest.Run.run(), c.run)
	if !matched {
		return nil, false, err
	}
	return c, true, err
}

func (l *labeller) mismatch() string {
	if l.pattern == nil {
		return "not listed in the manifest"
	}
	return fmt.Sprintf("its path does not match %q", l.source)
}

// listed returns the files that the manifest names, in its order.
func (l *labeller) listed() []string {
	var paths []string
	for _, entry := range l.manifest.Captures {
		paths = append(paths, l.manifest.resolve(entry.File))
	}
	return paths
}

// owns reports whether a file is the manifest, or an attachment that it lists.
func (l *labeller) owns(path string) bool {
	return l.manifest.path != "" && absolute(l.manifest.path) == absolute(path) || l.manifest.attached[absolute(path)]
}

func setField(c *labelled, name, value string) (err error) {
	r := &c.run
	fields := map[string]*string{
		"zone": &c.Zone, "room": &c.Zone, "game": &r.Game, "build": &r.Build, "branch": &r.Branch, "commit": &r.Commit,
		"build_config": &r.BuildConfig, "kind": &r.Kind, "device": &r.Device, "machine": &r.Machine,
		"scenario": &r.Scenario, "config": &r.Config, "match": &r.Match, "role": &r.Role,
	}
	switch field, ok := fields[name]; {
	case ok:
		*field = value
	case name == "repeat":
		r.Labels = map[string]string{"capture.repeat": value}
	case name == "target_fps":
		if r.TargetFPS, err = strconv.ParseFloat(value, 64); err != nil {
			return fmt.Errorf("{target_fps} stands for %q, which is not a number", value)
		}
	default:
		return fmt.Errorf("{%s} is not a field; use zone, config, repeat, game, build, device, scenario or another field of a run, "+
			"or * to match anything", name)
	}
	return nil
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
