package backup_test

import (
	"archive/zip"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/daemon"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/store/backup"
	"github.com/telemd/telemd/telemetry"
)

func serveOn(t *testing.T, dsn string) *daemontest.Daemon {
	return daemontest.Start(t, func(o *daemon.Options) { o.ClickHouse, o.ClickHouseReader = dsn, "" })
}

// rewritten is a copy of a backup with one piece of its index changed.
func rewritten(t *testing.T, file, old, replacement string) string {
	from, err := zip.OpenReader(file)
	testenv.Check(t, err)
	defer from.Close()
	copied, err := os.Create(filepath.Join(t.TempDir(), "changed.zip"))
	testenv.Check(t, err)
	defer copied.Close()
	to := zip.NewWriter(copied)
	for _, entry := range from.File {
		if entry.Name != "telemd.json" {
			testenv.Check(t, to.Copy(entry))
			continue
		}
		content, _ := entry.Open()
		text, _ := io.ReadAll(content)
		index, _ := to.Create(entry.Name)
		_, _ = io.WriteString(index, strings.Replace(string(text), old, replacement, 1))
	}
	testenv.Check(t, to.Close())
	return copied.Name()
}

func TestFromAnOutsideServerToTheBuiltInOneAndBack(t *testing.T) {
	d := daemontest.Start(t)
	play(d, "first")
	d.Send(&telemetry.Batch{
		Run: telemetry.Run{ID: "odd", Game: "keep", Labels: map[string]string{"note": "it's \\ \"odd\" ☃"}}, FrameMS: []float32{16, 17}, Last: true,
		Stats:  []telemetry.Stat{{Name: "cpu/ai", Values: []float32{float32(math.NaN()), 1}}},
		Scopes: []telemetry.Scope{{Frame: 1, Thread: "main", Name: "Tick", MS: 12}},
	})
	d.WaitFinal("odd")
	play(d, "deleted")
	_, err := d.Client.DeleteRun(t.Context(), "deleted")
	testenv.Check(t, err)
	sorted := func(d *daemontest.Daemon) (all []any) {
		// The driver writes a map's keys in any order.
		const runs = "(SELECT * REPLACE (mapSort(hardware) AS hardware) FROM runs)"
		for _, view := range []string{runs, "frames", "stats", "events", "scopes", "summaries", "findings"} {
			all = append(all, d.SQL("SELECT toString(tuple(*)) AS row FROM "+view+" ORDER BY row"))
		}
		return all
	}
	want := sorted(d)

	outside := backup.Options{DSN: d.Options.ClickHouse, File: filepath.Join(t.TempDir(), "outside.zip")}
	if result, err := backup.Create(t.Context(), outside); err != nil || result.Runs != 2 {
		t.Fatalf("backup: %+v, %v", result, err)
	}
	_, err = backup.Restore(t.Context(), outside)
	testenv.WantError(t, err, "holds telemd's tables already")

	builtIn := backup.Options{DataDir: t.TempDir(), File: outside.File}
	_, err = backup.Restore(t.Context(), builtIn)
	testenv.Check(t, err)
	builtIn.File = filepath.Join(t.TempDir(), "built-in.zip")
	_, err = backup.Create(t.Context(), builtIn)
	testenv.Check(t, err)

	back := backup.Options{DSN: testenv.ClickHouse(t), File: filepath.Join(t.TempDir(), "empty.zip")}
	_, err = backup.Create(t.Context(), back)
	testenv.WantError(t, err, "holds no tables")
	back.File = rewritten(t, outside.File, `"format":`, `"format":99`)
	_, err = backup.Restore(t.Context(), back)
	testenv.WantError(t, err, "newer telemd")
	// A restore that fails half way leaves the database fit for the next.
	back.File = rewritten(t, outside.File, `"stat_rows":`, `"stat_rows":9`)
	_, err = backup.Restore(t.Context(), back)
	testenv.WantError(t, err, "use another copy")
	back.File = builtIn.File
	if result, err := backup.Restore(t.Context(), back); err != nil || result.Runs != 2 {
		t.Fatalf("restore: %+v, %v", result, err)
	}
	if left, _ := os.ReadDir(filepath.Dir(back.File)); len(left) != 1 {
		t.Errorf("left beside the backup: %v", left)
	}
	restored := serveOn(t, back.DSN)
	if got := sorted(restored); !reflect.DeepEqual(got, want) {
		t.Errorf("restored %v, want %v", got, want)
	}
	play(restored, "second")
}
