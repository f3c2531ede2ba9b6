//go:build linux && amd64

package engine_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/store/engine"
)

func TestTheFirstReleasesPasswordsMoveOutOfReach(t *testing.T) {
	const secret = "kept-secret"
	t.Setenv("TELEMD_ADMIN_TOKEN", secret)
	dir := engine.Folder(t.TempDir())
	// Left by an upgrade that was rolled back.
	writeFile(t, dir+"-access.json", `{"port":20001,"password":"stale","reader_password":"stale"}`)
	writeFile(t, filepath.Join(dir, "access.json"), `{"port":20002,"password":"`+secret+`","reader_password":"reader-`+secret+`"}`)
	if _, reader, err := engine.Logins(dir); err != nil || reader != "clickhouse://reader:reader-"+secret+"@127.0.0.1:20002/telemd" {
		t.Fatalf("before the move: %s, %v", reader, err)
	}

	e := testenv.StartEngine(t, engine.Options{Dir: dir})
	dsn, reader, err := engine.Logins(dir)
	if err != nil || dsn != e.DSN() || !strings.Contains(reader, ":reader-"+secret+"@") {
		t.Fatalf("after the move: %s, %s, %v", dsn, reader, err)
	}
	wantValue(t, reader, "SELECT currentUser()", "reader")
	if info, err := os.Stat(dir + "-access.json"); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the new file: %v, %v", info, err)
	}

	files := []string{fmt.Sprintf("/proc/%d/cmdline", e.PID()), fmt.Sprintf("/proc/%d/environ", e.PID())}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files = append(files, path)
		}
		return err
	})
	for _, file := range files {
		if content, err := os.ReadFile(file); err != nil || strings.Contains(string(content), secret) {
			t.Errorf("%s holds a secret (error %v)", file, err)
		}
	}
}
