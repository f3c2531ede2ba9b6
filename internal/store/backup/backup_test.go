package backup_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/madeup"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store/backup"
	"github.com/telemd/telemd/internal/store/engine"
	"github.com/telemd/telemd/telemetry"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func serve(t *testing.T, dataDir string) *daemontest.Daemon {
	return daemontest.Start(t, func(o *daemon.Options) { o.DataDir, o.ClickHouse, o.ClickHouseReader = dataDir, "", "" })
}

func play(d *daemontest.Daemon, id string) {
	d.Send(&telemetry.Batch{
		Run: telemetry.Run{ID: id, Game: "keep"}, FrameMS: []float32{16, 16, 250, 16}, Last: true,
		Stats:  []telemetry.Stat{{Name: "gpu_ms", Values: []float32{5, 6, 240, 7}}},
		Scopes: []telemetry.Scope{{Frame: 1, Name: "Draw", MS: 5}, {Frame: 2, Name: "CompileShader", Subject: "water", MS: 240}},
	})
	d.WaitFinal(id)
	_, _ = d.Client.SetLevel(context.Background(), api.LevelRequest{LevelKey: model.LevelKey{Game: "keep"}, Bounds: "-1,-2,3,4"}, madeup.Picture(4, 6))
}

func everything(d *daemontest.Daemon) []any {
	level, picture, err := d.Levels.Picture(context.Background(), model.LevelKey{Game: "keep"})
	if err != nil {
		panic(err)
	}
	return []any{
		level, picture,
		d.SQL("SELECT * FROM runs"), d.SQL("SELECT * FROM stats ORDER BY frame"), d.SQL("SELECT * FROM summaries ORDER BY ALL"),
		d.SQL("SELECT * FROM scopes ORDER BY frame"), d.SQL("SELECT * FROM culprits"), d.SQL("SELECT * FROM experiments"), d.Findings(model.FindingFilter{}),
	}
}

func wantNoRestore(t *testing.T, content []byte, want string) {
	t.Helper()
	opts := backup.Options{DataDir: t.TempDir(), File: filepath.Join(t.TempDir(), "backup.zip")}
	if err := os.WriteFile(opts.File, content, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := backup.Restore(t.Context(), opts)
	testenv.WantError(t, err, want)
	if left, _ := os.ReadDir(opts.DataDir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestRoundTrip(t *testing.T) {
	source := backup.Options{DataDir: t.TempDir(), File: filepath.Join(t.TempDir(), "Sam's backup.bak")}
	d := serve(t, source.DataDir)
	play(d, "first")
	if err := d.Client.PutExperiment(t.Context(), madeup.AB("ab", "first")); err != nil {
		t.Fatal(err)
	}
	want := everything(d)
	if result, err := backup.Create(t.Context(), source); err != nil || result.Runs != 1 || result.Bytes == 0 {
		t.Fatalf("beside a running daemon: %+v, %v", result, err)
	}
	_, err := backup.Create(t.Context(), source)
	testenv.WantError(t, err, "exists already")
	_, err = backup.Create(t.Context(), backup.Options{DataDir: source.DataDir, File: filepath.Join(source.DataDir, "absent", "b.zip")})
	testenv.WantError(t, err, "cannot write in")
	_, err = backup.Restore(t.Context(), source)
	testenv.WantError(t, err, "holds data already")

	target := backup.Options{DataDir: filepath.Join(t.TempDir(), "new"), File: source.File}
	if result, err := backup.Restore(t.Context(), target); err != nil || result.Runs != 1 {
		t.Fatalf("restore: %+v, %v", result, err)
	}
	restored := serve(t, target.DataDir)
	if got := everything(restored); !reflect.DeepEqual(got, want) {
		t.Errorf("restored %v, want %v", got, want)
	}
	play(restored, "second")

	content, _ := os.ReadFile(source.File)
	wantNoRestore(t, content[:len(content)/2], "cut short")
	archive, _ := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	at, _ := archive.File[0].DataOffset()
	content[at+4] ^= 0xff
	wantNoRestore(t, content, "is damaged")

	dsn, _, _ := engine.Logins(engine.Folder(source.DataDir))
	err = testenv.Connect(t, dsn).Exec(t.Context(), "INSERT INTO schema_migrations (version, name) SELECT 999, 'from the future'")
	if err := errors.Join(err, d.Stop(), os.Remove(source.File)); err != nil {
		t.Fatal(err)
	}
	if _, err := backup.Create(t.Context(), source); err != nil {
		t.Fatalf("with the daemon stopped: %v", err)
	}
	content, _ = os.ReadFile(source.File)
	wantNoRestore(t, content, "newer telemd")
}

func TestWithAnOfficialServer(t *testing.T) {
	binary := testenv.ClickHouseBinary(t, "99.1.2.3")
	serve := func(dataDir string) *daemontest.Daemon {
		return daemontest.Start(t, func(o *daemon.Options) {
			o.DataDir, o.ClickHouse, o.ClickHouseReader, o.ClickHouseBinary = dataDir, "", "", binary
		})
	}
	opts := backup.Options{DataDir: t.TempDir(), File: filepath.Join(t.TempDir(), "running.zip")}
	d := serve(opts.DataDir)
	play(d, "first")
	want := everything(d)
	if _, err := backup.Create(t.Context(), opts); err != nil {
		t.Fatalf("beside a running daemon, which needs no flag: %v", err)
	}
	oldLogin, _, _ := engine.Logins(engine.Folder(opts.DataDir))
	if err := d.Stop(); err != nil {
		t.Fatal(err)
	}
	opts.File = filepath.Join(t.TempDir(), "stopped.zip")
	_, err := backup.Create(t.Context(), opts)
	testenv.WantError(t, err, "--clickhouse-binary with 99.1 or later")
	opts.Binary = binary
	if _, err := backup.Create(t.Context(), opts); err != nil {
		t.Fatalf("with the daemon stopped: %v", err)
	}

	// In place, as the manual says.
	if err := os.Rename(engine.Folder(opts.DataDir), filepath.Join(t.TempDir(), "away")); err != nil {
		t.Fatal(err)
	}
	_, err = backup.Create(t.Context(), opts)
	testenv.WantError(t, err, "holds no data")
	if _, err := backup.Restore(t.Context(), opts); err != nil {
		t.Fatal(err)
	}
	if login, _, err := engine.Logins(engine.Folder(opts.DataDir)); err != nil || login == oldLogin {
		t.Errorf("the login is not new after a restore (error %v)", err)
	}
	if got := everything(serve(opts.DataDir)); !reflect.DeepEqual(got, want) {
		t.Errorf("restored %v, want %v", got, want)
	}
}

func TestWrongFilesAndFolders(t *testing.T) {
	var other bytes.Buffer
	_ = zip.NewWriter(&other).Close()
	wantNoRestore(t, other.Bytes(), "not a telemd backup")
	wantNoRestore(t, nil, "not a telemd backup")

	absent := backup.Options{DataDir: filepath.Join(t.TempDir(), "typo"), File: filepath.Join(t.TempDir(), "b.zip")}
	_, err := backup.Restore(t.Context(), absent)
	testenv.WantError(t, err, "b.zip")
	_, err = backup.Create(t.Context(), absent)
	testenv.WantError(t, err, "--data")
	if _, err := os.Stat(absent.DataDir); err == nil {
		t.Error("a mistyped folder was created")
	}
}
