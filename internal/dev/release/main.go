// Command release builds the archives that `make dist` ships. Run it from the repository's root.
package main

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/telemd/telemd/internal/lib/npmpkg"
)

// fullPlatform is the one that the engine exists for.
const fullPlatform = "linux/amd64"

type release struct {
	out, version, dotnet string
	// scratch holds what is built on the way.
	scratch string
}

func main() {
	r := release{dotnet: "dotnet"}
	flag.StringVar(&r.out, "out", "dist", "the folder to write to")
	flag.StringVar(&r.version, "version", "", "the version; by default, what git describes")
	platforms := flag.String("platforms", fullPlatform+",linux/arm64,windows/amd64,darwin/arm64,darwin/amd64", "what to build for, with commas between; an empty list leaves only the add-ons")
	flag.Parse()
	if err := r.build(context.Background(), strings.Fields(strings.ReplaceAll(*platforms, ",", " "))); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(2)
	}
}

func (r release) build(ctx context.Context, platforms []string) (err error) {
	if r.version == "" {
		if r.version, err = output(exec.CommandContext(ctx, "git", "describe", "--tags", "--always", "--dirty")); err != nil {
			return fmt.Errorf("%w; outside a clone, give -version", err)
		}
	}
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	if r.scratch, err = os.MkdirTemp(r.out, ".build-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.scratch)

	archives, err := r.packAddOns(ctx)
	if err != nil {
		return err
	}
	for _, platform := range platforms {
		fmt.Fprintln(os.Stderr, "Building for", platform)
		archive, err := r.pack(ctx, platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		archives = append(archives, archive)
	}
	var sums strings.Builder
	for _, archive := range archives {
		sum, err := checksum(archive)
		if err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sum, filepath.Base(archive))
		fmt.Println(archive)
	}
	return os.WriteFile(filepath.Join(r.out, "SHA256SUMS"), []byte(sums.String()), 0o644)
}

func (r release) pack(ctx context.Context, platform string) (archive string, err error) {
	binary, extension := "telemd", ".tar.gz"
	if strings.HasPrefix(platform, "windows/") {
		binary, extension = "telemd.exe", ".zip"
	}
	const notices = "THIRD-PARTY-LICENSES.txt"
	files := contents{binary: filepath.Join(r.scratch, binary), notices: filepath.Join(r.scratch, notices), "LICENSE": "LICENSE", "README.md": "README.md"}
	_, err = output(goCommand(ctx, platform, "build", "-trimpath", "-o", files[binary],
		"-ldflags=-s -w -X github.com/telemd/telemd/internal/lib/version.release="+r.version, "./cmd/telemd"))
	if err != nil {
		return "", err
	}
	if err := files.addFolder("docs", "docs"); err != nil {
		return "", err
	}
	if err := files.addPackage(ctx, npmpkg.UPlot(), "LICENSE", "dist/uPlot.iife.min.js", "dist/uPlot.esm.js"); err != nil {
		return "", err
	}
	if platform == fullPlatform {
		if err := r.addServerParts(ctx, files); err != nil {
			return "", err
		}
	}
	licences, err := thirdPartyLicences(ctx, platform, r.scratch)
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(files[notices], []byte(licences), 0o644); err != nil {
		return "", err
	}
	top := "telemd-" + r.version + "-" + strings.ReplaceAll(platform, "/", "-")
	archive = filepath.Join(r.out, top+extension)
	return archive, files.write(archive, top)
}

func (r release) addServerParts(ctx context.Context, files contents) error {
	files["telemd.service"] = "deploy/telemd.service"
	if err := files.addPackage(ctx, npmpkg.ChDB(), "package.json"); err != nil {
		return err
	}
	zipped, err := output(exec.CommandContext(ctx, "go", "run", "./plugin/internal/pack", "-out", r.out, "-version", r.version, "-platforms", fullPlatform))
	if err != nil {
		return err
	}
	plugin := strings.TrimSuffix(zipped, ".zip")
	return files.addFolder("plugins/"+filepath.Base(plugin), plugin)
}

// contents maps each name in an archive to the file that fills it.
type contents map[string]string

func (c contents) addFolder(name, dir string) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			c[name+"/"+path] = filepath.Join(dir, path)
		}
		return err
	})
}

// addPackage puts a package's marker and other files where npmpkg looks first.
func (c contents) addPackage(ctx context.Context, pkg npmpkg.Package, others ...string) error {
	dir, err := pkg.Dir(ctx, os.Stderr)
	for _, name := range append(others, pkg.Marker) {
		c["lib/"+pkg.Folder()+"/"+name] = filepath.Join(dir, name)
	}
	return err
}

func goCommand(ctx context.Context, platform string, args ...string) *exec.Cmd {
	goos, goarch, _ := strings.Cut(platform, "/")
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	cmd.Stderr = os.Stderr
	text, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", strings.Join(cmd.Args[:2], " "), err)
	}
	return strings.TrimSpace(string(text)), nil
}

func checksum(path string) ([]byte, error) {
	hash := sha256.New()
	err := copyFile(hash, path)
	return hash.Sum(nil), err
}

func copyFile(to io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}
