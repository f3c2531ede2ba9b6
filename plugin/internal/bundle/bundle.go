// Package bundle builds the folder that Grafana loads as the plugin, with Go alone.
package bundle

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	esbuild "github.com/evanw/esbuild/pkg/api"
)

// Options describes a build.
type Options struct {
	// Source is the repository's plugin folder, and Dir the folder to fill.
	Source, Dir string
	Version     string
	Date        time.Time
	// Platforms holds pairs such as linux/amd64.
	Platforms []string
	// Release makes small static binaries. Its flags miss the build cache, so tests leave it off.
	Release bool
}

// Build writes plugin.json, the logo, module.js and a backend for each platform.
func Build(ctx context.Context, opts Options) error {
	if err := copyStatic(opts); err != nil {
		return err
	}
	if err := buildModule(opts); err != nil {
		return err
	}
	for _, platform := range opts.Platforms {
		if err := buildBackend(ctx, opts, platform); err != nil {
			return err
		}
	}
	return nil
}

// Executable is the name by which Grafana looks for the backend on a platform.
func Executable(platform string) string {
	name := "gpx_telemd_" + strings.Replace(platform, "/", "_", 1)
	if strings.HasPrefix(platform, "windows/") {
		name += ".exe"
	}
	return name
}

func copyStatic(opts Options) error {
	if err := os.CopyFS(opts.Dir, os.DirFS(filepath.Join(opts.Source, "ui", "static"))); err != nil {
		return err
	}
	path := filepath.Join(opts.Dir, "plugin.json")
	manifest, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	filled := strings.NewReplacer("%VERSION%", opts.Version, "%TODAY%", opts.Date.Format(time.DateOnly)).Replace(string(manifest))
	return os.WriteFile(path, []byte(filled), 0o644)
}

// buildModule wraps CommonJS as the AMD module that Grafana loads. Grafana
// supplies the libraries, so none of node_modules is needed or shipped.
func buildModule(opts Options) error {
	supplied := []string{"react", "@grafana/data", "@grafana/runtime", "@grafana/ui"}
	return Script(esbuild.BuildOptions{
		EntryPoints: []string{filepath.Join(opts.Source, "ui", "src", "module.ts")},
		Outfile:     filepath.Join(opts.Dir, "module.js"),
		Format:      esbuild.FormatCommonJS,
		External:    supplied,
		Banner: map[string]string{"js": fmt.Sprintf(
			`define(["%s"], function (...libraries) {
const names = ["%[1]s"];
const require = (name) => libraries[names.indexOf(name)];
const module = { exports: {} };`, strings.Join(supplied, `", "`))},
		Footer: map[string]string{"js": "return module.exports;\n});"},
	})
}

// Script bundles TypeScript for a browser.
func Script(opts esbuild.BuildOptions) error {
	opts.Bundle, opts.Write, opts.Target = true, true, esbuild.ES2022
	if problems := esbuild.Build(opts).Errors; len(problems) > 0 {
		return fmt.Errorf("bundling %s:\n%s", opts.EntryPoints[0], strings.Join(esbuild.FormatMessages(problems, esbuild.FormatMessagesOptions{}), ""))
	}
	return nil
}

func buildBackend(ctx context.Context, opts Options, platform string) error {
	system, arch, found := strings.Cut(platform, "/")
	if !found {
		return fmt.Errorf("%q is not a platform; write it as in linux/amd64", platform)
	}
	out, err := filepath.Abs(filepath.Join(opts.Dir, Executable(platform)))
	if err != nil {
		return err
	}
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", out)
	build.Dir, build.Env = opts.Source, append(os.Environ(), "GOOS="+system, "GOARCH="+arch)
	if opts.Release {
		build.Args = append(build.Args, "-trimpath", "-tags=arrow_json_stdlib")
		build.Env = append(build.Env, "CGO_ENABLED=0")
	}
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the backend for %s: %w\n%s", platform, err, output)
	}
	return nil
}
