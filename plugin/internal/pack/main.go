// Command pack builds the Grafana plugin's folder and its zip. Run it from the repository's root.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/grafana/panelquery"
	"github.com/telemd/telemd/plugin/internal/bundle"
)

func main() {
	out := flag.String("out", "dist", "the folder to write to")
	version := flag.String("version", "0.1.0", "the plugin's version")
	platforms := flag.String("platforms", "linux/"+runtime.GOARCH, "the platforms of the Grafana servers, with commas between")
	flag.Parse()

	if err := pack(filepath.Join(*out, panelquery.PluginID), semantic(*version), strings.Split(*platforms, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "pack:", err)
		os.Exit(2)
	}
}

// semantic makes a version such as v1.2.0 or a commit's hash into one that Grafana can compare.
func semantic(version string) string {
	version = strings.TrimPrefix(version, "v")
	if regexp.MustCompile(`^\d+\.\d+\.\d+`).MatchString(version) {
		return version
	}
	return "0.0.0-" + version
}

func pack(dir, version string, platforms []string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	opts := bundle.Options{Source: "plugin", Dir: dir, Version: version, Date: time.Now(), Platforms: platforms, Release: true}
	if err := bundle.Build(context.Background(), opts); err != nil {
		return err
	}
	licence, err := os.ReadFile("LICENSE")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "LICENSE"), licence, 0o644); err != nil {
		return err
	}
	archive, err := os.Create(dir + ".zip")
	if err != nil {
		return err
	}
	if err := errors.Join(bundle.Zip(dir, archive), archive.Close()); err != nil {
		return err
	}
	fmt.Println(archive.Name())
	return nil
}
