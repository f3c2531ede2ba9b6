package capture_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/telemd/telemd/ingest/capture"
)

// zipOf and tarOf pack files, given as name and content in turn.
func zipOf(files ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := 0; i < len(files); i += 2 {
		member, _ := w.Create(files[i])
		_, _ = member.Write([]byte(files[i+1]))
	}
	_ = w.Close()
	return out.String()
}

// Content that starts with an arrow makes a link.
func tarOf(files ...string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for i := 0; i < len(files); i += 2 {
		if target, isLink := strings.CutPrefix(files[i+1], "->"); isLink {
			_ = w.WriteHeader(&tar.Header{Name: files[i], Typeflag: tar.TypeSymlink, Linkname: target})
			continue
		}
		_ = w.WriteHeader(&tar.Header{Name: files[i], Size: int64(len(files[i+1]))})
		_, _ = w.Write([]byte(files[i+1]))
	}
	_ = w.Close()
	return out.String()
}

func tarGzOf(files ...string) string { return zipped(tarOf(files...)) }

var packers = map[string]func(...string) string{".zip": zipOf, ".tar.gz": tarGzOf, ".tar": tarOf}

func runsOf(t *testing.T, path string, opts capture.Options) (runs []string) {
	t.Helper()
	loaded, _ := loadAll(t, path, opts)
	for _, l := range loaded {
		runs = append(runs, fmt.Sprint(l.Run.ID, l.Run.Game, l.Run.Config, spans(l), l.FrameMS))
	}
	return runs
}

func TestAnArchiveGivesItsFoldersRuns(t *testing.T) {
	f := func(opts capture.Options, wantRuns int, files ...string) {
		t.Helper()
		var inFolder, wrapped []string
		for i := 0; i < len(files); i += 2 {
			inFolder, wrapped = append(inFolder, "low/"+files[i], files[i+1]), append(wrapped, `low\`+files[i], files[i+1])
		}
		want := runsOf(t, filepath.Join(folder(t, inFolder...), "low"), opts)
		wantEqual(t, "runs", len(want), wantRuns)
		for extension, pack := range packers {
			wantEqual(t, extension, runsOf(t, file(t, "low"+extension, pack(files...)), opts), want)
			wantEqual(t, extension+" of the folder itself", runsOf(t, file(t, "any name", pack(append(wrapped, "__MACOSX/._a.csv", room)...)), opts), want)
			wantEqual(t, extension+" in a folder", runsOf(t, folder(t, "low"+extension, pack(files...)), opts), want)
		}
	}
	const slow = "FrameTime\n30\n"
	f(capture.Options{}, 3, "b", room, "a-1.csv", "FrameTime\n9\n", "a/x.csv.gz", zipped(slow), "notes.md", "hello", ".hidden.csv", "FrameTime\n7\n")
	f(capture.Options{PathPattern: "{config}/{zone}.csv"}, 1, "hall.csv", slow, "crypt.csv", room)
	f(capture.Options{}, 1, "1.csv", room, "sub/2.csv", slow,
		"Manifest.yaml", "run: {game: keep}\ncaptures: [{file: sub/2.csv, zone: stairs}, {file: 1.csv, zone: crypt}]")
}

func TestAttachmentsWithinAnArchive(t *testing.T) {
	found, err := capture.Find(t.Context(), []string{file(t, "a.zip", zipOf("crypt.csv", room, "crypt.png", png))}, capture.Options{})
	if err != nil {
		t.Fatal(err)
	}
	source := found.Sources[0]
	image, err := source.ReadAttachment(t.Context(), source.Files[0].Attachments[0], 1<<20)
	wantEqual(t, "image", []any{string(image), err, found.Close()}, []any{png, nil, nil})
	if _, err := capture.Open(t.Context(), source, capture.Options{}); !errors.Is(err, os.ErrClosed) {
		t.Errorf("opening a source after Close: %v", err)
	}
}

func TestOpenTakesAnArchiveOfOneRun(t *testing.T) {
	wantEqual(t, "id", open(t, file(t, "a.tgz", tarGzOf("a.csv", room)), capture.Options{}).Run.ID, load(t, room).Run.ID)
	_, err := capture.Open(t.Context(), capture.Source{Files: []capture.File{{Path: file(t, "a.tgz", tarGzOf("a.csv", room, "b.csv", room))}}}, capture.Options{})
	wantMention(t, []string{fmt.Sprint(err)}, "holds 2 captures")
}

func TestNothingLeadsOutOfAnArchive(t *testing.T) {
	dir := folder(t, "outside.csv", "FrameTime\n7\n")
	outside := filepath.Join(dir, "outside.csv")
	scratch := t.TempDir()
	for extension, pack := range packers {
		path := filepath.Join(dir, "a"+extension)
		content := pack("../outside.csv", room, outside, room, `x\..\..\new.csv`, room, "link.csv", "->"+outside, "inner.zip", zipOf("b.csv", room), "a.csv", room)
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		t.Setenv("TMPDIR", scratch)
		loaded, notes := loadAll(t, path, capture.Options{})
		wantEqual(t, "files", []any{len(loaded), loaded[0].Files}, []any{1, []string{filepath.Join(path, "a.csv")}})
		wantEqual(t, "paths refused", strings.Count(strings.Join(notes, "\n"), "is no path within the archive"), 3)
		wantMention(t, notes, "inner.zip: an archive within an archive")
	}
	kept, _ := os.ReadFile(outside)
	beside, _ := os.ReadDir(dir)
	left, _ := os.ReadDir(scratch)
	wantEqual(t, "the file outside, files beside it, temporary files", []any{string(kept), len(beside), len(left)}, []any{"FrameTime\n7\n", 1 + len(packers), 0})
	wantRefusal(t, zipOf("manifest.yaml", "captures: [{file: ../outside.csv}]"), "outside the manifest's folder")
}

func TestUnpackingIsBounded(t *testing.T) {
	large := "FrameTime\n" + strings.Repeat("16\n", 200<<10)
	for name, content := range map[string]string{
		"zip":             zipOf("a.csv", large, "b.csv", large),
		"tar.gz":          tarGzOf("a.csv", large, "b.csv", large),
		"gzipped members": zipOf("a.csv.gz", zipped(large), "b.csv.gz", zipped(large)),
		"many members":    zipOf(strings.Split(strings.Repeat("a/,,", 10_000)+"a.csv,", ",")...),
	} {
		if _, _, err := capture.Load(t.Context(), file(t, "a", content), capture.Options{MaxBytes: 1 << 20}); !errors.Is(err, capture.ErrTooLarge) {
			t.Errorf("%s: %v, want ErrTooLarge", name, err)
		}
	}
}

func TestArchivesThatCannotBeRead(t *testing.T) {
	rows := "FrameTime\n" + lines(3000, func(i int) string { return fmt.Sprint(uneven(i)) })
	for _, pack := range packers {
		whole := pack("a.csv", rows)
		wantRefusal(t, whole[:len(whole)/2], "damaged or cut short")
	}
	wantRefusal(t, zipOf("[Content_Types].xml", "", "xl/workbook.xml", ""), "save the sheet as CSV")
	wantRefusal(t, zipOf("notes.md", "hello"), "holds no capture")
	wantRefusal(t, zipOf(), "holds no capture")
	wantRefusal(t, strings.Replace(zipOf("a.csv", room), "PK\x01\x02\x14\x00\x14\x00\x08", "PK\x01\x02\x14\x00\x14\x00\x09", 1), "has a password")
}

func FuzzArchives(f *testing.F) {
	for _, pack := range packers {
		f.Add([]byte(pack("t/a.csv", room, "t/a.png", png, "t/manifest.yaml", "pattern: '{zone}.csv'", "t/l", "->a.csv")))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		path := file(t, "a", string(data))
		loaded, _, _ := capture.Load(t.Context(), path, capture.Options{MaxBytes: 1 << 20})
		for _, l := range loaded {
			if !strings.HasPrefix(l.Files[0], path) {
				t.Errorf("it read %s", l.Files[0])
			}
		}
	})
}
