package capture_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/ingest/capture"
)

const room = "FrameTime\n20\n20\n20\n"

func loadAll(t *testing.T, dir string, opts capture.Options) ([]capture.Loaded, []string) {
	t.Helper()
	loaded, notes, err := capture.Load(t.Context(), dir, opts)
	if err != nil {
		t.Fatal(err)
	}
	return loaded, notes
}

func TestOneBadFileDoesNotStopAFolder(t *testing.T) {
	dir := folder(t, "a.csv", room, "b.csv", "FrameTime\nslow\n", "copy.csv", room, "deep/d.txt", "FrameTime\n9\n", "notes.md", "hello",
		"a_summary.csv", "0.1% Min FPS,Average FPS\n1,2\n", ".git/e.csv", "FrameTime\n7\n", "manifest.json", `{"name": "another tool"}`)
	loaded, notes := loadAll(t, dir, capture.Options{})
	wantEqual(t, "runs", len(loaded), 2)
	for _, want := range []string{"a_summary.csv: a summary", "notes.md: not a capture", "b.csv: it has no valid frames", "copy.csv: a copy of"} {
		wantMention(t, notes, want)
	}
	_, _, err := capture.Load(t.Context(), folder(t, "notes.md", "hello"), capture.Options{})
	wantMention(t, []string{fmt.Sprint(err)}, "holds no capture")
}

func TestRoomsBecomeZonesOfOneRunForEachConfig(t *testing.T) {
	dir := folder(t, "low/crypt.csv", room, "low/great hall.csv.gz", zipped(room), "high/crypt.csv", room, "high/great hall.csv", room, "high/x.txt", room)
	loaded, notes := loadAll(t, dir, capture.Options{PathPattern: "{config}/{zone}.csv", Skip: time.Millisecond})
	wantMention(t, notes, "x.txt: its path does not match")
	const want = "crypt/warmup:1 crypt/play:2 great hall/warmup:1 great hall/play:2"
	wantEqual(t, "runs", []any{len(loaded), loaded[0].Run.Config, spans(loaded[0]), loaded[1].Run.Config, spans(loaded[1])}, []any{2, "high", want, "low", want})
	if loaded[0].Run.ID == loaded[1].Run.ID {
		t.Error("configs with the same frames became one run")
	}
}

func TestARoomVisitedAgainIsARepeat(t *testing.T) {
	dir := folder(t, "crypt-1.csv", room, "crypt-2.csv", room, "hall-1.csv", room, "hall-2.csv", room)
	for _, pattern := range []string{"{zone}-*.csv", "{zone}-{repeat}.csv"} {
		loaded, _ := loadAll(t, dir, capture.Options{PathPattern: pattern})
		wantEqual(t, pattern, []any{len(loaded), spans(loaded[0]), spans(loaded[1])}, []any{2, "crypt/play:3 hall/play:3", "crypt/play:3 hall/play:3"})
	}
}

func TestManifest(t *testing.T) {
	dir := folder(t, "1.csv", room, "sub/2.csv", room, "3.csv", room, "shots/x.png", png, "Manifest.JSON", `{
		"run": {"game": "keep", "build": 4182, "build_time": "2026-03-02T01:10:00Z", "config": "default", "hardware": {"gpu": "RTX"}},
		"captures": [{"file": "sub\\2.csv", "zone": "stairs", "skip_s": 0.01, "attachments": ["shots/x.png"]},
			{"file": "1.csv", "zone": "crypt"}, {"file": "gone.csv", "run": {"config": "low"}}]}`)
	opts := capture.Options{}
	opts.Run.Build = "flag"
	loaded, notes := loadAll(t, dir, opts)
	run := loaded[0].Run
	wantEqual(t, "run", []any{len(loaded), run.Game, run.Build, run.BuildTime.Hour(), run.Hardware.GPU, spans(loaded[0])},
		[]any{1, "keep", "flag", 1, "RTX", "stairs/warmup:1 stairs/play:2 crypt/play:3"})
	wantEqual(t, "notes", len(notes), 2)
	wantMention(t, notes, "3.csv: not listed")
	wantMention(t, notes, "gone.csv: ")
}

func TestBadPatternsAndManifests(t *testing.T) {
	f := func(pattern, manifest, want string) {
		t.Helper()
		_, _, err := capture.Load(t.Context(), folder(t, "a.csv", room, "b.csv", presents+"FrameTime\ng,1,1,5\n", "manifest.yaml", manifest), capture.Options{PathPattern: pattern})
		wantMention(t, []string{fmt.Sprint(err)}, want)
	}
	f("{level}.csv", "", "{level} is not a field")
	f("{zone.csv", "", "stray brace")
	f("{zone}.csv", "", "cannot be zones of one run")
	f("", "skip_s: soon", "line 1: the value `soon` is not a number; docs/tours.md")
	f("", "run:\n  devise: deck\n", `line 2: unknown key "devise"; the keys here are game, build`)
	f("", "run:\n  game: keep\n  build_time: 02/03/2026\n", `line 3: "02/03/2026" is not a date; write 2026-03-02`)
	f("", "{\"captures\": [\n{\"file\": \"a.csv\", \"run\": {\"started\": \"2026-13-40\"}}]}", `line 2: "2026-13-40" is not a date`)
	f("", "captures: [{file: ../secret.csv}]", "outside the manifest's folder")
	f("", "captures: [{file: a.csv}, {file: ./a.csv}]", "listed twice")
	f("", "captures: [", "manifest.yaml: line 1")
}

func TestAttachmentsGoToTheCaptureBesideThem(t *testing.T) {
	dir := folder(t, "crypt.csv", room, "crypt_2.csv", room, "crypt.png", png, "Crypt_gpu.log", oldDump, "crypt_2.png", png, "crypt/far.png", png,
		"logo.png", png, "solo/a.csv", room, "solo/ScreenShot00001.png", png, "dumps/keep.log", oldDump)
	f := func(path string, want ...string) capture.Found {
		t.Helper()
		found, err := capture.Find(t.Context(), []string{path}, capture.Options{})
		var got []string
		for _, source := range found.Sources {
			line := strings.Join(append([]string{source.Files[0].Path}, source.Files[0].Attachments...), " ")
			got = append(got, filepath.ToSlash(strings.ReplaceAll(line, dir+string(filepath.Separator), "")))
		}
		wantEqual(t, "sources and error", []any{got, err}, []any{want, nil})
		return found
	}
	found := f(dir, "crypt.csv Crypt_gpu.log crypt/far.png crypt.png", "crypt_2.csv crypt_2.png", "solo/a.csv solo/ScreenShot00001.png", "dumps/keep.log")
	wantMention(t, found.Notes, "logo.png: not attached")
	f(filepath.Join(dir, "crypt.csv"), "crypt.csv Crypt_gpu.log crypt.png")
	wantMention(t, []string{fmt.Sprint(f(filepath.Join(dir, "logo.png")).Failures)}, "an image, not a capture")
}

func TestDatesInAManifest(t *testing.T) {
	for _, date := range []string{"2026-03-02T01:10:00Z", `"2026-03-02 01:10:00Z"`, "2026-03-02 01:10:00", "2026-03-02T02:10:00+0100"} {
		got := loadWith(t, folder(t, "a.csv", room, "manifest.yaml", "run:\n  build_time: "+date), capture.Options{})
		wantEqual(t, date, got.Run.BuildTime, time.Date(2026, 3, 2, 1, 10, 0, 0, time.UTC))
	}
}
