// Package godottest makes Godot 3 projects for tests.
package godottest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/telemd/telemd/internal/dev/testenv"
)

// Autoload is the part of project.godot that enabling the plugin writes.
const Autoload = "[autoload]\nTelemd=\"*res://addons/telemd/telemd.gd\"\n"

// Project makes a project that has the add-on, and a scene NAME.tscn for each script. It starts
// in main.tscn. The settings are further sections of project.godot. It returns the command that plays it.
func Project(t testing.TB, settings string, scripts map[string]string) (program string, args []string) {
	t.Helper()
	program, dir := testenv.Need(t, "godot3-server"), t.TempDir()
	testenv.Check(t, os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(t), "sdk", "godot", "godot3"))))
	write := func(name, text string) { testenv.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	write("project.godot", "config_version=4\n[application]\nconfig/name=\"The Keep!\"\nrun/main_scene=\"res://main.tscn\"\n"+
		"[logging]\nfile_logging/enable_file_logging.pc=false\n"+settings)
	for name, script := range scripts {
		write(name+".gd", script)
		write(name+".tscn", fmt.Sprintf(`[gd_scene load_steps=2 format=2]
[ext_resource path="res://%s.gd" type="Script" id=1]
[node name="Root" type="Node"]
script = ExtResource( 1 )
`, name))
	}
	// Godot keeps a folder for each project's user data.
	return "env", []string{"XDG_DATA_HOME=" + dir, "XDG_CONFIG_HOME=" + dir, "XDG_CACHE_HOME=" + dir, program, "--language", "en", "--path", dir}
}

// Script reads a file of the test's testdata folder.
func Script(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	testenv.Check(t, err)
	return string(text)
}
