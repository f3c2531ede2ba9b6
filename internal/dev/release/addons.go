package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// packAddOns returns a package for each engine. Those of registries carry the version in their own manifest.
func (r release) packAddOns(ctx context.Context) (archives []string, err error) {
	godot := func(major string) func(context.Context) (string, error) {
		return func(context.Context) (string, error) { return r.packGodot(major) }
	}
	for _, pack := range []func(context.Context) (string, error){godot("godot3"), godot("godot4"), r.packNPM, r.packUnity, r.packNuGet} {
		archive, err := pack(ctx)
		if err != nil {
			return nil, err
		}
		archives = append(archives, archive)
	}
	return archives, nil
}

// packGodot makes an archive to unpack in a project's folder.
func (r release) packGodot(major string) (string, error) {
	files, archive := contents{"telemd/LICENSE": "LICENSE"}, filepath.Join(r.out, "telemd-"+r.version+"-"+major+".zip")
	if err := files.addFolder("telemd", "sdk/godot/"+major+"/addons/telemd"); err != nil {
		return "", err
	}
	return archive, files.write(archive, "addons")
}

func (r release) packNPM(ctx context.Context) (string, error) {
	// npm chooses the files, but would not take the licence from outside its folder.
	list := exec.CommandContext(ctx, "npm", "pack", "--dry-run", "--json")
	list.Dir = "sdk/js"
	text, err := output(list)
	if err != nil {
		return "", err
	}
	var packs [1]struct {
		Filename string
		Files    []struct{ Path string }
	}
	if err := json.Unmarshal([]byte(text), &packs); err != nil {
		return "", fmt.Errorf("npm pack: %w", err)
	}
	files, archive := contents{"LICENSE": "LICENSE", "README.md": "docs/browser.md"}, filepath.Join(r.out, packs[0].Filename)
	for _, file := range packs[0].Files {
		files[file.Path] = filepath.Join(list.Dir, file.Path)
	}
	return archive, files.write(archive, "package")
}

// csharpName is what the Unity package's manifest says, whose version the NuGet package shares.
func csharpName() (manifest struct{ Name, Version string }, err error) {
	text, err := os.ReadFile("sdk/csharp/package.json")
	if err == nil {
		err = json.Unmarshal(text, &manifest)
	}
	return manifest, err
}

func (r release) packUnity(context.Context) (string, error) {
	manifest, err := csharpName()
	if err != nil {
		return "", err
	}
	// Unity wants no .meta files in a folder whose name ends in ~.
	files := contents{"Documentation~/LICENSE": "LICENSE", "Documentation~/csharp.md": "docs/csharp.md"}
	for _, name := range []string{"package.json", "package.json.meta", "Runtime.meta"} {
		files[name] = "sdk/csharp/" + name
	}
	if err := files.addFolder("Runtime", "sdk/csharp/Runtime"); err != nil {
		return "", err
	}
	archive := filepath.Join(r.out, manifest.Name+"-"+manifest.Version+".tgz")
	return archive, files.write(archive, "package")
}

func (r release) packNuGet(ctx context.Context) (string, error) {
	manifest, err := csharpName()
	if err != nil {
		return "", err
	}
	// A source of packages that has none keeps the build off the network.
	pack := exec.CommandContext(ctx, r.dotnet, "pack", "sdk/csharp/Telemd.csproj", "--disable-build-servers", "--source", r.scratch, "--output", r.out,
		"--artifacts-path", filepath.Join(r.scratch, "csharp"), "-p:Version="+manifest.Version, "-p:RunAnalyzers=false")
	pack.Env = append(os.Environ(), "DOTNET_CLI_TELEMETRY_OPTOUT=1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=true")
	if said, err := pack.CombinedOutput(); err != nil {
		return "", fmt.Errorf("dotnet pack: %w; `make bin/dotnet` installs the .NET SDK\n%s", err, said)
	}
	return filepath.Join(r.out, "Telemd."+manifest.Version+".nupkg"), nil
}
