package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/telemd/telemd/internal/lib/npmpkg"
	"github.com/telemd/telemd/internal/store/engine"
)

var licenceFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents|unlicense)([-_.][\w.-]*)?$`)

// licences maps what a text covers to the text.
type licences map[string]string

// thirdPartyLicences is the text that must travel with a platform's archive.
func thirdPartyLicences(ctx context.Context, platform, scratch string) (string, error) {
	all, programs := licences{}, []string{"./cmd/telemd"}
	if platform == fullPlatform {
		programs = append(programs, "./plugin")
		if err := all.addEngine(ctx, filepath.Join(scratch, "engine")); err != nil {
			return "", fmt.Errorf("the engine's licences: %w", err)
		}
	}
	goroot, err := output(goCommand(ctx, platform, "env", "GOROOT"))
	if err != nil {
		return "", err
	}
	uplot, err := npmpkg.UPlot().Dir(ctx, os.Stderr)
	if err != nil {
		return "", err
	}
	err = errors.Join(all.addProject("Go", goroot, goroot), all.addProject(npmpkg.UPlot().Folder(), uplot, uplot), all.addModules(ctx, platform, programs...))
	return all.String(), err
}

func (l licences) addModules(ctx context.Context, platform string, programs ...string) error {
	const format = "{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}}\t{{.Dir}}\t{{$.Dir}}{{end}}{{end}}"
	listing, err := output(goCommand(ctx, platform, append([]string{"list", "-deps", "-f", format}, programs...)...))
	if err != nil {
		return err
	}
	for line := range strings.SplitSeq(listing, "\n") {
		if fields := strings.Split(line, "\t"); len(fields) == 3 {
			if err := l.addProject(fields[0], fields[1], fields[2]); err != nil {
				return err
			}
		}
	}
	return nil
}

// addProject adds the licences from dir up to its project's root, since a
// package that was copied into a project often has its own.
func (l licences) addProject(name, root, dir string) error {
	found := false
	for ; strings.HasPrefix(dir, root); dir = filepath.Dir(dir) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.IsDir() || !licenceFile.MatchString(entry.Name()) || filepath.Ext(entry.Name()) == ".go" {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			text, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			l[name+filepath.ToSlash(strings.TrimPrefix(path, root))], found = string(text), true
		}
	}
	if !found {
		return fmt.Errorf("%s has no licence file, so it cannot be shipped", name)
	}
	return nil
}

// addEngine asks the engine, whose package has no licence files, what it was built from.
func (l licences) addEngine(ctx context.Context, dir string) error {
	l["ClickHouse and chDB ("+npmpkg.ChDB().Folder()+")"] = "Licensed under the Apache License, Version 2.0, whose text is in the file LICENSE."
	running, err := engine.Start(ctx, engine.Options{Dir: dir, Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer func() { _ = running.Stop() }()
	login, err := clickhouse.ParseDSN(running.DSN())
	if err != nil {
		return err
	}
	conn, err := clickhouse.Open(login)
	if err != nil {
		return err
	}
	defer conn.Close()
	var libraries []struct{ Name, Text string }
	err = conn.Select(ctx, &libraries, "SELECT library_name || ' (' || license_type || ')' AS Name, license_text AS Text FROM system.licenses")
	for _, library := range libraries {
		l["ClickHouse's copy of "+library.Name] += library.Text
	}
	return err
}

func (l licences) String() string {
	var text strings.Builder
	text.WriteString("This archive contains the following third-party software.\n")
	for _, name := range slices.Sorted(maps.Keys(l)) {
		fmt.Fprintf(&text, "\n%s\n%s\n\n%s\n", strings.Repeat("=", 79), name, strings.TrimRight(l[name], "\r\n"))
	}
	return text.String()
}
