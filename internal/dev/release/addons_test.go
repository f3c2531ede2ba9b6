package main

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/dev/sdktest"
	"github.com/telemd/telemd/internal/dev/testenv"
)

func TestAddOnsArePacked(t *testing.T) {
	npm, node := testenv.Need(t, "npm"), testenv.Need(t, "node")
	r := release{out: t.TempDir(), version: "v1", dotnet: sdktest.Dotnet(t)}
	t.Chdir(testenv.Root(t))
	testenv.Check(t, r.build(t.Context(), nil))
	sums, err := os.ReadFile(filepath.Join(r.out, "SHA256SUMS"))
	testenv.Check(t, err)
	find := func(pattern string) string {
		found, _ := filepath.Glob(filepath.Join(r.out, pattern))
		if len(found) != 1 || !strings.Contains(string(sums), filepath.Base(found[0])) {
			t.Fatalf("%s matches %q, and the sums are\n%s", pattern, found, sums)
		}
		return found[0]
	}

	for pattern, name := range map[string]string{
		"*-godot3.zip": "addons/telemd/telemd.gd", "*-godot4.zip": "addons/telemd/plugin.cfg", "*.nupkg": "lib/netstandard2.1/Telemd.dll",
	} {
		archive, err := zip.OpenReader(find(pattern))
		testenv.Check(t, err)
		if _, err := fs.Stat(archive, name); err != nil {
			t.Errorf("%s: %v", pattern, err)
		}
		testenv.Check(t, archive.Close())
	}
	if unity := sdktest.Run(t, "tar", "-tzf", find("com.*.tgz")); !strings.Contains(unity, "package/Runtime/Unity/TelemdReporter.cs.meta") || strings.Contains(unity, "Tests") {
		t.Errorf("the Unity package holds\n%s", unity)
	}
	t.Chdir(t.TempDir())
	sdktest.Run(t, npm, "install", "--offline", "--no-audit", "--prefix", ".", find("telemd-*.tgz"))
	sdktest.Run(t, node, "--input-type=module", "--eval", "import {connect} from 'telemd'")
}
