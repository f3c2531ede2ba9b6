package capture_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/telemetry"
)

const (
	mangoSystem = "os,cpu,gpu,ram,kernel,driver,cpuscheduler\nL,C,G,1,6,,\n"
	presents    = "Application,ProcessID,SwapChainAddress,"
	png         = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"
)

var absent = telemetry.Absent()

// folder writes files, given as name and content in turn, and returns their folder.
func folder(t testing.TB, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func file(t testing.TB, name, content string) string {
	t.Helper()
	return filepath.Join(folder(t, name, content), name)
}

func load(t *testing.T, content string) capture.Loaded {
	t.Helper()
	return loadWith(t, file(t, "capture.csv", content), capture.Options{})
}

func loadWith(t *testing.T, path string, opts capture.Options) capture.Loaded {
	t.Helper()
	loaded, _, err := capture.Load(t.Context(), path, opts)
	if err != nil || len(loaded) != 1 {
		t.Fatalf("Load gave %d runs and %v, want one", len(loaded), err)
	}
	return loaded[0]
}

func open(t testing.TB, path string, opts capture.Options) *capture.Capture {
	t.Helper()
	c, err := capture.Open(t.Context(), capture.Source{Files: []capture.File{{Path: path}}}, opts)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// batches streams a capture, and checks that a daemon would take each batch.
func batches(t *testing.T, c *capture.Capture) []*telemetry.Batch {
	t.Helper()
	var all []*telemetry.Batch
	_, err := c.Stream(t.Context(), func(b *telemetry.Batch) error {
		all = append(all, b)
		if _, err := b.Marshal(); err != nil {
			return err
		}
		return b.Validate()
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func wantEqual(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateApprox(1e-6, 1e-4), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantValues(t *testing.T, got capture.Loaded, stat string, want ...float32) {
	t.Helper()
	wantEqual(t, stat, got.Values(stat), want)
}

func wantMention(t *testing.T, texts []string, want string) {
	t.Helper()
	if !strings.Contains(strings.Join(texts, "\n"), want) {
		t.Errorf("nothing mentions %q in %q", want, texts)
	}
}

func wantRefusal(t *testing.T, content, want string) {
	t.Helper()
	_, _, err := capture.Load(t.Context(), file(t, "capture.csv", content), capture.Options{})
	wantMention(t, []string{fmt.Sprint(err)}, want)
}

// spans writes each stretch of a run as zone/phase:frames.
func spans(l capture.Loaded) string {
	var parts []string
	for _, span := range l.Spans {
		parts = append(parts, fmt.Sprintf("%s/%s:%d", span.Zone, span.Phase, span.To-span.From))
	}
	return strings.Join(parts, " ")
}

func zipped(members ...string) string {
	var out bytes.Buffer
	for _, member := range members {
		w := gzip.NewWriter(&out)
		_, _ = w.Write([]byte(member))
		_ = w.Close()
	}
	return out.String()
}

// unrealRows returns rows from up to to of a capture with the columns EVENTS,FrameTime,GPUTime.
func unrealRows(from, to int) string {
	var rows strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&rows, ",%d.5,%d\n", 16+i%3, i%11)
	}
	return rows.String()
}
