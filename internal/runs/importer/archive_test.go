package importer_test

import (
	"archive/zip"
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// zipOf packs files, given as name and content in turn.
func zipOf(files ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := 0; i < len(files); i += 2 {
		member, _ := w.Create(files[i])
		_, _ = io.WriteString(member, files[i+1])
	}
	_ = w.Close()
	return out.String()
}

func TestArchivesAndOtherCSVs(t *testing.T) {
	d := daemontest.Start(t, daemontest.WithConfig(t, "limits: {upload_mb: 2}"))
	room := unrealHeader + unrealRows(0, 300)

	t.Run("an uploaded tour", func(t *testing.T) {
		tour := zipOf("high/crypt.csv", room, "high/crypt.png", png, "high/hall.csv", room, "low/crypt.csv", room, "bad/crypt.csv", unrealHeader, "notes.md", "hi")
		got, err := post[api.Uploaded](t, d, "/imports", api.ImportRequest{Name: "tour.zip", Game: "tour", PathPattern: "{config}/{zone}.csv"}, tour)
		if err != nil || len(got.Runs) != 2 {
			t.Fatal(got, err)
		}
		runs := d.WaitFinal(got.Runs[0].Run, got.Runs[1].Run)
		wantEqual(t, "runs", []any{got.Run, got.File, runs[0].Config, runs[0].Frames, runs[1].Config}, []any{runs[0].ID, "high/crypt.csv", "high", uint64(600), "low"})
		wantEqual(t, "failed", got.Failed, []string{"tour.zip/bad/crypt.csv: it has a header but no frames"})
		wantMention(t, got.Skipped, "[tour.zip/notes.md: not a capture")
		attached, err := client.Get[[]model.Attachment](t.Context(), d.Client, "/runs/"+got.Run+"/attachments", nil)
		wantEqual(t, "attachments", []any{len(attached), err}, []any{1, nil})
	})

	t.Run("the limit holds for all members together", func(t *testing.T) {
		large := unrealHeader + strings.Repeat(",16,1\n", 200_000)
		_, err := post[api.Uploaded](t, d, "/imports", api.ImportRequest{Game: "large"}, zipOf("a.csv", room, "b.csv", large, "c.csv", large))
		wantRefusal(t, err, http.StatusRequestEntityTooLarge, "limits.upload_mb")
		_, err = post[api.Uploaded](t, d, "/imports", api.ImportRequest{Name: "a.zip"}, zipOf("../a.csv", room))
		wantRefusal(t, err, http.StatusBadRequest, "a.zip holds no capture")
		d.Send()
		wantSQL(t, d, "SELECT count() FROM runs WHERE game != 'tour'", "[[0]]")
	})

	t.Run("an upload by its frame column", func(t *testing.T) {
		const log = "n,dt\n1,0.02\n2,0.03\n"
		_, err := post[api.Uploaded](t, d, "/imports", nil, log)
		wantRefusal(t, err, http.StatusBadRequest, "give a frame column")
		got, err := post[api.Uploaded](t, d, "/imports", api.ImportRequest{FrameColumn: "dt", Unit: "s"}, log)
		if err != nil {
			t.Fatal(err)
		}
		wantEqual(t, "mean, runs of an archive", []any{d.WaitFinal(got.Run)[0].FrameMS.Mean, len(got.Runs)}, []any{25.0, 0})
	})

	t.Run("an archive that arrives in a watched folder", func(t *testing.T) {
		dir := t.TempDir()
		watch(t, d, dir, time.Hour, capture.Options{PathPattern: "{game}/*.csv"})
		archive := zipOf("one/a.csv", room, "two/a.csv", room)
		appendTo(t, dir, "night.zip", archive[:100])
		appendTo(t, dir, "night.zip", archive[100:])
		waitForRun(t, d, "one", model.RunEnded, 300)
		waitForRun(t, d, "two", model.RunEnded, 300)
	})

	t.Run("a game's own log is followed", func(t *testing.T) {
		dir := t.TempDir()
		watch(t, d, dir, time.Hour, capture.Options{Run: telemetry.Run{Game: "own"}, FrameColumn: "dt", Unit: "us"})
		appendTo(t, dir, "a.csv", "dt\n"+strings.Repeat("16000\n", 300)+"17")
		waitForRun(t, d, "own", model.RunLive, 300)
		appendTo(t, dir, "a.csv", "000\n")
		waitForRun(t, d, "own", model.RunLive, 301)
	})
}
