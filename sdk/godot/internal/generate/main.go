// Generate writes the add-ons for Godot 3 and 4 from sdk/godot/source, where
//
//	#3 CODE, #4 CODE   is a line for that version alone;
//	#class NAME FILE   is that file as an inner class, so that the autoload is one file;
//	$CLOCK             is the singleton that has the clock.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

//go:generate go run . ../..

var (
	clocks        = map[string]string{"3": "OS", "4": "Time"}
	forOneVersion = regexp.MustCompile(`^(\t*)#([34])(?: |\n)`)
	innerClass    = regexp.MustCompile(`^#class (\S+) (\S+)`)
)

func main() {
	for version := range clocks {
		for _, name := range []string{"telemd.gd", "plugin.gd", "plugin.cfg"} {
			if err := generate(os.Args[1], version, name); err != nil {
				log.Fatal(err)
			}
		}
	}
}

func generate(root, version, name string) error {
	text, err := expand(filepath.Join(root, "source", name), version)
	if err != nil {
		return err
	}
	if filepath.Ext(name) == ".gd" {
		text = fmt.Sprintf("# Code generated for Godot %s from sdk/godot/source by `make generate`. DO NOT EDIT.\n%s", version, text)
	}
	folder := filepath.Join(root, "godot"+version, "addons", "telemd")
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644)
}

func expand(path, version string) (string, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	for line := range strings.Lines(string(source)) {
		if mark := forOneVersion.FindStringSubmatch(line); mark != nil {
			if mark[2] != version {
				continue
			}
			line = mark[1] + strings.TrimSuffix(line[len(mark[0]):], "\n") + "\n"
		}
		if class := innerClass.FindStringSubmatch(line); class != nil {
			body, err := expand(filepath.Join(filepath.Dir(path), class[2]), version)
			if err != nil {
				return "", err
			}
			line = "class " + class[1] + ":\n" + indent(body)
		}
		out.WriteString(strings.ReplaceAll(line, "$CLOCK", clocks[version]))
	}
	return out.String(), nil
}

func indent(text string) string { return regexp.MustCompile(`(?m)^(.)`).ReplaceAllString(text, "\t$1") }
