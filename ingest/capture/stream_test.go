package capture_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/telemetry"
)

const unrealHeader = "EVENTS,FrameTime,GPUTime\n"

func cuts(all []*telemetry.Batch) string {
	var parts []string
	for _, b := range all {
		parts = append(parts, fmt.Sprintf("%d+%d", b.FirstFrame, len(b.FrameMS)))
	}
	return strings.Join(parts, " ")
}

// Stored runs depend on these: a change would import every known file a second time.
func TestIDsAndCutsArePinned(t *testing.T) {
	all := batches(t, open(t, file(t, "a.csv", unrealHeader+unrealRows(0, 2100)), capture.Options{}))
	last := all[len(all)-1]
	wantEqual(t, "cuts", cuts(all), "0+1024 1024+1024 2048+52 2100+0")
	wantEqual(t, "last batch", []any{last.Last, last.Run.ID, last.Run.Labels["capture.digest"], last.StartMS}, []any{true, "c-a9a150be30255313", "2100-f6026df7b3c75b7f", 36750.0})
}

func TestWideCapturesFitInBatches(t *testing.T) {
	header := "EVENTS,FrameTime"
	for i := range 2000 {
		header += fmt.Sprintf(",Textures/%0150d", i)
	}
	row := strings.Repeat("event;", 300) + ",16" + strings.Repeat(",1", 2000) + "\n"
	all := batches(t, open(t, file(t, "a.csv", header+"\n"+strings.Repeat(row, 120)), capture.Options{}))
	wantEqual(t, "frames, stats", []any{all[len(all)-1].FirstFrame, len(all[0].Stats)}, []any{uint64(120), 2000})
}

func TestSkipMarksAWarmUp(t *testing.T) {
	path := file(t, "a.csv", "FrameTime\n"+strings.Repeat("20\n", 100))
	got := loadWith(t, path, capture.Options{Skip: 500 * time.Millisecond})
	wantEqual(t, "spans, skipped", []any{spans(got), got.Skipped}, []any{"/warmup:25 /play:75", 25})
	wantMention(t, loadWith(t, path, capture.Options{Skip: time.Minute}).Warnings, "covers every frame")
}

func TestProgressReachesTheEnd(t *testing.T) {
	content := unrealHeader + unrealRows(0, 10)
	var done, total int64
	batches(t, open(t, file(t, "a.csv", content), capture.Options{Progress: func(d, t int64) { done, total = d, t }}))
	wantEqual(t, "progress", []int64{done, total}, []int64{int64(len(content)), int64(len(content))})
}

func TestMatch(t *testing.T) {
	stored := load(t, unrealHeader+unrealRows(0, 300)).Run
	f := func(rows string, want capture.Match) {
		t.Helper()
		c := open(t, file(t, "a.csv", unrealHeader+rows), capture.Options{})
		got, err := c.Match(t.Context(), stored)
		wantEqual(t, "id, match, error", []any{c.Run.ID, got, err}, []any{stored.ID, want, nil})
	}
	f(unrealRows(0, 300), capture.Equals)
	f(unrealRows(0, 301), capture.Extends)
	f(unrealRows(0, 299), capture.Differs)
	f(unrealRows(0, 299)+",18.5,77\n", capture.Differs)
}

func TestFollowAgreesWithStream(t *testing.T) {
	wide := strings.ReplaceAll(unrealRows(1000, 1500), "\n", ",4\n")
	content := unrealHeader + unrealRows(0, 1000) + wide + "EVENTS,FrameTime,GPUTime,GPU/Fog\n[HasHeaderRowAtEnd],1"
	source := capture.Source{Files: []capture.File{{Path: file(t, "a.csv", "")}}}
	path, written := source.Files[0].Path, 0
	grow := func(bytes int) error {
		written = min(written+bytes, len(content))
		return os.WriteFile(path, []byte(content[:written]), 0o644)
	}

	_ = grow(100)
	if _, err := capture.OpenLive(t.Context(), source, capture.Options{}); err == nil || errors.Is(err, capture.ErrNotLive) {
		t.Fatalf("opening a file of a few rows: %v, want an error that may pass", err)
	}
	_ = grow(2000)
	live, err := capture.OpenLive(t.Context(), source, capture.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var seen analysis.Recording
	var last *telemetry.Batch
	starts, errDone := map[uint64]bool{}, errors.New("done")
	err = live.Follow(t.Context(), func(b *telemetry.Batch) error {
		seen.Append(b)
		starts[b.FirstFrame], last = true, b
		return b.Validate()
	}, func() error {
		if written == len(content) {
			return errDone
		}
		return grow(997)
	})
	if !errors.Is(err, errDone) {
		t.Fatal(err)
	}
	final := loadWith(t, path, capture.Options{})
	wantEqual(t, "id and digest", []string{live.Run.ID, last.Run.Labels["capture.digest"]}, []string{final.Run.ID, final.Run.Labels["capture.digest"]})
	wantEqual(t, "cuts", starts, map[uint64]bool{0: true, 1024: true})
	wantEqual(t, "frames", seen.FrameMS, final.FrameMS)
	wantEqual(t, "stats live, and at the end", []int{len(seen.Stats), len(final.Stats)}, []int{1, 2})
	if _, err := capture.OpenLive(t.Context(), source, capture.Options{}); !errors.Is(err, capture.ErrNotLive) {
		t.Errorf("opening a finished file: %v, want ErrNotLive", err)
	}
}

func TestFollowNeverSendsHalfARow(t *testing.T) {
	log := mangoSystem + "fps,elapsed,frametime\n"
	for i := range 200 {
		log += fmt.Sprintf("50,%d,20\n", int64(i+1)*2e7)
	}
	live, err := capture.OpenLive(t.Context(), capture.Source{Files: []capture.File{{Path: file(t, "a.csv", log+"50,4020000000,2")}}}, capture.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var all []*telemetry.Batch
	_ = live.Follow(t.Context(), func(b *telemetry.Batch) error { all = append(all, b); return nil }, func() error { return errors.New("stop") })
	wantEqual(t, "cuts", cuts(all), "0+200")
}
